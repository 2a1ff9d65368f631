"""Depth of field: a thin lens spreads each point over a disc whose size follows its depth.

A disc is added to a row as two steps, at the ends of its chord, and the row is then summed. So
the cost grows with the disc's diameter and not with its area.
"""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy import uint64

from sensor_noise_ros.maths.arrays import Floats, Singles
from sensor_noise_ros.simd import vectors
from sensor_noise_ros.simd.kernel import in_bands, inline_kernel, vector_kernel
from ..optics_settings import Optics
from .rows import Bytes

# A disc's size is a byte: its diameter in quarters of a pixel.
_STEPS_PER_PIXEL = 4
_REACH = 32
_STRIPS = 32
# A pixel is worked on as three colours and a one, which sums the weights. They are doubles, as a
# lamp's steps must cancel.
_CELL = 4


class _Chords(NamedTuple):
    """By a row's distance from a disc's middle, and the disc's size."""

    wholes: Bytes  # The pixels that a chord covers to each side. It covers a part of the next.
    weights: Floats  # Of that part, and what a whole pixel has more.


def disc_sizes(inverse_depth: Singles, optics: Optics, focal: float) -> Bytes:
    """Return each pixel's blur circle, of up to 64 pixels, behind a focal length in pixels.

    It is the parallax, against the plane in focus, between the two sides of the aperture.
    """
    aperture = optics.defocus * optics.focal_length / optics.f_number
    scale = focal * aperture * _STEPS_PER_PIXEL
    return cv2.convertScaleAbs(inverse_depth, alpha=scale, beta=-scale / optics.focus_distance)


def defocus(light: Singles, sizes: Bytes, blurred: Singles) -> None:
    """Fill `blurred` with the light of each pixel, spread over its disc."""
    height, width, channels = light.shape
    chords, largest = _chords(), sizes.max(axis=1)
    reach = int(np.count_nonzero(chords.weights[:, largest.max(), 1])) - 1

    def work(first: int, end: int) -> None:
        recent = np.zeros((2 * reach + 1, width * _CELL))
        steps = np.empty((2, (width + 2 * _REACH + 2) * _CELL))
        for colour in range(0, channels, _CELL - 1):
            _spread(light, colour, sizes, largest, chords, recent, steps, blurred, first, end)

    in_bands(work, height, 8 * width * channels)


@cache
def _chords() -> _Chords:
    """Return the chords of every disc. One of up to a pixel across stays within its own."""
    radius = np.maximum(np.arange(256) / _STEPS_PER_PIXEL, 1)[:, None, None] / 2
    heights = np.arange(_REACH + 1)[:, None] + (np.arange(_STRIPS) + 0.5) / _STRIPS - 0.5
    chords = np.sqrt(np.maximum(radius**2 - heights**2, 0))
    area = chords.sum(axis=2) + 1e-30
    half = np.maximum((chords**2).sum(axis=2) / area, 0.5)
    share = chords.sum(axis=2) / (2 * area.sum(axis=1) - area[:, 0])[:, None]
    whole, weight = (half.T - 0.5).astype(np.uint8), (share / (2 * half)).T
    outer = (half.T - 0.5 - whole) * weight
    return _Chords(
        np.ascontiguousarray(whole), np.ascontiguousarray(np.dstack([outer, weight - outer]))
    )


@vector_kernel
def _spread(
    light: Singles,
    colour: int,
    sizes: Bytes,
    largest: Bytes,
    chords: _Chords,
    recent: Floats,
    steps: Floats,
    blurred: Singles,
    first: int,
    end: int,
) -> None:
    """Blur up to three channels, from `colour` on. `recent` keeps the rows in reach as cells."""
    (height, width, channels), reach = light.shape, len(recent) // 2
    colours = min(channels - colour, _CELL - 1)
    for ahead in range(max(first - reach, 0), end + reach):
        if ahead < height:
            cells = recent[ahead % len(recent)]
            for x in range(width):
                for c in range(_CELL - 1):
                    cells[_CELL * x + c] = light[ahead, x, uint64(colour + min(c, colours - 1))]
                cells[_CELL * x + _CELL - 1] = 1
        y = ahead - reach
        if y >= first:
            steps[0] = 0
            steps[1] = 0
            for row in range(max(y - reach, 0), min(ahead + 1, height)):
                wholes, weights = chords.wholes[abs(row - y)], chords.weights[abs(row - y)]
                if weights[largest[row], 1]:
                    _add_chords(recent[row % len(recent)], sizes[row], wholes, weights, steps)
            _sum_steps(steps)
            sums = steps[0, _REACH * _CELL :]
            for x in range(width):
                scale = 1 / sums[_CELL * x + _CELL - 1]
                for c in range(_CELL - 1):
                    if c < colours:
                        blurred[y, x, uint64(colour + c)] = max(sums[_CELL * x + c] * scale, 0.0)


@inline_kernel
def _add_chords(cells: Floats, sizes: Bytes, wholes: Bytes, weights: Floats, steps: Floats) -> None:
    """Each end of a chord is two steps, a pixel apart.

    The second go to a row of their own, or each pixel would wait for its neighbour's sum.
    """
    firsts, seconds = steps[0], steps[1]
    for x in range(len(sizes)):
        outer, inner = weights[sizes[x], 0], weights[sizes[x], 1]
        if inner:
            cell, length = vectors.load(cells, _CELL * x, _CELL), int(wholes[sizes[x]]) + 1
            left, right = (x + _REACH - length) * _CELL, (x + _REACH + length) * _CELL
            _add(outer * cell, firsts, left)
            _add(inner * cell, seconds, left + _CELL)
            _add(-inner * cell, firsts, right)
            _add(-outer * cell, seconds, right + _CELL)


@inline_kernel
def _add(cell: Any, row: Floats, at: int) -> None:
    vectors.store(vectors.load(row, at, _CELL) + cell, row, at)


@inline_kernel
def _sum_steps(steps: Floats) -> None:
    firsts, seconds = steps[0], steps[1]
    total = vectors.load(firsts, 0, _CELL)
    for at in range(_CELL, len(firsts), _CELL):
        total = total + (vectors.load(firsts, at, _CELL) + vectors.load(seconds, at, _CELL))
        vectors.store(total, firsts, at)
