"""The physics of an ultrasonic range finder: sound, echoes, its cone and the ground.

A false echo is a distance, or infinite when there is none.
"""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.params.common import Environment
from .settings import BlindZone, Echo

_NEAREST = 1e-3

_DROP_REACH = 1.0

_SAMPLE, _FEWEST = 4000, 20
# Further off than this many metres, a slight tilt lifts the ground out of its level.
_FLOOR_REACH = 15.0
_FLOOR_THICKNESS = 0.05
# The ground holds at least this share of the points below the sensor.
_LEAST_SHARE = 0.1
# The foot of a wall is level too, but is narrower than this.
_LEAST_WIDTH = 0.1


def speed_of_sound(celsius: float) -> float:
    """Return the speed of sound in dry air, in m/s."""
    return 331.3 + 0.606 * celsius


def range_scale_error(assumed_celsius: float, true_celsius: float) -> float:
    """Return the share by which a range reads too long: sound is slower in colder air."""
    return speed_of_sound(assumed_celsius) / speed_of_sound(true_celsius) - 1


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


def stray_echo(probability: float, window: tuple[float, float], rng: Rng, effect: str) -> float:
    """Return a sound that has nothing to do with the ping, so comes at any time in a window."""
    fate, place = rng.uniforms(effect, 2)
    return window[0] + place * (window[1] - window[0]) if fate < probability else math.inf


def drop_echo(environment: Environment, per_rate: float, nearest: float, rng: Rng) -> float:
    """Return the echo of a drop or flake, which is heard only from nearby."""
    probability = -math.expm1(-per_rate * (environment.rain + environment.snow))
    return stray_echo(probability, (nearest, max(nearest, _DROP_REACH)), rng, "drop")


def ground_distance(height: float, depression: float, field_of_view: float) -> float:
    """Return where a beam, whose axis dips by an angle, first meets level ground."""
    steepest = min(depression + field_of_view / 2, math.pi / 2)
    return height / math.sin(steepest) if steepest > 0 else math.inf


def within_cone(xyz: Array, pose: Floats, field_of_view: float) -> tuple[Array, Array]:
    """Return the indices and distances of the points, of shape (3, n), in a cone about a pose's x.

    Points that are NaN, infinite or all zero hold no data.
    """
    origin, axis = pose[:3, 3:].astype(xyz.dtype), pose[:3, 0].astype(xyz.dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        x, y, z = xyz - origin
        distances = np.sqrt(x * x + y * y + z * z)
        ahead = axis[0] * x + axis[1] * y + axis[2] * z
        inside = np.flatnonzero(ahead >= distances * math.cos(field_of_view / 2))
    inside = inside[np.isfinite(distances[inside]) & xyz[:, inside].any(axis=0)]
    return inside, distances[inside]


def floor_level(xyz: Array) -> float | None:
    """Return the z of a level surface beneath nearly all points, of shape (3, n), or None."""
    points = xyz[:, :: xyz.shape[1] // _SAMPLE | 1]
    points = points[
        :, (np.abs(points) < _FLOOR_REACH).all(axis=0) & (points[2] < -_FLOOR_THICKNESS)
    ]
    if points.shape[1] < _FEWEST:
        return None
    floor = points[:, np.abs(points[2] - np.quantile(points[2], 0.05)) < _FLOOR_THICKNESS]
    if floor.shape[1] < max(_LEAST_SHARE * points.shape[1], _FEWEST):
        return None
    is_wide = np.linalg.eigvalsh(np.cov(floor[:2]))[0] > _LEAST_WIDTH**2
    return float(np.median(floor[2])) if is_wide else None
