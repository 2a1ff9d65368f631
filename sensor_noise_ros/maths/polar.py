"""Ranges and bearings of many points, held as float32 arrays of shape (3, n)."""

import math

import numpy as np
from numpy import float32

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_array
from sensor_noise_ros.simd.arithmetic import coefficients, polynomial
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel

# atan(t) / t in t², for t in [0, 1], to float32's precision.
_ARCTANGENT = coefficients(
    *(1.0, -0.3333314528, 0.1999355085, -0.1420889944, 0.1065626393),
    *(-0.07528964, 0.0429096138, -0.0161657367, 0.0028662257),
)


def ranges_of(xyz: Array) -> Array:
    """Return each point's range: zero for NaN, infinite and all-zero points, which hold no data."""
    ranges = work_array(xyz.shape[1:], float32)
    _measure(xyz, ranges)
    return ranges


def azimuths_of(xyz: Array) -> Array:
    """Return each point's angle from x towards y, within ±π."""
    angles = work_array(xyz.shape[1:], float32)
    _find_azimuths(xyz[0], xyz[1], angles)
    return angles


def elevations_of(xyz: Array) -> Array:
    """Return each point's angle above the xy plane."""
    angles = work_array(xyz.shape[1:], float32)
    _find_elevations(xyz[0], xyz[1], xyz[2], angles)
    return angles


def wrapped(angles: Array) -> Array:
    """Return the same angles within ±π."""
    return angles - math.tau * np.rint(angles / math.tau)


def within_sector(azimuths: Array, middle_deg: float, width_deg: float) -> Array:
    """Tell which azimuths lie in a sector. An empty one holds none, and a whole turn all."""
    offsets = np.abs(wrapped(azimuths - math.radians(middle_deg)))
    return offsets < (math.radians(width_deg) / 2 if width_deg < 360 else math.inf)


def warm_up() -> None:
    """Compile the kernels that measure points, or load them from the cache."""
    for quantity in (ranges_of, azimuths_of, elevations_of):
        quantity(np.ones((3, 4), float32))


@vector_kernel
def slide(xyz: Array, ranges: Array, new_ranges: Array) -> None:
    """Move points along their rays, from one range to another."""
    xs, ys, zs = xyz[0], xyz[1], xyz[2]
    for i in range(len(ranges)):
        x, y, z, has_data = xs[i], ys[i], zs[i], ranges[i] > 0
        scale = new_ranges[i] / ranges[i]
        xs[i] = x * scale if has_data else x
        ys[i] = y * scale if has_data else y
        zs[i] = z * scale if has_data else z


@vector_kernel
def _measure(xyz: Array, ranges: Array) -> None:
    x, y, z = xyz[0], xyz[1], xyz[2]
    for i in range(len(ranges)):
        square = x[i] * x[i] + y[i] * y[i] + z[i] * z[i]
        ranges[i] = np.sqrt(square) if square < float32(np.inf) else float32(0)


@vector_kernel
def _find_azimuths(x: Array, y: Array, angles: Array) -> None:
    for i in range(len(angles)):
        angles[i] = _arctangent(y[i], x[i])


@vector_kernel
def _find_elevations(x: Array, y: Array, z: Array, angles: Array) -> None:
    for i in range(len(angles)):
        angles[i] = _arctangent(z[i], np.sqrt(x[i] * x[i] + y[i] * y[i]))


@inline_kernel
def _arctangent(y: float32, x: float32) -> float32:
    """Return atan2(y, x), or zero where that is NaN. The library's own does not vectorise."""
    steep = abs(y) > abs(x)
    slope = (abs(x) if steep else abs(y)) / (abs(y) if steep else abs(x))
    angle = slope * polynomial(slope * slope, _ARCTANGENT)
    angle = float32(math.pi / 2) - angle if steep else angle
    angle = float32(math.pi) - angle if x < 0 else angle
    return np.copysign(angle, y) if slope <= 1 else float32(0)
