"""Fields that repeat a point's position as a range or an angle, and must change with it.

Drivers differ in unit, sense and zero, so these are found by comparing a field with x, y and z.
A field gets the *change* of its quantity, which keeps an offset such as a beam's own origin.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_copy
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.simd.kernel import vector_kernel

RANGE_FIELDS = ("range", "distance", "depth", "r")
ELEVATION_FIELDS = ("elevation", "elevationangle", "elevation_angle", "altitude")
_AZIMUTH_FIELDS = ("azimuth", "azimuthangle", "azimuth_angle")
DERIVED_FIELDS = (*RANGE_FIELDS, *_AZIMUTH_FIELDS, *ELEVATION_FIELDS)
_SAMPLE = 48
# Metres, centimetres, and steps of 4, 2 and 1 mm.
_PER_METRE = np.array([1, 100, 250, 500, 1000])[:, None]
# Radians, degrees and their hundredths; either sense; from any axis. The usual come first.
_ZEROS, _PER_RADIAN, _SENSES = np.array(
    list(product(np.arange(4) * math.pi / 2, (1, 180 / math.pi, 18_000 / math.pi), (1, -1)))
).T[:, :, None]
# A field that is further than this, in radians or as a share, from every convention is not derived.
_WORST_ANGLE = 0.1
_WORST_SHARE = 0.25
# Conventions that fit within this many radians of the best are as good.
_TIE = 1e-6


class DerivedField(NamedTuple):
    """A redundant field, the quantity that it repeats, and its units in a metre or a radian."""

    name: str
    quantity: Callable[[Array], Array]
    scale: float

    @property
    def is_range(self) -> bool:
        """Whether the field is a range, which is zero in a point with no data."""
        return self.quantity is polar.ranges_of

    def changed(self, values: Array, before: Array, after: Array) -> Array:
        """Return the field's values after a change of its quantity. They may be overwritten."""
        # Float32 holds every millimetre up to 16 km.
        moved = values if values.dtype.kind == "f" else work_copy(values, np.float32)
        if self.quantity is polar.azimuths_of:
            turn = math.tau * abs(self.scale)
            from_zero = values.dtype.kind == "u" or (values > turn * 0.5001).any()
            least = 0.0 if from_zero else -turn / 2
        else:
            least, turn = 0.0 if self.is_range else -math.inf, 0.0
        _shift(moved, before, after, *np.array([self.scale, least, turn], moved.dtype))
        return moved


def derived_fields_of(cloud: Cloud, xyz: Array, ranges: Array) -> list[DerivedField]:
    """Return the fields of a cloud that repeat its positions."""
    names = [name for name in DERIVED_FIELDS if name in cloud.fields]
    if not names:
        return []
    # An odd stride does not keep to one ring or column.
    stride = cloud.count // (8 * _SAMPLE) | 1
    sample = ranges[::stride].nonzero()[0] * stride
    sample = sample if len(sample) else np.flatnonzero(ranges)
    sample = sample[:: len(sample) // _SAMPLE + 1]
    # Both of CARLA's interfaces flip y, but leave the azimuth left-handed.
    is_carla = "azimuthangle" in names or {"altitude", "depth"} <= set(names)

    points, derived_fields = xyz.take(sample, axis=1), []
    for name in names:
        values = cloud.view(name)[sample].astype(float)
        known = np.isfinite(values)
        if name in RANGE_FIELDS:
            quantity, scale = polar.ranges_of, _range_scale(values[known], ranges[sample[known]])
        else:
            quantity = polar.azimuths_of if name in _AZIMUTH_FIELDS else polar.elevations_of
            sense = -1 if is_carla and name in _AZIMUTH_FIELDS else 1
            scale = sense * _angle_scale(values[known], sense * quantity(points)[known])
        if scale:
            derived_fields.append(DerivedField(name, quantity, scale))
    return derived_fields


def warm_up() -> None:
    """Compile the kernel, or load it from the cache."""
    ranges = np.ones(1, np.float32)
    for kind in (np.float32, np.float64):
        DerivedField("", polar.ranges_of, 1).changed(np.ones(1, kind), ranges, ranges)


@vector_kernel
def _shift(
    values: Array, before: Array, after: Array, scale: float, least: float, turn: float
) -> None:
    """Keep a changed value above `least`: by whole turns if there are any, or else by stopping."""
    for i in range(len(values)):
        change = (after[i] - before[i]) * scale
        moved = values[i] + change
        if turn:
            moved -= turn * np.floor((moved - least) / turn)
        elif moved < least and change < 0:
            moved = least
        values[i] = moved if change else values[i]


def _range_scale(values: Array, ranges: Array) -> float:
    if not len(values):
        return 1
    misfits = np.abs(values / _PER_METRE - ranges).sum(axis=1)
    best = misfits.argmin()
    return float(_PER_METRE[best, 0]) if misfits[best] < _WORST_SHARE * ranges.sum() else 0


def _angle_scale(values: Array, angles: Array) -> float:
    if np.abs(values - angles).sum() <= _TIE * len(values):
        return 1
    misfits = np.abs(polar.wrapped(values / (_PER_RADIAN * _SENSES) - _ZEROS - angles)).mean(axis=1)
    best = np.argmax(misfits <= misfits.min() + _TIE)
    return float((_PER_RADIAN * _SENSES)[best, 0]) if misfits[best] < _WORST_ANGLE else 0
