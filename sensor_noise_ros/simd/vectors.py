"""A few neighbouring floats, added and weighed at once in the processor's registers.

Numba vectorises only long, plain loops. The colours of one pixel are too few for it, and a sum
over many places would go through memory for each. Nothing here checks bounds: an array needs
`SPARE` values after the last one that matters.

With plain loops in place of `load`, `store` and the operators, a 1080p frame takes 61 % longer
through a lens, 19 % longer through lens, motion blur and noise if only the blur is plain, and 67 %
longer through defocus.
"""

# Numba's decorators have no types.
# mypy: allow-untyped-decorators

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sensor_noise_ros.simd.kernel import address_of

SPARE = 48

# LLVM handles only vectors of a power of two well, so more lanes than this are several vectors.
_WIDEST = 16


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        super().__init__(f"Lanes({dtype}, {count})")
        self.dtype, width = dtype, min(count, _WIDEST)
        element = ir.FloatType() if dtype == types.float32 else ir.DoubleType()
        self.vectors = ir.ArrayType(ir.VectorType(element, width), count // width)


@register_model(_Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vectors)


@intrinsic
def load(_typing: Any, values: Any, _at: Any, count: Any) -> Any:
    """Return `values[at : at + count]`. `count` is a constant: 4, 8 or a multiple of 16."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = _Lanes(values.dtype, count.literal_value)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, lanes, values, *arguments[:2])
        return _joined(builder, lanes.vectors, (builder.load(each, align=4) for each in addresses))

    return lanes(values, types.intp, count), build


@intrinsic
def store(_typing: Any, lanes: Any, values: Any, _at: Any) -> Any:
    """Set `values[at : at + count]` to `lanes`."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, lanes, values, *arguments[1:])
        vectors = _parts(builder, arguments[0], lanes.vectors)
        for vector, address in zip(vectors, addresses, strict=True):
            builder.store(vector, address, align=4)

    return types.void(lanes, values, types.intp), build


# Without it, a 1080p frame takes 18 % longer through a lens.
@intrinsic
def pick(_typing: Any, lanes: Any, first: Any, stride: Any, size: Any, step: Any) -> Any:
    """Return lanes that start with four groups of `size`, which is 1 or 3.

    Member m of group g is lane `first + g·stride + m·step` of the tuple's lanes, laid end to end.
    All four numbers are constants.
    """
    constants = first, stride, size, step
    if not all(isinstance(each, types.IntegerLiteral) for each in constants):
        return None
    start, apart, members, along = (each.literal_value for each in constants)
    picks = [start + g * apart + m * along for g in range(4) for m in range(members)]
    result = _Lanes(lanes.dtype.dtype, 4 if members == 1 else 16)

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vectors = [builder.extract_value(arguments[0], [i, 0]) for i in range(lanes.count)]
        while len(vectors) > 1:
            both = _indices(range(2 * vectors[0].type.count))
            vectors = [*vectors[2:], builder.shuffle_vector(*vectors[:2], both)]
        padded = _indices((picks + picks)[: result.vectors.element.count])
        return _joined(builder, result.vectors, [builder.shuffle_vector(*vectors * 2, padded)])

    return result(lanes, *constants), build


def _indices(values: Sequence[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(values))(list(values))


def _define(operation: Any, instruction: str) -> None:
    """Let an operator take two sets of lanes, or a float and then lanes."""

    @type_callable(operation)
    def _type(_typing: Any) -> Any:
        return lambda left, right: (
            right if isinstance(right, _Lanes) and left in (right, right.dtype) else None
        )

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, types.Float, _Lanes)
    def _lower(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind, apply = arguments[1].type, getattr(builder, instruction)
        pairs = zip(*(_parts(builder, each, kind) for each in arguments), strict=True)
        return _joined(builder, kind, (apply(*two, flags=["contract"]) for two in pairs))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _parts(builder: Any, value: Any, kind: Any) -> list[Any]:
    """Return the vectors of some lanes, or as many that are full of one float."""
    if value.type == kind:
        return [builder.extract_value(value, index) for index in range(kind.count)]
    vector = kind.element(None)
    for lane in range(kind.element.count):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return [vector for _ in range(kind.count)]


def _joined(builder: Any, kind: Any, parts: Iterable[Any]) -> Any:
    vectors = kind(None)
    for index, part in enumerate(parts):
        vectors = builder.insert_value(vectors, part, index)
    return vectors


def _addresses(context: Any, builder: Any, lanes: _Lanes, kind: Any, array: Any, at: Any) -> Any:
    """Return where each vector lies in a contiguous array."""
    first, vector = address_of(context, builder, kind, array, at), lanes.vectors.element
    starts = (at.type(i * vector.count) for i in range(lanes.vectors.count))
    return [builder.bitcast(builder.gep(first, [start]), vector.as_pointer()) for start in starts]
