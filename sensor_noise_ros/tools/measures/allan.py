"""The overlapping Allan deviation of a still signal, and its three terms (IEEE 952)."""

import math
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.tools.measures.estimate import Estimate, fit_variances

TERMS = ("noise_density", "bias_instability", "random_walk")

_FEWEST_CLUSTERS = 5
# Clusters that start closer together than this share of their length add no information.
_STARTS_PER_CLUSTER = 64
# A unit's low-pass filter bends the curve below this time, in seconds.
_FILTERED_TIME = 0.1
# No real curve follows the three terms more closely than this.
_MODEL_ERROR = 0.02
_SIGNIFICANT = 2.5
# Flicker noise is flat only if each sample is a mean over its interval. Ours, like a unit's that is
# read slowly, is not: its Allan variance over m samples is higher by about this much, over m^1.7.
_SAMPLED_FLICKER = 0.45


class AllanCurve(NamedTuple):
    """Deviations by averaging time τ in seconds, and how many whole clusters each rests on."""

    times: Floats
    deviations: Floats
    clusters: Floats


def allan_curve(samples: Array, interval: float) -> AllanCurve:
    """Return the curve of evenly spaced samples of one axis, at every octave of τ."""
    sums = np.concatenate([[0.0], np.cumsum(samples - np.mean(samples))])
    sizes = 2 ** np.arange((len(samples) // _FEWEST_CLUSTERS).bit_length())
    variances = []
    for size in sizes.tolist():
        stride = max(size // _STARTS_PER_CLUSTER, 1)
        ends, lag = sums[::stride], size // stride
        steps = ends[2 * lag :] - 2 * ends[lag:-lag] + ends[: -2 * lag]
        variances.append(np.mean(steps**2) / (2 * size**2))
    return AllanCurve(sizes.astype(float) * interval, np.sqrt(variances), len(samples) / sizes)


def fit_allan(curve: AllanCurve) -> dict[str, Estimate]:
    """Return those of the `TERMS` that a curve shows, in the units of the IMU's parameters."""
    # A short recording cannot spare its first octaves.
    used = (curve.times >= _FILTERED_TIME) | (curve.clusters <= 200)
    variances = curve.deviations[used] ** 2
    if not variances.any():
        return {}
    errors = np.hypot(np.sqrt(2 / (curve.clusters[used] - 1)), _MODEL_ERROR)
    names = list(TERMS[: len(variances)])
    while True:
        shapes = np.column_stack([_shapes(curve.times)[name][used] for name in names])
        fitted = dict(zip(names, fit_variances(shapes, variances, errors), strict=True))
        clarity = {name: each.value / (each.error or math.inf) for name, each in fitted.items()}
        faintest = min(names, key=clarity.__getitem__)
        if len(names) == 1 or clarity[faintest] >= _SIGNIFICANT:
            return {name: each.root() for name, each in fitted.items()}
        names.remove(faintest)


def allan_model(terms: dict[str, float], times: Floats) -> Floats:
    """Return the deviations that some of the `TERMS` give together, at a curve's times."""
    parts = [size**2 * _shapes(times)[name] for name, size in terms.items()]
    return np.sqrt(np.sum([np.zeros_like(times), *parts], axis=0))


def _shapes(times: Floats) -> dict[str, Floats]:
    """Return the Allan variance of each term at size 1. The first time is the interval."""
    flicker = 1 + _SAMPLED_FLICKER * (times[0] / times) ** 1.7
    return dict(zip(TERMS, (1 / times, flicker, times / 3), strict=True))
