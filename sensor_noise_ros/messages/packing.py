"""Copying of points and fields between buffers of any stride and alignment.

Points are taken a block at a time, which stays in the cache while a loop runs over it for each
field. One loop over all fields would spend most of its time in telling layouts apart.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy import uint64

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_array, work_copy
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel
from sensor_noise_ros.simd.points import TRANSPOSED, transpose_words

_BLOCK = 256
# The columns that one pass writes. Their number is fixed, so that one compiled kernel serves all.
_COLUMNS = 8


def copy_items(source: Array, size: int, order: Array, target: Array, step: int) -> None:
    """Copy the items of `size` bytes that `order` picks, to every `step` bytes of `target`."""
    _gather(_frozen(source), size, size, work_copy(order, np.uint32), target, step)


def read_words(source: Array, step: int, offsets: Sequence[int]) -> Array:
    """Return the four bytes at each of some offsets in every item, as rows of uint32."""
    rows = work_array((len(offsets), len(source) // step * 4), np.uint8)
    _read_words(_frozen(source), step, np.array(offsets), rows)
    return rows.view(np.uint32)


def copy_kept(
    source: Array, size: int, lost: Array, target: Array, step: int, columns: Mapping[int, Array]
) -> None:
    """Copy the items that are not lost to every `step` bytes, with other values at some offsets."""
    offsets, order = sorted(columns), np.empty(_BLOCK, np.uint32)
    for first in range(0, max(len(offsets), 1), _COLUMNS):
        some = offsets[first : first + _COLUMNS]
        places = np.array([some, [columns[offset].itemsize for offset in some]], int)
        values = (*(_frozen(columns[offset]) for offset in some), *_NOTHING[len(some) :])
        _copy_kept(_frozen(source), 0 if first else size, lost, target, step, places, values, order)


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    word = np.zeros(4, np.uint8)
    read_words(word, 4, [0])
    copy_kept(word, 4, np.zeros(1, bool), word.copy(), 4, {})
    copy_items(word, 4, np.arange(1), word.copy(), 4)


def _frozen(values: Array) -> Array:
    """Return an array's bytes, read-only. Numba would compile once more for writable ones."""
    view = values.view(np.uint8)
    view.setflags(write=False)
    return view


_NOTHING = (_frozen(np.empty(0)),) * _COLUMNS


@vector_kernel
def _read_words(source: Array, step: int, offsets: Array, rows: Array) -> None:
    length = rows.shape[1]
    # Four words are read where fewer are wanted, so the last items are left to a loop of their own.
    whole = max(length // 4 - 3, 0) // TRANSPOSED * TRANSPOSED
    for first in range(0, whole, _BLOCK):
        row = 0
        while row < len(offsets):
            last, offset = row, offsets[row]
            while last + 1 < min(row + 4, len(offsets)) and offsets[last + 1] == offsets[last] + 4:
                last += 1
            b, c = min(row + 1, last), min(row + 2, last)
            for i in range(first, min(first + _BLOCK, whole), TRANSPOSED):
                at = i * 4
                places = row * length + at, b * length + at, c * length + at, last * length + at
                transpose_words(rows, places, source, i * step + offset, step)
            row = last + 1
    for row in range(len(offsets)):
        for i in range(whole, length // 4):
            _copy(rows[row], i * 4, source, i * step + offsets[row], 4)


@vector_kernel
def _copy_kept(
    source: Array,
    size: int,
    lost: Array,
    target: Array,
    step: int,
    places: Array,
    columns: Any,
    order: Array,
) -> None:
    offsets, widths = places[0], places[1]
    # Nearly every layout starts with x, y and z, and then has a word that is new or that stays.
    leading = 0
    for k in range(min(len(offsets), 4)):
        leading += leading == k and offsets[k] == 4 * k and widths[k] == 4
    leading = leading if leading == 4 or (leading == 3 and size >= 16) else 0
    fourth, stride = (columns[3], 4) if leading == 4 else (source[12:], size)
    head = 16 if leading else 0
    for first in range(0, len(lost), _BLOCK):
        count = 0
        for item in range(first, min(first + _BLOCK, len(lost))):
            order[uint64(count)] = item
            count += not lost[uint64(item)]
        kept = order[:count]
        if size > head:
            _gather(source[head:], size, size - head, kept, target[head:], step)
        if leading:
            for i in range(count):
                at = np.int64(kept[i])
                _put_word(target, i * step, _word(columns[0], at * 4))
                _put_word(target, i * step + 4, _word(columns[1], at * 4))
                _put_word(target, i * step + 8, _word(columns[2], at * 4))
                _put_word(target, i * step + 12, _word(fourth, at * stride))
        for k in range(leading, len(offsets)):
            _gather(columns[k], widths[k], widths[k], kept, target[offsets[k] :], step)
        target = target[count * step :]


@vector_kernel
def _gather(source: Array, stride: int, width: int, order: Array, target: Array, step: int) -> None:
    """Copy `width` bytes of each item, in pieces whose size the compiler knows."""
    if width > 64:
        _gather_by(width, source, stride, width, order, target, step)
    elif width >= 32:
        _gather_by(32, source, stride, width, order, target, step)
    elif width >= 16:
        _gather_by(16, source, stride, width, order, target, step)
    elif width >= 8:
        _gather_by(8, source, stride, width, order, target, step)
    elif width >= 4:
        _gather_by(4, source, stride, width, order, target, step)
    elif width >= 2:
        _gather_by(2, source, stride, width, order, target, step)
    else:
        _gather_by(1, source, stride, width, order, target, step)


@inline_kernel
def _gather_by(
    piece: int, source: Array, stride: int, width: int, order: Array, target: Array, step: int
) -> None:
    """Copy each item as one piece, or as two that may overlap."""
    for i in range(len(order)):
        start = np.int64(order[i]) * stride
        _copy(target, i * step, source, start, piece)
        if width > piece:
            _copy(target, i * step + width - piece, source, start + width - piece, piece)


@inline_kernel
def _copy(target: Array, to: int, source: Array, start: Any, size: int) -> None:
    """Copy bytes. LLVM moves at once those that are all read before any is written."""
    for k in range(0, size - 7, 8):
        low, high = _word(source, start + k), _word(source, start + k + 4)
        _put_word(target, to + k, low)
        _put_word(target, to + k + 4, high)
    if size & 4:
        _put_word(target, to + (size & ~7), _word(source, start + (size & ~7)))
    for k in range(size & ~3, size):
        target[uint64(to + k)] = source[uint64(start + k)]


@inline_kernel
def _word(source: Array, at: Any) -> Any:
    """Return four bytes. Unsigned indices spare the check for a negative one."""
    low = source[uint64(at)], source[uint64(at + 1)]
    return (*low, source[uint64(at + 2)], source[uint64(at + 3)])


@inline_kernel
def _put_word(target: Array, at: int, word: Any) -> None:
    target[uint64(at)], target[uint64(at + 1)] = word[:2]
    target[uint64(at + 2)], target[uint64(at + 3)] = word[2:]
