"""The level ground beneath a sensor whose height nothing else tells."""

import numpy as np

from sensor_noise_ros.maths.arrays import Array

_SAMPLE, _FEWEST = 4000, 20
# Further off than this many metres, a slight tilt lifts the ground out of its level.
_REACH = 15.0
_THICKNESS = 0.05
# The ground holds at least this share of the points below the sensor.
_LEAST_SHARE = 0.1
# The foot of a wall is level too, but is narrower than this.
_LEAST_WIDTH = 0.1


def floor_level(xyz: Array) -> float | None:
    """Return the z of a level surface beneath nearly all points, of shape (3, n), or None."""
    points = xyz[:, :: xyz.shape[1] // _SAMPLE | 1]
    points = points[:, (np.abs(points) < _REACH).all(axis=0) & (points[2] < -_THICKNESS)]
    if points.shape[1] < _FEWEST:
        return None
    floor = points[:, np.abs(points[2] - np.quantile(points[2], 0.05)) < _THICKNESS]
    if floor.shape[1] < max(_LEAST_SHARE * points.shape[1], _FEWEST):
        return None
    is_wide = np.linalg.eigvalsh(np.cov(floor[:2]))[0] > _LEAST_WIDTH**2
    return float(np.median(floor[2])) if is_wide else None
