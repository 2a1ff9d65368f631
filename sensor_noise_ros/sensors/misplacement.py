"""A sensor's mounting error, from one message to the next."""

from typing import Any

from sensor_noise_ros.models import mounting
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.models.draws import Draws
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.configuration import Configuration

_CREEPING = ("extrinsics.creep", "extrinsics.creep_deg")
_DRAWN = ("extrinsics.translation_stddev", "extrinsics.rotation_stddev_deg", *_CREEPING)


class Misplacement:
    """The mounting error under one configuration."""

    def __init__(self, configuration: Configuration, sensor: Sensor[Any]) -> None:
        settings = configuration.settings
        self.is_on = any(key.startswith("extrinsics.") for key in configuration.errors)
        self.in_tf = self.is_on and settings.extrinsics.mode == "tf"
        # Sensors that share a device turn about one point: the vehicle's origin.
        self.needs_mount = settings.device != configuration.name and bool(
            configuration.errors.intersection(_DRAWN)
        )
        self._creeps = not configuration.errors.isdisjoint(_CREEPING)
        self._settings, self._sensor = settings, sensor
        self._latest: tuple[bytes, float, Floats] | None = None
        if self.is_on:
            self._normals = Draws(settings.seed, "device", settings.device).normals("mounting", 12)

    def error(self, moment: Moment[object]) -> Floats:
        """Return ΔT for a message."""
        centre = self._sensor.vehicle_from_frame(moment) if self.needs_mount else None
        if centre is None:
            if self.needs_mount:
                moment.cannot("turning about the device's common centre", "the mount is unknown")
            centre = self._sensor.body_from_frame(moment)
        key = centre.tobytes(), max(moment.tick.elapsed_ns, 0) * 1e-9 if self._creeps else 0.0
        if self._latest is None or self._latest[:2] != key:
            extrinsics = self._settings.extrinsics
            self._latest = *key, mounting.mounting_error(extrinsics, self._normals, centre, key[1])
        return self._latest[2]
