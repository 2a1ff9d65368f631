"""Rate, stamp jitter, latency and loss, from a stream's stamps and record times."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.tools.measures.estimate import Estimate, mean_of

# A stamp that is further than this from its record time, in seconds, is on another clock.
_LONGEST_LATENCY = 5.0
# A gap that is made up for within this many messages was lateness, not loss.
_CATCH_UP = 5
# Beyond this jitter, in periods, a stream has no beat from which a message could be missing.
_MOST_JITTER = 0.3


class Cadence(NamedTuple):
    """The beat of a stream. Without a steady one, only the mean `rate` is known.

    Attributes:
        rate: Messages a second, the lost ones included.
        jitter: Standard deviation of a time about the beat, in seconds.
        loss: Share of the messages that are missing.
        burst_length: Mean length of a run of losses, if there is one.
        gaps: The length of each such run.
    """

    rate: Estimate
    jitter: Estimate | None
    loss: Estimate | None
    burst_length: Estimate | None
    gaps: Array


def cadence_of(times_ns: Array) -> Cadence | None:
    """Return the beat of stamps or record times; None if fewer than three differ."""
    steps = np.diff(np.unique(times_ns)) / 1e9
    if len(steps) < 2:
        return None
    # A low quantile is a single period even when over half of the messages are lost.
    period = float(np.sort(steps)[len(steps) * 3 // 10])
    for _ in range(3):
        period = float(steps[abs(steps - period) <= period / 2].mean())
    missing = _missing(steps, period)
    beats = len(steps) + missing.sum()
    period = float(steps.sum() / beats)
    # Each step holds the jitter of both its ends. Unlike a line through all stamps, it is deaf to
    # a clock's slow wander. Neighbouring squares are correlated, which widens the error.
    variance = mean_of((steps - (1 + missing) * period) ** 2 / 2)
    jitter = Estimate(variance.value, variance.error * math.sqrt(1.5)).root()
    gaps = missing[missing > 0].astype(int)
    if jitter.value > _MOST_JITTER * period:
        step = mean_of(steps)
        return Cadence(
            Estimate(1, step.error / step.value).scaled(1 / step.value), None, None, None, gaps[:0]
        )
    rate = Estimate(1 / period, math.sqrt(2) * jitter.value / (period * float(steps.sum())))
    share = float(gaps.sum() / beats)
    loss = Estimate(share, mean_of(missing).error * (1 - share) ** 2)
    return Cadence(rate, jitter, loss, mean_of(gaps) if len(gaps) else None, gaps)


def delays_of(stamps_ns: Array, records_ns: Array) -> Floats | None:
    """Return each time from stamp to record, in seconds; None unless both are on one clock."""
    delays: Floats = (records_ns - stamps_ns)[stamps_ns != 0] / 1e9
    return delays if len(delays) and 0 <= np.median(delays) < _LONGEST_LATENCY else None


def latency_of(delays: Floats, stamp_jitter: float = 0.0) -> tuple[Estimate, Estimate]:
    """Return the mean and the jitter of some delays, whose scatter holds the stamps' jitter too."""
    variance = mean_of((delays - delays.mean()) ** 2)
    return mean_of(delays), variance.less(stamp_jitter**2).root()


def _missing(steps: Floats, period: float) -> Floats:
    """Return how many beats each step skips."""
    lateness = np.concatenate([[0.0], np.cumsum(steps / period - 1)])
    lasting = minimum_filter1d(lateness, _CATCH_UP, mode="nearest", origin=-(_CATCH_UP // 2))
    skipped: Floats = np.rint(np.diff(lasting)).clip(0)
    return skipped
