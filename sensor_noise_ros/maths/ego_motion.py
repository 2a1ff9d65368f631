"""The motion of a sensor that rides on the vehicle."""

from dataclasses import dataclass

import numpy as np

from sensor_noise_ros.maths import rigid
from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.trajectory import Path


@dataclass(frozen=True)
class EgoMotion:
    """The vehicle's path up to a message's stamp, and the sensor's nominal place on it."""

    path: Path
    vehicle_from_sensor: Floats

    def world_from_sensor(self) -> Floats:
        """Return the sensor's pose at the stamp."""
        return self.path.pose() @ self.vehicle_from_sensor

    def then_from_now(self, seconds: Floats) -> Floats:
        """Return T(t)⁻¹·T(0) for each time t from the stamp.

        It takes a still point, as seen at the stamp, to where the sensor saw it at that time.
        """
        poses = self.path.world_from_body(np.concatenate([seconds, [0.0]]))
        # A stack's rows take one product together, where its matrices would take one each.
        poses = (poses.reshape(-1, 4) @ self.vehicle_from_sensor).reshape(-1, 4, 4)
        return (rigid.inverse(poses[:-1]).reshape(-1, 4) @ poses[-1]).reshape(-1, 4, 4)

    def twist(self) -> Floats:
        """Return the sensor's linear and angular velocity at the stamp, in its own axes."""
        return rigid.twist_at(self.path.twist(), self.vehicle_from_sensor)
