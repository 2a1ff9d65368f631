"""The error of a measured twist: a fixed part, and a part that is linear in unit random causes."""

import math
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.sensors.odometry.settings import OdometrySettings

# The causes, in order: four constants (scale, yaw scale, veer, drift), slip, two white noises.
CONSTANTS = 4
CAUSES = 7
# Below this, in m/s and rad/s, the wheels stand still and their encoders give no noise.
_STANDSTILL = 1e-3


class TwistError(NamedTuple):
    """An error of `fixed + spread @ causes`, in the body's axes."""

    fixed: Floats
    spread: Floats

    def given(self, causes: Floats) -> Floats:
        """Return the error that some values of the causes make."""
        return self.fixed + self.spread @ causes


def is_moving(twist: Floats) -> bool:
    """Tell whether the wheels turn."""
    return max(abs(twist[0]), abs(twist[1]), abs(twist[5])) > _STANDSTILL


def twist_error(
    settings: OdometrySettings, twist: Floats, seconds: float, *, noisy: bool
) -> TwistError:
    """Return the error of a body twist that is measured over some seconds."""
    speed, slip, yaw = settings.speed, settings.slip, settings.yaw
    linear, forward, turning = twist[:3], twist[0], twist[5]
    fixed, spread = np.zeros(6), np.zeros((6, CAUSES))
    # Locked wheels read zero, whatever their radius.
    rolling = 1 + slip.ratio
    fixed[:3] = (rolling * (1 + speed.scale_error) - 1) * linear
    fixed[5] = yaw.scale_error * turning + math.radians(yaw.veer_deg * forward + yaw.drift_deg)
    spread[:3, 0] = rolling * speed.scale_stddev * linear
    spread[5, 1] = yaw.scale_stddev * turning
    spread[5, 2] = math.radians(yaw.veer_stddev_deg) * forward
    spread[5, 3] = math.radians(yaw.drift_stddev_deg)
    spread[:3, 4] = rolling * slip.stddev * linear
    if noisy:
        spread[0, 5] = speed.noise_density / math.sqrt(seconds)
        spread[5, 6] = yaw.noise_density / math.sqrt(seconds)
    return TwistError(fixed, spread)


def persistence(settings: OdometrySettings, seconds: float) -> Floats:
    """Return each cause's correlation with itself some seconds later."""
    lasts = settings.slip.correlation_time
    return np.array([1.0] * CONSTANTS + [math.exp(-seconds / lasts) if lasts else 0.0, 0.0, 0.0])
