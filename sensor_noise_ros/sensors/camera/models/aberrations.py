"""What a lens does to light even in focus: Gaussian blur, colour fringes, vignetting and glare.

Fringes come from magnifying each colour a little differently. Glare is light that strays in the
lens, from the scene or from a sun that the scene lacks.
"""

import math

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Singles
from ..optics_settings import Glare
from .thumbnail import cell_centres, thumbnail

# A narrower Gaussian falls between its samples, so three taps with its variance stand for it.
_NARROWEST = 0.6

# Equal Gaussians, each three times as wide as the last, make a halo that falls as 1 / r².
# These are their σ, and the radius at which the sun's veil halves, as shares of the longer side.
_HALO_WIDTHS = (0.008, 0.024, 0.072)
_SUN_RADIUS = 0.05


def soften(light: Singles, sigma: float, softened: Singles) -> None:
    """Fill `softened` with the light, blurred by `sigma` pixels."""
    if sigma < _NARROWEST:
        taps = np.array([sigma**2 / 2, 1 - sigma**2, sigma**2 / 2])
    else:
        taps = np.ravel(cv2.getGaussianKernel(2 * math.ceil(3.5 * sigma) + 1, sigma))
    cv2.sepFilter2D(light, -1, taps, taps, softened, borderType=cv2.BORDER_REPLICATE)


def fringe(light: Singles, centre: tuple[float, float], spread: float) -> None:
    """Move the first channel outwards and the third inwards, `spread` pixels apart in a corner."""
    height, width, _ = light.shape
    corner = max(math.hypot(width - 1, height - 1) / 2, abs(spread))
    for channel, shift in (0, spread / 2), (2, -spread / 2):
        growth = shift / corner
        moved = np.c_[np.eye(2) * (1 + growth), np.multiply(centre, -growth)]
        plane = cv2.extractChannel(light, channel)
        plane = cv2.warpAffine(plane, moved, (width, height), borderMode=cv2.BORDER_REPLICATE)
        cv2.insertChannel(plane, light, channel)


def falloff(size: tuple[int, int], centre: tuple[float, float], loss: float) -> Singles:
    """Return the (H, W) light that is left: a cos⁴ law, stretched to lose `loss` in the corners."""
    across, down = (
        np.arange(n, dtype=np.float32) - np.float32(c) for n, c in zip(size, centre, strict=True)
    )
    corner_squared = max(((size[0] - 1) ** 2 + (size[1] - 1) ** 2) / 4, 1)
    stretch = np.float32(((1 - loss) ** -0.5 - 1) / corner_squared)
    return np.asarray(1 / (1 + stretch * (across**2 + down[:, None] ** 2)) ** 2, np.float32)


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
