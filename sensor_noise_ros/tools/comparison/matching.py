"""Find the message of A that each message of B was made from, though the stamps have errors."""

from dataclasses import dataclass

import numpy as np

from sensor_noise_ros.maths.arrays import Array

# Messages over which a drifting clock is taken to stand still.
_STRETCH = 128
# How many messages may have been lost at the start of a stream whose clock is offset.
_LOST_AT_START = 8


@dataclass(frozen=True)
class Matches:
    """The indices of messages that belong together, in A's order, each at most once."""

    a: Array
    b: Array

    def __len__(self) -> int:
        return len(self.a)


def match(a_ns: Array, b_ns: Array, offset_ns: int = 0) -> Matches:
    """Match two streams' stamps, of which B's are expected to be later by an offset.

    In a regular stream, offsets that differ by whole periods fit equally well but for its ends.
    So another offset is taken only if it matches more messages than the expected one.
    """
    if not (len(a_ns) and len(b_ns)):
        return Matches(np.empty(0, int), np.empty(0, int))
    best = _match_from(a_ns, b_ns, offset_ns)
    for first_ns in np.unique(a_ns)[:_LOST_AT_START]:
        if len(best) == min(len(a_ns), len(b_ns)):
            break
        other = _match_from(a_ns, b_ns, int(b_ns.min() - first_ns))
        best = max(best, other, key=len)
    return best


def period_ns(stamps_ns: Array) -> float:
    """Return the usual step between distinct stamps; zero if there is only one."""
    steps = np.diff(np.unique(stamps_ns))
    return float(np.median(steps)) if len(steps) else 0.0


def _match_from(a_ns: Array, b_ns: Array, offset_ns: int) -> Matches:
    a_order, b_order = np.argsort(a_ns, kind="stable"), np.argsort(b_ns, kind="stable")
    ticks, starts, counts = np.unique(a_ns[a_order], return_index=True, return_counts=True)
    borders = ticks[:-1] + np.diff(ticks) // 2
    reach_ns = period_ns(ticks) / 2 or np.inf

    nearest = np.empty(len(b_ns), int)
    for start in range(0, len(b_ns), _STRETCH):
        stamps = b_ns[b_order[start : start + _STRETCH]] - offset_ns
        found = np.searchsorted(borders, stamps)
        errors = stamps - ticks[found]
        is_near = np.abs(errors) < reach_ns
        nearest[start : start + _STRETCH] = np.where(is_near, found, -1)
        if is_near.any():
            offset_ns += int(np.median(errors[is_near]))

    kept = np.flatnonzero(nearest >= 0)
    kept = kept[np.argsort(nearest[kept], kind="stable")]
    tick = nearest[kept]
    # Messages that share a stamp, such as the slices of a sweep, pair off in their order.
    rank = np.arange(len(tick)) - np.searchsorted(tick, tick)
    fits = rank < counts[tick]
    a, b = a_order[(starts[tick] + rank)[fits]], b_order[kept[fits]]
    return Matches(np.sort(a), b[np.argsort(a)])
