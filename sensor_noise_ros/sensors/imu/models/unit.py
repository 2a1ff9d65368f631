"""A whole IMU's errors under one configuration."""

from sensor_noise_ros.maths.rigid import Vector
from sensor_noise_ros.maths.unit_randomness import UnitRandomness
from sensor_noise_ros.sensors.imu.models import wander
from sensor_noise_ros.sensors.imu.models.attitude import AttitudeErrors
from sensor_noise_ros.sensors.imu.models.triad import TriadErrors
from sensor_noise_ros.sensors.imu.settings import ImuSettings

_STILL = (0.0,) * (wander.HEADING + 1)


class Unit:
    """Two triads and an attitude filter, and the drifts that they share."""

    def __init__(self, settings: ImuSettings, unit_rng: UnitRandomness) -> None:
        self.settings = settings
        self.gyroscope = TriadErrors("gyroscope", settings, unit_rng)
        self.accelerometer = TriadErrors("accelerometer", settings, unit_rng)
        self.attitude = AttitudeErrors(settings.orientation, unit_rng)
        self.interval = 0.0
        self._paths = wander.common_paths(settings, unit_rng)

    def sample_every(self, interval: float) -> None:
        """Size the errors for a nominal interval in seconds."""
        self.interval = interval
        self.gyroscope.sample_every(interval)
        self.accelerometer.sample_every(interval)

    def paths_at(self, elapsed_ns: int) -> Vector:
        """Return the values of `wander.common_paths` at a time since time zero."""
        return self._paths.at(elapsed_ns).tolist() if self._paths else _STILL
