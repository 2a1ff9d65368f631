"""Distances between samples, and statistics that outliers and empty samples do not upset."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import linalg, stats
from scipy.spatial import KDTree

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.tools.measures.estimate import Estimate, share_of
from sensor_noise_ros.tools.measures.scatter import variance_of

_UNKNOWN = Estimate(math.nan, math.nan)
_FEWEST_VALUES = 8
_GOLDEN = (1 + math.sqrt(5)) / 2
# The six axes through an icosahedron's corners, which are as far apart as six axes can be.
_AXES = np.array(
    [np.roll([0, sign, _GOLDEN], turn) for sign in (1, -1) for turn in range(3)]
) / math.hypot(1, _GOLDEN)


def chamfer(a: Array, b: Array) -> float:
    """Return the mean distance to the other (n, 3) cloud's nearest point, averaged both ways."""
    if not (len(a) and len(b)):
        return math.nan
    return float(KDTree(b).query(a)[0].mean() + KDTree(a).query(b)[0].mean()) / 2


def earth_movers(a: Array, b: Array) -> float:
    """Return how far the values of one sample must move, on average, to become the other."""
    a, b = finite(a), finite(b)
    return float(stats.wasserstein_distance(a, b)) if len(a) and len(b) else math.nan


def sliced_earth_movers(a: Array, b: Array) -> float:
    """Return the mean earth mover's distance of two (n, 3) clouds' shadows on six axes.

    The exact distance takes cubic time, and on a subsample it measures mostly the subsampling.
    """
    return float(np.mean([earth_movers(a @ axis, b @ axis) for axis in _AXES]))


def frechet(a: Array, b: Array) -> float:
    """Return the squared Fréchet distance of the Gaussians fitted to two (n, d) samples.

    With covariances AᵀA and BᵀB, the trace of the root of their product is the sum of the singular
    values of ABᵀ. That stays exact with fewer samples than dimensions, where `sqrtm` fails.
    """
    shift = a.mean(axis=0) - b.mean(axis=0)
    a, b = (_covariance_root(each) for each in (a, b))
    spread = np.sum(a**2) + np.sum(b**2) - 2 * linalg.svdvals(a @ b.T).sum()
    return max(float(shift @ shift + spread), 0.0)


def _covariance_root(sample: Array) -> Array:
    centred = (sample - sample.mean(axis=0)) / math.sqrt(len(sample) - 1)
    return linalg.qr(centred, mode="economic")[1]


def finite(values: Array | Iterable[float]) -> Array:
    """Return the finite values, flat."""
    values = np.asarray(values if isinstance(values, np.ndarray) else list(values), float)
    return values[np.isfinite(values)]


def mean(values: Array | Iterable[float]) -> float:
    """Return the mean of the finite values; NaN if there are none."""
    values = finite(values)
    return float(values.mean()) if len(values) else math.nan


def median(values: Array | Iterable[float]) -> float:
    """Return the median of the finite values; NaN if there are none."""
    values = finite(values)
    return float(np.median(values)) if len(values) else math.nan


def stddev(values: Array) -> float:
    """Return the standard deviation of the finite values; NaN if there are under two."""
    values = finite(values)
    return float(values.std(ddof=1)) if len(values) > 1 else math.nan


def scatter(values: Array) -> Estimate:
    """Return the σ of the finite values, whatever their outliers; NaN if there are few."""
    values = finite(values)
    if len(values) < _FEWEST_VALUES:
        return _UNKNOWN
    return variance_of(values - np.median(values)).root()


def share(hits: float, count: float) -> Estimate:
    """Return a share; NaN of nothing. One outside 0 to 1 has no error."""
    if not count:
        return _UNKNOWN
    return share_of(hits, count) if 0 <= hits <= count else Estimate(hits / count, math.nan)
