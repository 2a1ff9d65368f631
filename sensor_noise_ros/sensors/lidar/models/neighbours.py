"""Which rays lie side by side, and what that tells of the surface that they hit."""

import math
from functools import cached_property

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel
from .ordering import counted, sorting_order

_STEPS_PER_RADIAN = 65_535 / math.tau
_ONE_RING = 1 << 16
# Rays that are further apart than this many columns have a miss between them.
_WIDEST_GAP = 2.5


class Neighbours:
    """The rays of a sweep as a grid. A ray that lacks a neighbour is its own.

    Attributes:
        xyz: The points.
        ranges: Their ranges.
        spacing: The angle from one column to the next.
        before: Each ray's neighbour in its ring, at the lower azimuth.
        after: The same at the higher azimuth.
    """

    def __init__(self, xyz: Array, ranges: Array, azimuths: Array, rings: Array) -> None:
        self.xyz, self.ranges = xyz, ranges
        rays = np.flatnonzero(ranges > 0)
        columns = ((azimuths[rays] + math.pi) * _STEPS_PER_RADIAN).clip(0, _ONE_RING - 1)
        keys = columns.astype(np.uint32) | rings[rays].astype(np.uint32) << 16
        order = sorting_order(keys)
        self._rays, self._keys = rays[order], keys[order]

        lower, upper = self._keys[:-1], self._keys[1:]
        sample = np.flatnonzero((lower ^ upper < _ONE_RING) & (lower < upper))
        sample = sample[:: len(lower) // 1000 | 1]
        angles = azimuths[self._rays[sample + 1]] - azimuths[self._rays[sample]]
        self.spacing = float(np.median(angles)) if len(sample) else 1 / _STEPS_PER_RADIAN
        self._widest = max(_WIDEST_GAP * self.spacing * _STEPS_PER_RADIAN, 1.0)
        self.before, self.after = counted(len(ranges)), counted(len(ranges))
        _link_along(self._rays, self._keys, self._widest, self.before, self.after)

    @cached_property
    def across(self) -> tuple[Array, Array]:
        """Each ray's neighbours in the ring before its own, and in the ring after."""
        below, above = counted(len(self.ranges)), counted(len(self.ranges))
        half_column = int(self.spacing * _STEPS_PER_RADIAN / 2)
        _link_across(self._rays, self._keys, self._widest, half_column, below, above)
        return below, above

    def cosines(self) -> Array:
        """Return the cosine of each ray's incidence. Where no neighbour tells, it is head on."""
        cosines = np.ones(len(self.ranges), np.float32)
        _find_cosines(self.xyz, self.ranges, self.before, self.after, *self.across, cosines)
        return cosines


@vector_kernel
def _link_along(rays: Array, keys: Array, widest: float, before: Array, after: Array) -> None:
    for i in range(1, len(rays)):
        if keys[i - 1] ^ keys[i] < _ONE_RING and keys[i] - keys[i - 1] <= widest:
            before[rays[i]], after[rays[i - 1]] = rays[i - 1], rays[i]


@vector_kernel
def _link_across(
    rays: Array, keys: Array, widest: float, half_column: int, below: Array, above: Array
) -> None:
    j = 0
    for i in range(len(rays)):
        wanted = np.int64(keys[i]) + _ONE_RING
        # The first ray that is less than half a column short is the nearest.
        while j < len(rays) - 1 and keys[j] < wanted - half_column:
            j += 1
        if abs(keys[j] - wanted) <= widest:
            below[rays[j]], above[rays[i]] = rays[i], rays[j]


@vector_kernel
def _find_cosines(
    xyz: Array,
    ranges: Array,
    before: Array,
    after: Array,
    below: Array,
    above: Array,
    cosines: Array,
) -> None:
    for i in range(len(ranges)):
        ax, ay, az = _tangent(xyz, ranges, i, before[i], after[i])
        bx, by, bz = _tangent(xyz, ranges, i, below[i], above[i])
        x, y, z = float(xyz[0, i]), float(xyz[1, i]), float(xyz[2, i])
        if bx == by == bz == 0:
            # With one ring, the surface is taken to be upright.
            bx, by, bz = -x * z, -y * z, x * x + y * y
        nx, ny, nz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
        length = math.sqrt(nx * nx + ny * ny + nz * nz) * ranges[i]
        if length > 0:
            cosines[i] = min(abs(nx * x + ny * y + nz * z) / length, 1.0)


@inline_kernel
def _tangent(xyz: Array, ranges: Array, i: int, one: int, other: int) -> tuple[float, float, float]:
    """Return the step to the neighbour that is nearer in range, so as not to cross an edge."""
    is_nearer = abs(ranges[one] - ranges[i]) < abs(ranges[other] - ranges[i])
    j = one if other == i or (one != i and is_nearer) else other
    if j == i:
        return 0.0, 0.0, 0.0
    return float(xyz[0, j] - xyz[0, i]), float(xyz[1, j] - xyz[1, i]), float(xyz[2, j] - xyz[2, i])
