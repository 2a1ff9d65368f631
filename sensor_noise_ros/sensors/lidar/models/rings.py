"""The ring of each point of a cloud that does not tell, from its elevation. Ring 0 is lowest."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.simd.kernel import vector_kernel
from ..settings import MOST_RINGS, Rings

# Elevations are counted in bins of 0.01°, and those of one ring lie within this many.
_BINS_PER_RADIAN = 18_000 / math.pi
_LEVEL_BIN = 9000
_RING_WIDTH = 4


def even_rings(elevations: Array, rings: Rings) -> Array:
    """Return the nearest of some evenly spaced rings."""
    if rings.count == 1:
        return np.zeros(len(elevations), np.uint16)
    lowest, span = math.radians(rings.lowest_deg), rings.highest_deg - rings.lowest_deg
    places = (elevations - lowest) * ((rings.count - 1) / math.radians(span))
    return np.rint(places).clip(0, rings.count - 1).astype(np.uint16)


def grid_rings(shape: tuple[int, int]) -> Array | None:
    """Return each point's row of an organised cloud, or its column if there are fewer of those."""
    height, width = shape
    if not 1 < min(shape) <= MOST_RINGS:
        return None
    rings = np.arange(min(shape), dtype=np.uint16)
    return np.repeat(rings, width) if height <= width else np.tile(rings, height)


class RingFinder:
    """Numbers the elevations that it has seen. A number, once given, never changes."""

    def __init__(self, memory: Iterable[Sequence[float]] = ()) -> None:
        self._ring_of_bin = np.full(2 * _LEVEL_BIN + 1, -1, np.int16)
        self._middles: dict[int, float] = {}
        for number, middle in memory:
            self._add(int(number), middle)

    def memory(self) -> list[list[float]]:
        """Return each ring's number and bin, in the order in which they were found."""
        return [[number, middle] for number, middle in self._middles.items()]

    def rings(self, elevations: Array, ranges: Array) -> Array | None:
        """Return each point's ring, or None if the points do not lie on rings."""
        rings = np.empty(len(ranges), np.uint16)
        while True:
            is_new = np.zeros(len(self._ring_of_bin), bool)
            _look_up(elevations, ranges, self._ring_of_bin, rings, is_new)
            if not is_new.any():
                return rings
            if not self._learn(np.flatnonzero(is_new)):
                return None

    def _learn(self, bins: Array) -> bool:
        runs = np.split(bins, np.flatnonzero(np.diff(bins) > _RING_WIDTH) + 1)
        if len(self._middles) + len(runs) > MOST_RINGS or max(map(np.ptp, runs)) > _RING_WIDTH:
            return False
        middles = [float(run.mean()) for run in runs]
        numbers = _even_numbers(np.array([*self._middles.values(), *middles]))
        # Even spacing keeps a place for the rings that have hit nothing yet.
        if numbers[: len(self._middles)] != list(self._middles) or not numbers:
            free = (number for number in range(MOST_RINGS) if number not in self._middles)
            numbers = [*self._middles, *(next(free) for _ in middles)]
        for number, middle in zip(numbers[len(self._middles) :], middles, strict=True):
            self._add(number, middle)
        return True

    def _add(self, number: int, middle: float) -> None:
        self._middles[number] = middle
        first = max(round(middle) - _RING_WIDTH, 0)
        self._ring_of_bin[first : round(middle) + _RING_WIDTH + 1] = number


@vector_kernel
def _look_up(
    elevations: Array, ranges: Array, ring_of_bin: Array, rings: Array, is_new: Array
) -> None:
    for i in range(len(rings)):
        place = int(elevations[i] * np.float32(_BINS_PER_RADIAN) + np.float32(_LEVEL_BIN + 0.5))
        rings[i] = max(ring_of_bin[place], 0)
        if ring_of_bin[place] < 0 < ranges[i]:
            is_new[place] = True


def _even_numbers(middles: Array) -> list[int]:
    """Return each elevation's place among evenly spaced ones, or nothing if they are uneven."""
    order = np.argsort(middles)
    gaps = np.diff(middles[order])
    steps = np.rint(gaps / gaps.min(initial=np.inf))
    spacing = gaps.sum() / max(steps.sum(), 1)
    if steps.sum() >= MOST_RINGS or (np.abs(gaps - steps * spacing) > 1.5).any():
        return []
    numbers = np.empty(len(middles), int)
    numbers[order] = np.append(0, np.cumsum(steps))
    return numbers.tolist()
