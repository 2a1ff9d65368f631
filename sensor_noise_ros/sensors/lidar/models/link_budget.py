"""The strength of each return, ρ·cos θ / R² · exp(−2αR), in units of the detection threshold."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.maths.work_arrays import work_array
from sensor_noise_ros.simd.arithmetic import exp
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel
from ..settings import Signal
from .point_draws import chosen_points, point_normals
from .rays import Rays

# The simulator gave the return, so it takes some dimming to lose it: at least a tenth.
_LEAST_MARGIN = float32(1 / 0.9)
# A threshold this many sigma above the receiver's noise is crossed by one ray in 10,000.
_THRESHOLD_SIGMAS = 3.719
# `falloff` leaves the intensity as it is at this range.
_FALLOFF_RANGE = 10.0


class Budget(NamedTuple):
    """Each return's signal and reported intensity, and whether weather hides it."""

    signals: Array
    intensities: Array | None
    is_hidden: Array


def link_budget(rays: Rays, signal: Signal, extinction: float) -> Budget:
    """Apply the factors that the input's intensity does not hold yet."""
    ranges, intensities = rays.ranges, rays.intensities
    gains = None if rays.reflectivities is None else rays.reflectivities / signal.reflectivity
    if rays.cosines is not None:
        factors = np.where(ranges > 0, 1 - signal.incidence * (1 - rays.cosines), 1)
        gains = factors if gains is None else gains * factors
        intensities = None if intensities is None else intensities * factors
    if signal.falloff and signal.intensity != "power" and intensities is not None:
        nearness = _FALLOFF_RANGE / np.where(ranges > 0, ranges, _FALLOFF_RANGE)
        intensities = intensities * nearness**signal.falloff

    # A surface's gain acts as the reference surface would at another range.
    equivalents = ranges if gains is None else ranges / np.sqrt(np.fmax(gains, 1e-12))
    signals, dimmed = work_array(ranges.shape, ranges.dtype), work_array(ranges.shape, ranges.dtype)
    is_hidden = work_array(ranges.shape, bool)
    given = ranges if intensities is None else intensities
    reach, two_way = float32(signal.max_range), float32(2 * extinction)
    _dim(ranges, equivalents, given, reach, two_way, signals, dimmed, is_hidden)
    return Budget(signals, None if intensities is None else dimmed, is_hidden)


def missed_returns(signals: Array, weight: float, rng: Rng) -> Array:
    """Tell which returns the receiver's noise puts below the threshold: half of those at it."""
    noise = point_normals(rng, "detection", len(signals))
    is_weak = noise < (1 - np.minimum(signals, 10)) * _THRESHOLD_SIGMAS
    return is_weak & chosen_points(rng, "misses", len(signals), weight)


@vector_kernel
def _dim(
    ranges: Array,
    equivalents: Array,
    intensities: Array,
    reach: float32,
    two_way: float32,
    signals: Array,
    dimmed: Array,
    is_hidden: Array,
) -> None:
    for i in range(len(ranges)):
        passed, nearness = _decay(two_way * ranges[i]), reach / max(equivalents[i], float32(1e-6))
        signals[i] = nearness * nearness * passed
        dimmed[i] = intensities[i] * passed
        is_hidden[i] = max(signals[i], _LEAST_MARGIN * passed) < float32(1)


@inline_kernel
def _decay(depth: float32) -> float32:
    """Return exp(−depth). Past 40, no light is left anyway."""
    return exp(-min(depth, float32(40)))
