"""Large arrays whose memory serves one message after another.

glibc hands freed memory back to the system, and faulting it in again for each sweep of a lidar
costs more than the effects. The allocator is the host program's, and not ours to tune.
"""

import math
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import DTypeLike

from sensor_noise_ros.maths.arrays import Array

# The allocator itself reuses smaller blocks.
_SMALLEST_BYTES = 2**16
# Sweeps differ a little in size, so sizes are rounded up to so many binary digits.
_DIGITS = 3
# A program may hold on to every message, whose blocks are then no longer worth a look.
_MOST_BLOCKS = 16
_IDLE_MESSAGES = 8
_CACHE_LINE = 64
# Every view of a block refers to it, so this is the count of one that only its list holds.
_UNVIEWED = next(map(sys.getrefcount, [np.empty(0)]))


class WorkArrays:
    """Keeps the memory that recent messages took. It lends none that anything still views."""

    def __init__(self) -> None:
        self._blocks: dict[int, deque[Array]] = {}
        self._last_use: dict[int, int] = {}
        self._messages = 0

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Serve `work_array` for one message, and free the sizes that are no longer asked for."""
        self._messages += 1
        for size, last_use in list(self._last_use.items()):
            if self._messages - last_use > _IDLE_MESSAGES:
                del self._blocks[size], self._last_use[size]
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def lend(self, least: int) -> Array:
        """Return at least so many unfilled bytes."""
        step = 1 << least.bit_length() - _DIGITS
        size = least + -least % step
        self._last_use[size] = self._messages
        if not (blocks := self._blocks.get(size)):
            blocks = self._blocks[size] = deque(maxlen=_MOST_BLOCKS)
        for place, count in enumerate(map(sys.getrefcount, blocks)):
            if count == _UNVIEWED:
                return blocks[place]
        blocks.append(_aligned(size))
        return blocks[-1]


def _aligned(size: int) -> Array:
    """Return bytes that start on a cache line, so that fewer vectors straddle two."""
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    # Views of a plain slice would refer to `memory`, and not be counted.
    return np.frombuffer(memory.data, np.uint8, size, -memory.ctypes.data % _CACHE_LINE)


_current: ContextVar[WorkArrays | None] = ContextVar("work arrays", default=None)


def work_array(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return what `np.empty` does, in reused memory if some `WorkArrays` are in use."""
    size, arrays = math.prod(shape) * np.dtype(dtype).itemsize, _current.get()
    if arrays is None or size < _SMALLEST_BYTES:
        return np.empty(shape, dtype)
    return np.ndarray(shape, dtype, arrays.lend(size))


def work_like(values: Array) -> Array:
    """Return what `np.empty_like` does, as a `work_array` for a ufunc to write to."""
    return work_array(values.shape, values.dtype)


def work_copy(values: Array, dtype: DTypeLike) -> Array:
    """Return what `values.astype` does, in a `work_array`."""
    copy = work_array(values.shape, dtype)
    copy[...] = values
    return copy
