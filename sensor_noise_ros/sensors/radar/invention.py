"""The detections that a radar reports beside its targets."""

import math
from dataclasses import replace

import numpy as np

from sensor_noise_ros.models.radar import doppler, ghosts
from sensor_noise_ros.models.radar.clutter import false_detections
from sensor_noise_ros.models.radar.detections import Detections, Label
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.radar.scene import RadarScene
from sensor_noise_ros.settings.radar import RadarSettings

_UNKNOWN_VELOCITY = "neither odometry nor the scan tells the radar's velocity"


def all_echoes(scene: RadarScene, moment: Moment[RadarSettings]) -> Detections:
    """Return the targets, followed by their ghosts and limbs."""
    settings, draws = moment.settings, moment.draws
    echoes = targets = scene.targets
    if not len(targets):
        return echoes
    if _is_added(scene, moment, "wall ghosts", "ghosts.wall_probability"):
        # Whatever is set, the field of view is at least as wide as the scan.
        widest = math.radians(scene.clutter.horizontal_fov_deg) / 2
        widest = max(widest, np.abs(targets.azimuth).max())
        if not (walls := scene.walls()):
            moment.cannot("wall ghosts", "no wall is set, and the scan shows none")
        for wall in walls:
            images = ghosts.mirrored(targets, wall, settings.ghosts, draws)
            echoes += images[np.abs(images.azimuth) <= widest]
    if _is_added(scene, moment, "double bounces", "ghosts.bounce_probability"):
        echoes += ghosts.bounced(targets, settings.ghosts, draws)
    if scene.scan.has_velocity and _is_added(scene, moment, "limbs", "doppler.limb_rate"):
        if (walkers := scene.walkers()) is None:
            moment.cannot("limbs", f"the scan has no classes, and {_UNKNOWN_VELOCITY}")
        else:
            echoes += doppler.limbs(walkers, scene.still, settings.doppler.limb_rate, draws)
    return echoes


def with_clutter(found: Detections, scene: RadarScene, moment: Moment[RadarSettings]) -> Detections:
    """Append clutter, which has the radial velocity of still ground if that is known."""
    if not _is_added(scene, moment, "clutter", "clutter.rate"):
        return found
    clutter, sources = scene.clutter, scene.targets.source
    false = false_detections(
        clutter, sources, moment.draws, Label.CLUTTER, is_planar=scene.is_planar
    )
    if len(false) and clutter.doppler == "ground" and scene.scan.has_velocity:
        if scene.still is None:
            moment.cannot("the ground's Doppler in clutter", _UNKNOWN_VELOCITY)
        else:
            error = moment.mounting_error
            still = scene.still if error is None else scene.still @ error[:3, :3]
            normals = moment.draws.normals("ground", len(false))
            scatter = moment.settings.noise.velocity_stddev * np.array(normals)
            false = replace(false, velocity=still @ false.directions() + scatter)
    return found + false


def with_interference(
    found: Detections, place: float, scene: RadarScene, moment: Moment[RadarSettings]
) -> Detections:
    """Append a spoke of false detections, at any range and velocity, towards an interferer."""
    settings = moment.settings
    if not scene.scan.has_room:
        moment.cannot("interference's false detections", "the cloud is organised, or has no fields")
        return found
    spoke = replace(scene.clutter, rate=settings.interference.rate, horizontal_fov_deg=2.0)
    false = false_detections(
        spoke, scene.targets.source, moment.draws, Label.INTERFERENCE, is_planar=scene.is_planar
    )
    bearing = place * math.radians(scene.clutter.horizontal_fov_deg)
    return found + replace(false, azimuth=false.azimuth + bearing)


def _is_added(scene: RadarScene, moment: Moment[RadarSettings], effect: str, key: str) -> bool:
    is_on = key in moment.configuration.errors
    if is_on and not scene.scan.has_room:
        moment.cannot(effect, "the cloud is organised, or has no fields", key)
    return is_on and scene.scan.has_room
