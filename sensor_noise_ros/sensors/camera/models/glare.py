"""Veiling glare: light that strays in the lens, from the scene or from a sun that it lacks."""

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Singles
from sensor_noise_ros.sensors.camera.models.thumbnail import cell_centres, thumbnail
from sensor_noise_ros.sensors.camera.optics_settings import Glare

# Equal Gaussians, each three times as wide as the last, make a halo that falls as 1 / r².
# These are their σ, and the radius at which the sun's veil halves, as shares of the longer side.
_HALO_WIDTHS = (0.008, 0.024, 0.072)
_SUN_RADIUS = 0.05


def add_glare(light: Singles, glare: Glare, spare: Singles) -> None:
    """Move a share of the light into a halo, and add the sun's. `spare` is overwritten."""
    small = thumbnail(light)
    cells = small.shape[1], small.shape[0]
    stray = np.zeros_like(small)
    if glare.scatter:
        for width in _HALO_WIDTHS:
            halo = cv2.GaussianBlur(
                small, (0, 0), width * max(cells), borderType=cv2.BORDER_REFLECT
            )
            stray += np.atleast_3d(halo) * (glare.scatter / len(_HALO_WIDTHS))
    if glare.sun:
        sun = np.multiply(cells, (glare.sun_x, glare.sun_y))[:, None, None] - 0.5
        distance = np.hypot(*(cell_centres(cells, cells) - sun)) / (_SUN_RADIUS * max(cells))
        stray += (glare.sun / (1 + distance**2))[..., None]
    cv2.resize(stray, (light.shape[1], light.shape[0]), spare)
    cv2.scaleAdd(light, 1 - glare.scatter, spare, light)
