"""The slow errors of a unit, as unit-sized paths that its parts scale."""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.drift import RANDOM_WALK, Drift
from sensor_noise_ros.maths.unit_randomness import UnitRandomness
from sensor_noise_ros.sensors.imu.settings import ImuSettings

# Where each part finds its own among the `common_paths`.
WALKS = {"gyroscope": slice(0, 3), "accelerometer": slice(3, 6)}
TILT = slice(6, 8)
HEADING = 8

# Gauss-Markov terms of equal variance σ², a decade apart, add up to flicker noise with an Allan
# variance of 2·ln 2·σ² / ln 10. These keep it flat from half a second to an hour.
_FLICKER_TIMES = (0.1, 1.0, 10.0, 100.0, 1000.0, 10_000.0)
_FLICKER_PER_FLOOR = math.sqrt(math.log(10) / (2 * math.log(2)))
# Steps of 17 ms are short beside the fastest term.
_FLICKER_STEP_BITS = 24


def common_paths(settings: ImuSettings, unit_rng: UnitRandomness) -> Drift | None:
    """Return the paths that a healthy unit needs, in one `Drift` so that one read serves all."""
    fused = settings.orientation
    walks = settings.gyroscope.axes("random_walk") + settings.accelerometer.axes("random_walk")
    if not (any(walks) or fused.heading_walk_deg or fused.tilt_stddev_deg):
        return None
    tilt_times = (fused.correlation_time,) * 2
    return unit_rng.paths("walks", (RANDOM_WALK,) * 6 + tilt_times + (RANDOM_WALK,))


def flicker_paths(triad: str, unit_rng: UnitRandomness) -> Drift:
    """Return the terms of a triad's flicker noise, axis by axis."""
    return unit_rng.paths(f"{triad} flicker", _FLICKER_TIMES * 3, _FLICKER_STEP_BITS)


def flicker_weights(floors: list[float], interval: float) -> Floats:
    """Return the matrix that turns the terms into three biases with given Allan floors.

    A term that is faster than the sampling would alias into white noise. It is weakened to keep
    its power at low frequencies, which sampling raises by x·coth x, with x = Δt / 2τ.
    """
    halves = [interval / (2 * time) for time in _FLICKER_TIMES]
    weights = [_FLICKER_PER_FLOOR * math.sqrt(math.tanh(half) / half) for half in halves]
    return (np.diag(floors)[:, :, None] * weights).reshape(3, -1)
