"""Which of a ray's echoes the lidar reports."""

from enum import IntEnum

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_array
from sensor_noise_ros.simd.kernel import vector_kernel


class Label(IntEnum):
    """Where a point comes from."""

    SURFACE = 0
    FOG = 1
    RAIN = 2
    SNOW = 3
    DUST = 4
    MIXED = 5
    EDGE = 6
    BLOOM = 7
    INTERFERENCE = 8


class Echoes:
    """The echoes that are reported so far. It takes over the arrays that it is given.

    In `dual` mode each array is twice as long, and its second half holds the second echoes.

    Attributes:
        are_dual: Whether each ray has two.
        ranges: Each echo's range; zero for a ray with no data.
        intensities: Its intensity, if the input has any.
        lost: Whether there is no echo, although the input had one or this is a second echo.
        labels: Its `Label`.
    """

    def __init__(self, ranges: Array, intensities: Array | None, lost: Array, mode: str) -> None:
        self._mode, self._count, self.are_dual = mode, len(ranges), mode == "dual"
        self.ranges = self.of_rays(ranges)
        self.intensities = None if intensities is None else self.of_rays(intensities)
        self.lost = np.append(lost, np.ones_like(lost)) if self.are_dual else lost
        self.labels = np.zeros(len(self.ranges), np.uint8)

    def of_rays(self, values: Array) -> Array:
        """Return for each echo its ray's value."""
        if not self.are_dual:
            return values
        both = work_array((*values.shape[:-1], 2 * values.shape[-1]), values.dtype)
        return np.concatenate([values, values], axis=-1, out=both)

    def are_invented(self) -> Array:
        """Tell which echoes are not those of the surface that their ray hit."""
        return np.asarray((self.labels != Label.SURFACE.value) & (self.labels != Label.MIXED.value))

    def offer(
        self,
        rays: Array,
        ranges: Array,
        intensities: Array | float,
        label: Label,
        is_stronger: Array | bool = True,
    ) -> None:
        """Give some rays, each named once, another echo, which the return mode may prefer."""
        held = self.ranges[rays]
        is_free = self.lost[rays] | (held == 0)
        if self._mode in ("first", "last"):
            wins = is_free | ((ranges < held) == (self._mode == "first"))
        else:
            wins = is_free | is_stronger
        intensities = np.full(len(rays), intensities, np.float32)
        if self.are_dual:
            seconds = rays + self._count
            loser = np.where(wins, held, ranges)
            stays = ~is_free & (self.lost[seconds] | (loser > self.ranges[seconds]))
            ousted, spare = rays[stays & wins], stays & ~wins
            own = None if self.intensities is None else self.intensities[ousted]
            self._put(ousted + self._count, self.ranges[ousted], own, self.labels[ousted])
            self._put(seconds[spare], ranges[spare], intensities[spare], label)
        self._put(rays[wins], ranges[wins], intensities[wins], label)

    def silence(self, is_silent: Array) -> None:
        """Lose every echo of some rays."""
        _lose(is_silent, self.ranges, self.lost)
        if self.are_dual:
            _lose(is_silent, self.ranges, self.lost[self._count :])

    def _put(
        self, places: Array, ranges: Array, intensities: Array | None, labels: Array | Label
    ) -> None:
        self.ranges[places], self.lost[places], self.labels[places] = ranges, False, labels
        if self.intensities is not None:
            self.intensities[places] = intensities


@vector_kernel
def _lose(is_silent: Array, ranges: Array, lost: Array) -> None:
    for i in range(len(is_silent)):
        lost[i] |= is_silent[i] & (ranges[i] > 0)
