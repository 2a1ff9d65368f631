"""Tell a depth camera's cloud, which is taken at one instant, from a lidar's sweep."""

import re

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.messages.cloud import INTENSITY_FIELDS, RING_FIELDS, Cloud

_NAMES = re.compile(r"(?<![a-z])(optical|depth|rgbd)(?![a-z])")
_SAMPLE, _FEWEST = 64, 12
# A pinhole's grid is straight to the last digit. Even a lidar of 10° bends its own by more.
_STRAIGHT = 1e-5


def is_depth_cloud(cloud: Cloud, names: str) -> bool:
    """Go by the fields, by `names`, which holds the topic and the frame, and by the rays."""
    if cloud.first_of(RING_FIELDS) or not cloud.has_positions:
        return False
    if _NAMES.search(names.lower()):
        return True
    if cloud.first_of(INTENSITY_FIELDS):
        return False
    if cloud.first_of(("rgb", "rgba")):
        return True
    places, xyz = _sample(cloud)
    return len(places) >= _FEWEST and (_looks_along_z(xyz) or _is_pinhole(cloud, places, xyz))


def has_optical_axes(cloud: Cloud, frame: str) -> bool:
    """Tell whether a cloud's sensor looks along z, and not along x."""
    if "optical" in frame.lower():
        return True
    if cloud.first_of(RING_FIELDS) or not cloud.count:
        return False
    places, xyz = _sample(cloud)
    return len(places) >= _FEWEST and _looks_along_z(xyz)


def _sample(cloud: Cloud) -> tuple[Array, Floats]:
    """Return the indices and positions of a few points with data, from all over the cloud."""
    count = min(cloud.count, _SAMPLE)
    # Steps of the golden ratio keep to no row or column.
    places = (np.arange(count) * 0.6180339887 % 1 * cloud.count).astype(int)
    with np.errstate(invalid="ignore"):
        xyz = np.array([cloud.view(name)[places] for name in "xyz"], float)
    has_data = np.isfinite(xyz).all(axis=0) & xyz.any(axis=0)
    return places[has_data], xyz[:, has_data]


def _looks_along_z(xyz: Floats) -> bool:
    return bool((xyz[2] > 0).all() and np.mean(xyz[2] > np.hypot(xyz[0], xyz[1])) > 0.5)


def _is_pinhole(cloud: Cloud, places: Array, xyz: Floats) -> bool:
    """Tell whether the rays' slopes from the x axis grow evenly with row and column."""
    if not (cloud.is_organised and (xyz[0] > 0).all()):
        return False
    grid = np.c_[(*np.divmod(places, cloud.shape[1]), np.ones(len(places)))]
    slopes = (xyz[1:] / xyz[0]).T
    return bool(np.abs(grid @ np.linalg.lstsq(grid, slopes, None)[0] - slopes).max() < _STRAIGHT)
