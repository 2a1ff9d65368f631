"""Echoes of no obstacle. Each is a distance, or infinite when there is none."""

import math

from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.params.common import Environment

_DROP_REACH = 1.0


def stray(probability: float, window: tuple[float, float], rng: Rng, effect: str) -> float:
    """Return a sound that has nothing to do with the ping, so comes at any time in a window."""
    fate, place = rng.uniforms(effect, 2)
    return window[0] + place * (window[1] - window[0]) if fate < probability else math.inf


def drop(environment: Environment, per_rate: float, nearest: float, rng: Rng) -> float:
    """Return the echo of a drop or flake, which is heard only from nearby."""
    probability = -math.expm1(-per_rate * (environment.rain + environment.snow))
    return stray(probability, (nearest, max(nearest, _DROP_REACH)), rng, "drop")


def ground_distance(height: float, depression: float, field_of_view: float) -> float:
    """Return where a beam, whose axis dips by an angle, first meets level ground."""
    steepest = min(depression + field_of_view / 2, math.pi / 2)
    return height / math.sin(steepest) if steepest > 0 else math.inf
