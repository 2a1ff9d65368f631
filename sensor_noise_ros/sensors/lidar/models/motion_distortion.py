"""Points as a moving lidar sees them, each at its own time: p = T(t)⁻¹·T(0)·p."""

import math

import numpy as np
from numpy import float32

from sensor_noise_ros.maths import rigid
from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.simd.arithmetic import clamp
from sensor_noise_ros.simd.kernel import vector_kernel
from sensor_noise_ros.simd.points import MOVED, move_points

# Between knots a point moves along a chord, which is r·(ω·Δt)² / 8 off its arc:
# 0.013 mm at 100 m and 1 rad/s.
_KNOT_SPACING = 1e-3
# Knots are looked up for this many points at a time, in a loop of its own that vectorises.
_BLOCK = 512
_AT_REST = np.array([np.eye(4)] * 2)


def knot_times(duration: float) -> Floats:
    """Return the times, from the stamp, at which `distort` needs the motion."""
    intervals = max(math.ceil(duration / _KNOT_SPACING), 1)
    return np.arange(-intervals, 1, dtype=np.float64) * (duration / intervals)


def with_mounting_error(knots: Floats | None, error: Floats | None) -> Floats | None:
    """Return the knots of a lidar that moves, is misplaced by ΔT, or both: p = ΔT⁻¹·knot·p."""
    if error is None:
        return knots
    return rigid.inverse(error) @ (_AT_REST if knots is None else knots)


def distort(xyz: Array, ranges: Array, times: Array, knots: Floats, duration: float) -> None:
    """Move points in place.

    Args:
        xyz: The points, as seen at the stamp.
        ranges: Zero for the points to leave.
        times: Each point's time from the stamp, from `-duration` to zero.
        knots: T(t)⁻¹·T(0) at each of `knot_times(duration)`.
        duration: The length of the sweep in seconds.
    """
    columns = np.swapaxes(knots, 1, 2)
    table = np.empty((len(knots) - 1, 8, 4), float32)
    table[:, :4], table[:, 4:] = columns[:-1], columns[1:] - columns[:-1]
    rate = float32(len(table) / max(duration, 1e-9))
    scratch = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, float32)
    left_over = len(ranges) % MOVED
    _move(xyz, ranges, times[: len(ranges) - left_over], table, rate, *scratch)
    if left_over:
        last = np.zeros((5, MOVED), float32)
        last[:, :left_over] = *xyz[:, -left_over:], ranges[-left_over:], times[-left_over:]
        _move(last[:3], last[3], last[4], table, rate, *scratch)
        xyz[:, -left_over:] = last[:3, :left_over]


@vector_kernel
def _move(
    xyz: Array,
    ranges: Array,
    times: Array,
    table: Array,
    rate: float32,
    knots: Array,
    shares: Array,
) -> None:
    """For each knot, `table` holds the pose's four columns, then their change up to the next."""
    intervals = float32(len(table))
    for first in range(0, len(times), _BLOCK):
        block = slice(first, first + _BLOCK)
        rows = xyz[0][block], xyz[1][block], xyz[2][block], ranges[block], shares
        seconds = times[block]
        for i in range(len(seconds)):
            # In this form, a time that is NaN cannot index outside the table.
            place = clamp(intervals + seconds[i] * rate, intervals)
            knot = np.int32(min(place, intervals - float32(1)))
            knots[i], shares[i] = knot, place - float32(knot)
        for start in range(0, len(seconds), MOVED):
            move_points(table, knots, rows, start)
