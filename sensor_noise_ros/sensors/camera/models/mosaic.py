"""The Bayer mosaic. A pattern, such as `rggb`, names the colours of the first 2 × 2 pixels."""

import cv2
import numpy as np
from numpy import uint64

from sensor_noise_ros.maths.arrays import Array, Singles
from sensor_noise_ros.simd.kernel import vector_kernel

# OpenCV names a pattern by the second row's second and third pixels.
_DEMOSAICING = {
    "rggb": cv2.COLOR_BayerBG2RGB_EA,
    "bggr": cv2.COLOR_BayerRG2RGB_EA,
    "gbrg": cv2.COLOR_BayerGR2RGB_EA,
    "grbg": cv2.COLOR_BayerGB2RGB_EA,
}
_SWAP_RED_AND_BLUE = str.maketrans("rb", "br")
# An even number of rows that stay in the cache.
_BAND = 64


def sample(light: Singles, order: str, pattern: str, mosaic: Singles) -> None:
    """Fill an (H, W, 1) mosaic from light whose colours come in an order, `rgb` or `bgr`."""
    rows = len(light), -1
    _sample(light.reshape(rows), np.array([*map(order.index, pattern)]), mosaic.reshape(rows))


@vector_kernel
def _sample(light: Singles, channels: Array, mosaic: Singles) -> None:
    for y in range(len(mosaic)):
        even, odd = uint64(channels[y % 2 * 2]), uint64(channels[y % 2 * 2 + 1])
        for x in range(mosaic.shape[1]):
            mosaic[y, x] = light[y, uint64(3 * x) + (odd if x % 2 else even)]


def demosaic(mosaic: Singles, pattern: str, order: str, light: Singles) -> None:
    """Fill `light` by OpenCV's edge-aware interpolation, which works in 16 bits."""
    plane = mosaic[..., 0]
    scale = 0xFFFF / float(plane.max(where=np.isfinite(plane), initial=1))
    codes = cv2.addWeighted(plane, scale, plane, 0, 0, dtype=cv2.CV_16U)
    # The border keeps the pattern's phase, and takes the rows that OpenCV merely copies.
    codes = cv2.copyMakeBorder(codes, 2, 2, 2, 2, cv2.BORDER_REFLECT_101)
    named = pattern if order == "rgb" else pattern.translate(_SWAP_RED_AND_BLUE)
    for top in range(0, len(plane), _BAND):
        colours = cv2.cvtColor(codes[top : top + _BAND + 4], _DEMOSAICING[named])
        np.multiply(colours[2:-2, 2:-2], np.float32(1 / scale), out=light[top : top + _BAND])
