"""Small copies of an image, on which the effects that are smooth do their work."""

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Array, Singles

_SIDE = 240
_BRIGHTEST = 1e12


def thumbnail_size(width: int, height: int, side: int = _SIDE) -> tuple[int, int]:
    """Return a size of the same shape, whose longer side is at most `side`."""
    shrink = max(max(width, height) / side, 1.0)
    return max(round(width / shrink), 1), max(round(height / shrink), 1)


def thumbnail(light: Singles) -> Singles:
    """Return the mean light over the cells of a small (h, w, C) image, with nothing non-finite."""
    size = thumbnail_size(light.shape[1], light.shape[0])
    # OpenCV averages at most four channels at once.
    groups = np.split(light, range(4, light.shape[2], 4), axis=2)
    small = np.dstack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in groups])
    return np.nan_to_num(small).clip(0, _BRIGHTEST)


def enlarged(small: Array, size: tuple[int, int]) -> Singles:
    """Return an (h, w) map at a width and height, interpolated linearly unless it has them."""
    plane = np.ascontiguousarray(small, np.float32)
    return plane if plane.shape[::-1] == size else np.asarray(cv2.resize(plane, size), np.float32)


def cell_centres(size: tuple[int, int], cells: tuple[int, int]) -> Array:
    """Return the (2, h, w) positions, in an image's pixels, of the cells of a smaller copy."""
    axes = ((np.arange(n) + 0.5) * whole / n - 0.5 for whole, n in zip(size, cells, strict=True))
    return np.stack(np.meshgrid(*axes))
