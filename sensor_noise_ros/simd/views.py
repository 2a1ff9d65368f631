"""The same memory as another type."""

# Numba's decorators have no types.
# mypy: allow-untyped-decorators

from typing import Any

from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


# Numba's own `view` takes a tenth of a second to compile, for each pair of types.
@intrinsic
def viewed(_typing: Any, values: Any, dtype: Any) -> Any:
    """Return `values.view(dtype)` of a contiguous row, in a kernel that counts no references."""
    if not (isinstance(values, types.Array) and values.ndim == 1 and values.layout == "C"):
        return None
    result = values.copy(dtype=dtype.dtype)

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        given = context.make_array(values)(context, builder, arguments[0])
        view = context.make_array(result)(context, builder)
        old, new = (given.nitems.type(each.dtype.bitwidth // 8) for each in (values, result))
        count = builder.udiv(builder.mul(given.nitems, old), new)
        data = builder.bitcast(given.data, view.data.type)
        populate_array(view, data=data, shape=[count], strides=[new], itemsize=new, meminfo=None)
        return view._getvalue()

    return result(values, dtype), build
