"""Several points of a cloud, read or moved at once. Nothing here checks bounds."""

# Numba's decorators have no types.
# mypy: allow-untyped-decorators

from collections.abc import Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from sensor_noise_ros.simd.kernel import address_of, inline_kernel

# How many points each intrinsic takes.
TRANSPOSED, MOVED = 8, 16
_WORD = ir.IntType(32)


# Without it, the benchmark's sweeps of 120,000 points take up to 20 % longer.
@intrinsic
def transpose_words(_: Any, target: Any, places: Any, source: Any, start: Any, step: Any) -> Any:
    """Take four adjacent words of each item to four places. The first wins a shared one."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        def shuffled(pair: Sequence[Any], picks: range) -> Any:
            return builder.shuffle_vector(*pair, ir.VectorType(_WORD, len(picks))(list(picks)))

        parts, at = [], values[3]
        for _ in range(TRANSPOSED):
            address = address_of(context, builder, source, values[2], at)
            address = builder.bitcast(address, ir.VectorType(_WORD, 4).as_pointer())
            parts.append(builder.load(address, align=1))
            at = builder.add(at, values[4])
        while len(parts) > 2:
            both = range(2 * parts[0].type.count)
            parts = [shuffled(parts[k : k + 2], both) for k in range(0, len(parts), 2)]
        for word in reversed(range(4)):
            row = shuffled(parts, range(word, 4 * TRANSPOSED, 4))
            place = builder.extract_value(values[1], word)
            address = address_of(context, builder, target, values[0], place)
            builder.store(row, builder.bitcast(address, row.type.as_pointer()), align=1)

    return types.void(target, places, source, start, step), generate


@inline_kernel
def move_points(table: Any, knots: Any, rows: Any, start: int) -> None:
    """Move `MOVED` points from `start` on. All that share a knot move at once, and mostly many do.

    `rows` are x, y, z, the ranges, and the shares of the way to the next knot.
    """
    waiting = 2**MOVED - 1
    while waiting:
        knot = knots[start + trailing_zeros(waiting)]
        waiting &= ~_move_by_knot(table[knot], knot, knots, rows, start)


# A plain loop over each run of one knot makes those sweeps take up to 11 % longer, and one over
# the points up to 42 %.
@intrinsic
def _move_by_knot(_: Any, columns: Any, knot: Any, knots: Any, rows: Any, start: Any) -> Any:
    """Move those of the points from `start` on that have a knot, and return a bit for each."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = partial(address_of, context, builder)

        def lanes_at(kind: Any, array: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(kind.dtype), MOVED)
            return builder.bitcast(address(kind, array, values[4]), vector.as_pointer())

        def spread(value: Any) -> Any:
            one = builder.insert_element(ir.VectorType(value.type, MOVED)(None), value, _WORD(0))
            return builder.shuffle_vector(one, one, ir.VectorType(_WORD, MOVED)(None))

        def entry(column: int, axis: int) -> Any:
            return spread(builder.load(address(columns, values[0], _WORD(4 * column + axis))))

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
        return builder.zext(builder.bitcast(has_knot, ir.IntType(MOVED)), ir.IntType(64))

    return types.int64(columns, knot, knots, rows, start), generate
