"""Sorting in linear time."""

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_array
from sensor_noise_ros.simd.kernel import vector_kernel

_DIGIT_BITS = 11
_DIGITS = 1 << _DIGIT_BITS


def counted(count: int) -> Array:
    """Return what `np.arange` does, in a work array."""
    numbers = work_array((count,), np.intp)
    _count(numbers)
    return numbers


def sorting_order(keys: Array) -> Array:
    """Return the indices that sort uint32 keys stably. NumPy has a radix sort for 16 bits only."""
    order, spare = counted(len(keys)), work_array(keys.shape, np.intp)
    if (keys[1:] < keys[:-1]).any():
        for shift in range(0, int(keys.max()).bit_length(), _DIGIT_BITS):
            _sort_by_digit(keys, shift, order, spare, np.zeros(_DIGITS, np.intp))
            order, spare = spare, order
    return order


@vector_kernel
def _count(numbers: Array) -> None:
    for i in range(len(numbers)):
        numbers[i] = i


@vector_kernel
def _sort_by_digit(keys: Array, shift: int, order: Array, result: Array, places: Array) -> None:
    for key in keys:
        places[(key >> shift) % _DIGITS] += 1
    total = 0
    for digit in range(_DIGITS):
        places[digit], total = total, total + places[digit]
    for index in order:
        digit = (keys[index] >> shift) % _DIGITS
        result[places[digit]] = index
        places[digit] += 1
