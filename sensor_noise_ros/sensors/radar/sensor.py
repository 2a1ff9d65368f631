"""The radar."""

from dataclasses import replace
from typing import Any

import numpy as np

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.radar_scan import RadarScan
from sensor_noise_ros.models.arrays import Array, Floats
from sensor_noise_ros.models.radar import attenuation, doppler, link_budget, noise, resolution
from sensor_noise_ros.models.radar.detections import Detections
from sensor_noise_ros.models.radar.field import Field
from sensor_noise_ros.models.radar.interference import interferer
from sensor_noise_ros.models.radar.misplacement import misplaced
from sensor_noise_ros.models.radar.misses import survivors
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.point_sensor import PointSensor, count_points
from sensor_noise_ros.sensors.radar.invention import all_echoes, with_clutter, with_interference
from sensor_noise_ros.sensors.radar.scene import Profile, RadarScene
from sensor_noise_ros.settings.radar import RadarSettings

_NEED_VELOCITY = {
    "noise.velocity_stddev": "velocity noise",
    "doppler.limit": "Doppler wrapping",
    "doppler.limb_rate": "limbs",
}
_CELL = frozenset(
    f"resolution.{size}" for size in ("range", "azimuth_deg", "elevation_deg", "velocity")
)
_USE_POWER = _CELL | {
    *("signal.reference_range", "blockage.loss", "interference.share"),
    *("environment.rain", "environment.snow", "environment.visibility"),
}


class Radar(PointSensor[RadarSettings]):
    """Degrades sensor_msgs/PointCloud2 and radar_msgs/RadarScan."""

    has_memory = True

    def __init__(self) -> None:
        self._profile = Profile()

    def warm_up(self) -> None:
        """Run the kernels that read, merge, fit and write detections."""
        super().warm_up()
        resolution.warm_up()
        doppler.warm_up()

    def restart(self) -> None:
        """Forget the radar's profile."""
        self._profile = Profile()

    def memory(self) -> dict[str, Any]:
        """Return the radar's profile."""
        return {"field": dict(vars(self._profile.covered)), "sign": self._profile.sign}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take up a profile."""
        self._profile = Profile(Field(**memory.get("field", {})), memory.get("sign", 0))

    def skip(self, message: Message, moment: Moment[RadarSettings]) -> None:
        """Learn from a lost scan what it would have shown."""
        self.degrade(message, replace(moment, left_out=[], facts={}, counts={}))

    def degrade(self, message: Message, moment: Moment[RadarSettings]) -> Message:
        """Follow the echoes from the world, through the detector, to the message."""
        return self.in_own_frame(self._degrade, message, moment)

    def _degrade(self, message: Message, moment: Moment[RadarSettings]) -> Message:
        settings, scene = moment.settings, RadarScene(message, moment, self._profile)
        _check_layout(scene, moment)
        burst = None
        if settings.interference.share:
            burst = interferer(settings.interference, moment.tick.elapsed_ns, moment.traits.draws)
            moment.facts["interference"] = burst is not None

        found = _measured(all_echoes(scene, moment), scene, moment, is_jammed=burst is not None)
        found = with_clutter(found, scene, moment)
        if burst is not None:
            found = with_interference(found, burst, scene, moment)
        if settings.doppler.limit:
            found = doppler.wrapped(found, settings.doppler.limit)
        count_points(moment, len(scene.targets), len(found), np.count_nonzero(found.label))

        if isinstance(scene.scan, RadarScan):
            return scene.scan.message(found, settings.clutter.amplitude)
        still = scene.still if scene.scan.is_compensated and found.label.any() else None
        return scene.scan.message(
            found, settings.clutter.amplitude, still, labelled=settings.labels
        )


def _check_layout(scene: RadarScene, moment: Moment[RadarSettings]) -> None:
    if moment.settings.labels and isinstance(scene.scan, RadarScan):
        moment.cannot("labels", "a RadarScan has no field for them")
    if not len(scene.targets):
        return
    if scene.is_planar and moment.settings.noise.elevation_stddev_deg:
        moment.cannot("elevation noise", "every detection lies in the radar's plane")
    for key, effect in _NEED_VELOCITY.items():
        if not scene.scan.has_velocity and key in moment.configuration.errors:
            moment.cannot(effect, "the cloud has no velocity", key)


def _measured(
    echoes: Detections, scene: RadarScene, moment: Moment[RadarSettings], *, is_jammed: bool
) -> Detections:
    """Return the echoes that are reported. Lost ones go last, so that no draw depends on them."""
    settings, draws = moment.settings, moment.draws
    if moment.mounting_error is not None:
        echoes = misplaced(echoes, moment.mounting_error, is_planar=scene.is_planar)
    kept = np.ones(len(echoes), bool)
    factor: Floats | float = 1.0
    if len(echoes) and (settings.noise.snr_share or moment.configuration.errors & _USE_POWER):
        echoes, snr, kept = _received(echoes, scene.mean_snr(echoes), moment, is_jammed=is_jammed)
        threshold = link_budget.threshold_of(settings.signal)
        factor = noise.widening(snr, settings.noise.snr_share, threshold)
    echoes = noise.noisy(echoes, settings.noise, factor, draws, is_planar=scene.is_planar)
    if settings.points.dropout:
        kept &= survivors(echoes, settings.points.dropout, draws, "dropout")
    return echoes[kept]


def _received(
    echoes: Detections, source_snr: Floats, moment: Moment[RadarSettings], *, is_jammed: bool
) -> tuple[Detections, Floats, Array]:
    """Return the echoes as they arrive, their SNR as a power ratio, and which are detected."""
    settings, signal, draws = moment.settings, moment.settings.signal, moment.draws
    kept = np.ones(len(echoes), bool)
    per_metre = attenuation.specific_attenuation(settings.environment, signal.band) / 1000
    loss = 2 * per_metre * echoes.range
    if settings.blockage.loss:
        loss = loss + attenuation.blockage_loss(echoes.azimuth, settings.blockage)
    noise_rise = settings.interference.noise_rise if is_jammed else 0.0
    echoes = replace(echoes.weakened(loss), snr_change=echoes.snr_change - loss - noise_rise)
    if signal.reference_range:
        echoes = link_budget.fluctuated(echoes, signal, draws)
    if moment.configuration.errors & _CELL:
        if settings.doppler.limit:
            echoes = doppler.wrapped(echoes, settings.doppler.limit)
        power = link_budget.power_ratio(source_snr + echoes.snr_change)
        echoes, kept = resolution.merged(echoes, power, settings.resolution)

    snr = link_budget.power_ratio(source_snr + echoes.snr_change)
    if signal.reference_range:
        return echoes, snr, kept & link_budget.crosses_threshold(echoes, snr, signal, draws)
    # The input stands for what is detected in clear air, so only a fall of the SNR takes from it.
    clear = link_budget.power_ratio(source_snr + echoes.snr_change + loss + noise_rise)
    lost = link_budget.share_lost(clear, snr, signal)
    return echoes, snr, kept & survivors(echoes, lost, draws, "weak echo")
