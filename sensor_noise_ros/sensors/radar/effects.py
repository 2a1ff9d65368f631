"""What happens to a radar's echoes, in order: from the world, through the detector."""

import math
from dataclasses import replace

import numpy as np

from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.effect import Effect, Need
from sensor_noise_ros.sensors.common.point_sensor import VIEWPOINT
from .models import doppler, ghosts, link_budget, noise, resolution
from .models.clutter import false_detections
from .models.detections import Label, misplaced, survivors
from .radar_scan import RadarScan
from .scene import RadarScene
from .settings import RadarSettings

_UNKNOWN_VELOCITY = "neither odometry nor the scan tells the radar's velocity"


def _mirror_in_walls(scene: RadarScene) -> None:
    context, targets = scene.context, scene.targets
    if not len(targets):
        return
    # Whatever is set, the field of view is at least as wide as the scan.
    widest = max(math.radians(scene.clutter.horizontal_fov_deg) / 2, np.abs(targets.azimuth).max())
    if not (walls := scene.walls()):
        context.cannot("wall ghosts", "no wall is set, and the scan shows none")
    for wall in walls:
        images = ghosts.mirrored(targets, wall, context.settings.ghosts, context.rng)
        scene.echoes += images[np.abs(images.azimuth) <= widest]


def _bounce(scene: RadarScene) -> None:
    if len(scene.targets):
        scene.echoes += ghosts.bounced(
            scene.targets, scene.context.settings.ghosts, scene.context.rng
        )


def _add_limbs(scene: RadarScene) -> None:
    context = scene.context
    if not len(scene.targets):
        return
    if (walkers := scene.walkers()) is None:
        context.cannot("limbs", f"the scan has no classes, and {_UNKNOWN_VELOCITY}")
    else:
        rate = context.settings.doppler.limb_rate
        scene.echoes += doppler.limbs(walkers, scene.still, rate, context.rng)


def _misplace(scene: RadarScene) -> None:
    if (error := scene.context.mounting_error) is not None:
        scene.echoes = misplaced(scene.echoes, error, is_planar=scene.is_planar)


def _detect(scene: RadarScene) -> None:
    """Weaken the echoes, merge those of one cell, and decide which cross the threshold."""
    echoes, settings, rng = scene.echoes, scene.context.settings, scene.context.rng
    if not len(echoes):
        return
    signal, source_snr, kept = settings.signal, scene.mean_snr(echoes), np.ones(len(echoes), bool)
    per_metre = link_budget.specific_attenuation(settings.environment, signal.band) / 1000
    loss = 2 * per_metre * echoes.range
    if settings.blockage.loss:
        loss = loss + link_budget.blockage_loss(echoes.azimuth, settings.blockage)
    noise_rise = 0.0 if scene.interferer is None else settings.interference.noise_rise
    echoes = replace(echoes.weakened(loss), snr_change=echoes.snr_change - loss - noise_rise)
    if signal.reference_range:
        echoes = link_budget.fluctuated(echoes, signal, rng)
    if scene.context.configuration.on("resolution.*"):
        if settings.doppler.limit:
            echoes = doppler.wrapped(echoes, settings.doppler.limit)
        power = link_budget.power_ratio(source_snr + echoes.snr_change)
        echoes, kept = resolution.merged(echoes, power, settings.resolution)

    snr = link_budget.power_ratio(source_snr + echoes.snr_change)
    if signal.reference_range:
        kept = kept & link_budget.crosses_threshold(echoes, snr, signal, rng)
    else:
        # The input stands for what is detected in clear air, so only a fall in SNR takes from it.
        clear = link_budget.power_ratio(source_snr + echoes.snr_change + loss + noise_rise)
        kept = kept & survivors(
            echoes, link_budget.share_lost(clear, snr, signal), rng, "weak echo"
        )
    scene.echoes, scene.is_kept = echoes, kept
    scene.widening = noise.widening(snr, settings.noise.snr_share, link_budget.threshold_of(signal))


def _add_noise(scene: RadarScene) -> None:
    context, is_planar = scene.context, scene.is_planar
    scene.echoes = noise.noisy(
        scene.echoes, context.settings.noise, scene.widening, context.rng, is_planar=is_planar
    )


def _lose(scene: RadarScene) -> None:
    kept = scene.is_kept
    if share := scene.context.settings.points.dropout:
        lucky = survivors(scene.echoes, share, scene.context.rng, "dropout")
        kept = lucky if kept is None else kept & lucky
    scene.echoes = scene.echoes if kept is None else scene.echoes[kept]


