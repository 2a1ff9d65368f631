"""The temperature of an IMU."""

import math

from sensor_noise_ros.sensors.imu.settings import Thermal


def excess(thermal: Thermal, air: float, elapsed_ns: int) -> float:
    """Return how much warmer the unit is than at its calibration. It starts at time zero."""
    warmed = -math.expm1(-max(elapsed_ns, 0) * 1e-9 / thermal.time_constant)
    return air + thermal.self_heating * warmed - thermal.reference
