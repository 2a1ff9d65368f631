"""The nearest of many points within a beam."""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats


def within_cone(xyz: Array, pose: Floats, field_of_view: float) -> tuple[Array, Array]:
    """Return the indices and distances of the points, of shape (3, n), in a cone about a pose's x.

    Points that are NaN, infinite or all zero hold no data.
    """
    origin, axis = pose[:3, 3:].astype(xyz.dtype), pose[:3, 0].astype(xyz.dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        x, y, z = xyz - origin
        distances = np.sqrt(x * x + y * y + z * z)
        ahead = axis[0] * x + axis[1] * y + axis[2] * z
        inside = np.flatnonzero(ahead >= distances * math.cos(field_of_view / 2))
    inside = inside[np.isfinite(distances[inside]) & xyz[:, inside].any(axis=0)]
    return inside, distances[inside]
