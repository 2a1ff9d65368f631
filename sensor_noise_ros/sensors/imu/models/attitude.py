"""The error of an IMU's fused orientation. A simulator's is exact, which leaks the truth."""

import math

import numpy as np

from sensor_noise_ros.maths import rigid
from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.maths.unit_randomness import UnitRandomness
from sensor_noise_ros.sensors.imu.models import wander
from sensor_noise_ros.sensors.imu.settings import Orientation


class AttitudeErrors:
    """Tilt and heading errors under one configuration, about the world's axes."""

    def __init__(self, fused: Orientation, unit_rng: UnitRandomness) -> None:
        self._tilt = math.radians(fused.tilt_stddev_deg)
        self._tilt_is_white = bool(self._tilt and not fused.correlation_time)
        self._walk = math.radians(fused.heading_walk_deg)
        self._drift = math.radians(fused.heading_drift_deg)
        heading_stddev = math.radians(fused.heading_stddev_deg)
        self._heading = heading_stddev * unit_rng.constants("heading", 1)[0]
        self._heading_variance = heading_stddev**2
        self._covariance = np.diag([self._tilt**2, self._tilt**2, 0.0]).ravel()
        self.is_on = any((self._tilt, self._walk, self._drift, heading_stddev))

    def perturbed(
        self, truth: rigid.Quaternion, paths: rigid.Vector, elapsed_ns: int, rng: Rng
    ) -> rigid.Quaternion:
        """Tilt an orientation and then turn it, given the values of `wander.common_paths`."""
        roll, pitch = rng.normals("tilt", 2) if self._tilt_is_white else paths[wander.TILT]
        x, y, _, w = rigid.quaternion_from_vector((self._tilt * roll, self._tilt * pitch, 0.0))
        heading = (
            self._heading + self._walk * paths[wander.HEADING] + self._drift * elapsed_ns * 1e-9
        )
        sine, cosine = math.sin(heading / 2), math.cos(heading / 2)
        error = (cosine * x - sine * y, cosine * y + sine * x, sine * w, cosine * w)
        return rigid.quaternion_product(error, truth)

    def covariance(self, elapsed_ns: int) -> Floats:
        """Return the flat covariance of the random errors, in an array that is used again."""
        self._covariance[8] = self._heading_variance + self._walk**2 * abs(elapsed_ns) * 1e-9
        return self._covariance
