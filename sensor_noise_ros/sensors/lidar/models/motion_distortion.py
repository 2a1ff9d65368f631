"""Points as a moving lidar sees them, each at its own time: p = T(t)⁻¹·T(0)·p."""

import math
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy import float32

from sensor_noise_ros.maths import rigid
from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.simd.arithmetic import clamp
from sensor_noise_ros.simd.kernel import address_of, vector_kernel

# Between knots a point moves along a chord, which is r·(ω·Δt)² / 8 off its arc:
# 0.013 mm at 100 m and 1 rad/s.
_KNOT_SPACING = 1e-3
# Knots are looked up for this many points at a time, in a loop of its own that vectorises.
_BLOCK = 512
# Of this many neighbours in a cloud, all that share a knot move at once. Mostly, many do.
_LANES = 16
_AT_REST = np.array([np.eye(4)] * 2)
_INDEX = ir.IntType(32)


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
    left_over = len(ranges) % _LANES
    _move(xyz, ranges, times[: len(ranges) - left_over], table, rate, *scratch)
    if left_over:
        last = np.zeros((5, _LANES), float32)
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
        for start in range(0, len(seconds), _LANES):
            waiting = 2**_LANES - 1
            while waiting:
                knot = knots[start + trailing_zeros(waiting)]
                waiting &= ~_move_lanes(table[knot], knot, knots, rows, start)


@intrinsic  # type: ignore[untyped-decorator]
def _move_lanes(_: Any, columns: Any, knot: Any, knots: Any, rows: Any, start: Any) -> Any:
    """Move those of the points from `start` on that have a knot, and return a bit for each.

    `rows` are x, y, z, the ranges, and the shares of the way to the next knot.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = partial(address_of, context, builder)

        def lanes_at(kind: Any, array: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(kind.dtype), _LANES)
            return builder.bitcast(address(kind, array, values[4]), vector.as_pointer())

        def spread(value: Any) -> Any:
            one = builder.insert_element(ir.VectorType(value.type, _LANES)(None), value, _INDEX(0))
            return builder.shuffle_vector(one, one, ir.VectorType(_INDEX, _LANES)(None))

        def entry(column: int, axis: int) -> Any:
            return spread(builder.load(address(columns, values[0], _INDEX(4 * column + axis))))

        def add_scaled(total: Any, term: Any, factor: Any) -> Any:
            product = builder.fmul(term, factor, flags=["contract"])
            return builder.fadd(total, product, flags=["contract"])

        places = [lanes_at(rows.dtype, row) for row in cgutils.unpack_tuple(builder, values[3])]
        *point, reach, share = (builder.load(place, align=4) for place in places)
        own = builder.load(lanes_at(knots, values[2]), align=4)
        has_knot = builder.icmp_unsigned("==", own, spread(values[1]))
        moves = builder.and_(has_knot, builder.fcmp_ordered(">", reach, reach.type(None)))
        for axis in range(3):
            *turn, total = (add_scaled(entry(k, axis), entry(k + 4, axis), share) for k in range(4))
            for weight, coordinate in zip(turn, point, strict=True):
                total = add_scaled(total, weight, coordinate)
            builder.store(builder.select(moves, total, point[axis]), places[axis], align=4)
        return builder.zext(builder.bitcast(has_knot, ir.IntType(_LANES)), ir.IntType(64))

    return types.int64(columns, knot, knots, rows, start), generate