def _add_clutter(scene: RadarScene) -> None:
    """Append clutter, which has the radial velocity of still ground if that is known."""
    context, clutter, sources = scene.context, scene.clutter, scene.targets.source
    false = false_detections(
        clutter, sources, context.rng, Label.CLUTTER, is_planar=scene.is_planar
    )
    if len(false) and clutter.doppler == "ground" and scene.scan.has_velocity:
        if scene.still is None:
            context.cannot("the ground's Doppler in clutter", _UNKNOWN_VELOCITY)
        else:
            error = context.mounting_error
            still = scene.still if error is None else scene.still @ error[:3, :3]
            normals = context.rng.normals("ground", len(false))
            scatter = context.settings.noise.velocity_stddev * np.array(normals)
            false = replace(false, velocity=still @ false.directions() + scatter)
    scene.echoes += false


def _add_spoke(scene: RadarScene) -> None:
    """Append false detections, at any range and velocity, towards an interferer."""
    context = scene.context
    if (place := scene.interferer) is None:
        return
    if reason := _no_room(scene):
        context.cannot("interference's false detections", reason)
        return
    spoke = replace(scene.clutter, rate=context.settings.interference.rate, horizontal_fov_deg=2.0)
    false = false_detections(
        spoke, scene.targets.source, context.rng, Label.INTERFERENCE, is_planar=scene.is_planar
    )
    bearing = place * math.radians(scene.clutter.horizontal_fov_deg)
    scene.echoes += replace(false, azimuth=false.azimuth + bearing)


def _wrap(scene: RadarScene) -> None:
    scene.echoes = doppler.wrapped(scene.echoes, scene.context.settings.doppler.limit)


def _label(scene: RadarScene) -> None:
    if isinstance(scene.scan, RadarScan):
        scene.context.cannot("labels", "a RadarScan has no field for them")
    scene.is_labelled = True


def _no_room(scene: RadarScene) -> str:
    return "" if scene.scan.has_room else "the cloud is organised, or has no fields"


def _no_velocity(scene: RadarScene) -> str:
    return "the cloud has no velocity" if len(scene.targets) and not scene.scan.has_velocity else ""


def _no_elevation(scene: RadarScene) -> str:
    is_flat = len(scene.targets) and scene.is_planar
    return "every detection lies in the radar's plane" if is_flat else ""


def _reads_power(configuration: Configuration[RadarSettings]) -> bool:
    widens = configuration.settings.noise.snr_share and configuration.on("noise.*")
    return bool(widens or configuration.on(*_POWER))


_ROOM, _VELOCITY = Need("room", _no_room), Need("velocity", _no_velocity)
_ROOM_BESIDE_TARGETS = Need[RadarScene](
    "room", lambda scene: _no_room(scene) if len(scene.targets) else ""
)
_POWER = (
    *("signal.*", "target.rcs", "resolution.*", "blockage.*"),
    *("interference.share", "interference.noise_rise"),
    *("environment.rain", "environment.snow", "environment.visibility"),
)

EFFECTS = (
    Effect(
        "wall ghosts",
        _mirror_in_walls,
        ("ghosts.wall_*", "ghosts.loss"),
        (VIEWPOINT, _ROOM_BESIDE_TARGETS),
        warm_up=doppler.warm_up,
    ),
    Effect(
        "double bounces",
        _bounce,
        ("ghosts.bounce_*", "ghosts.loss"),
        (VIEWPOINT, _ROOM_BESIDE_TARGETS),
        warm_up=doppler.warm_up,
    ),
    Effect(
        "limbs",
        _add_limbs,
        ("doppler.limb_rate",),
        (VIEWPOINT, _VELOCITY, _ROOM_BESIDE_TARGETS),
        warm_up=doppler.warm_up,
    ),
    Effect("the mounting error", _misplace, ("extrinsics.*",), (VIEWPOINT,)),
    Effect(
        "detection", _detect, _POWER, (VIEWPOINT,), when=_reads_power, warm_up=resolution.warm_up
    ),
    Effect(
        "noise",
        _add_noise,
        ("noise.*",),
        (
            VIEWPOINT,
            Need("elevation", _no_elevation).of_part("elevation noise", "noise.elevation_*"),
            _VELOCITY.of_part("velocity noise", "noise.velocity_stddev"),
        ),
    ),
    Effect("misses", _lose, ("points.dropout",), always=True),
    Effect(
        "clutter",
        _add_clutter,
        ("clutter.rate", "clutter.doppler"),
        (VIEWPOINT, _ROOM),
        warm_up=doppler.warm_up,
    ),
    Effect("interference", _add_spoke, ("interference.*",), warm_up=doppler.warm_up),
    Effect("Doppler wrapping", _wrap, ("doppler.limit",), (VIEWPOINT, _VELOCITY)),
    Effect("labels", _label, ("labels",)),
)
