"""Whether an obstacle's echo is heard, and when."""

import math

from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.ultrasonic.settings import BlindZone, Echo

_NEAREST = 1e-3


def is_missed(distance: float, echo: Echo, rng: Rng) -> bool:
    """Tell whether an echo is lost, by chance or by being weak.

    A small obstacle's echo spreads as R⁻⁴ and is absorbed both ways. Its amplitude is Rayleigh
    distributed, so it beats a threshold with the chance exp(−threshold / mean power).
    """
    if rng.uniforms("missed echo", 1)[0] < echo.miss_probability:
        return True
    if not echo.half_range:
        return False
    spreading = 40 * math.log10(max(distance, _NEAREST) / echo.half_range)
    loss = spreading + 2 * echo.absorption * (distance - echo.half_range)
    return loss > 10 * math.log10(-math.log2(rng.uniforms("weak echo", 1)[0]))


def after_ringing(distance: float, blind_zone: BlindZone) -> float:
    """Return the distance at which an obstacle is heard, once the transducer is quiet."""
    if distance >= blind_zone.range or not blind_zone.range:
        return distance
    if blind_zone.reading == "multiple":
        # The sound goes on bouncing between the obstacle and the sensor.
        distance = max(distance, _NEAREST)
        return distance * math.ceil(blind_zone.range / distance)
    readings = {"too_close": -math.inf, "nothing": math.inf, "edge": blind_zone.range}
    return readings[blind_zone.reading]
