"""Scatter of a ray's direction."""

import math

import numpy as np
from numpy import float32

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.simd.kernel import vector_kernel
from .false_returns import edge_rays
from .neighbours import Neighbours
from .point_draws import point_normals


def scatter_directions(xyz: Array, ranges: Array, stddev_deg: float, rng: Rng) -> None:
    """Turn each point in azimuth and in elevation, in place. Its range stays."""
    azimuths = point_normals(rng, "azimuth", len(ranges))
    elevations = point_normals(rng, "elevation", len(ranges))
    stddev = float32(math.radians(stddev_deg))
    _turn(xyz[0], xyz[1], xyz[2], ranges, azimuths, elevations, stddev)


def ranges_off_aim(neighbours: Neighbours, stddev_deg: float, rng: Rng) -> Array:
    """Return the ranges of fixed beams that point a little aside, along their surface."""
    ranges, edges = neighbours.ranges, edge_rays(neighbours)
    before, after = neighbours.before.copy(), neighbours.after.copy()
    before[after[edges]], after[edges] = after[edges], edges
    rays = np.arange(len(ranges))
    columns = np.maximum((before != rays).astype(float32) + (after != rays), 1)
    slopes = (ranges[after] - ranges[before]) / (columns * neighbours.spacing)
    errors = point_normals(rng, "azimuth", len(ranges)) * math.radians(stddev_deg)
    return np.maximum(ranges + slopes * errors, ranges / 2)


@vector_kernel
def _turn(
    xs: Array,
    ys: Array,
    zs: Array,
    ranges: Array,
    azimuths: Array,
    elevations: Array,
    stddev: float32,
) -> None:
    for i in range(len(ranges)):
        x, y, z, has_data = xs[i], ys[i], zs[i], ranges[i] > 0
        left, up = azimuths[i] * stddev, elevations[i] * stddev
        level = max(np.sqrt(x * x + y * y), float32(1e-20))
        inward = float32(1) - up * z / level
        moved_x, moved_y, moved_z = x * inward - y * left, y * inward + x * left, z + up * level
        scale = ranges[i] / np.sqrt(moved_x * moved_x + moved_y * moved_y + moved_z * moved_z)
        xs[i] = moved_x * scale if has_data else x
        ys[i] = moved_y * scale if has_data else y
        zs[i] = moved_z * scale if has_data else z
