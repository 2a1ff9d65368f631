"""The blur that a lens has even in focus, as a Gaussian."""

import math

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Singles

# A narrower Gaussian falls between its samples, so three taps with its variance stand for it.
_NARROWEST = 0.6


def soften(light: Singles, sigma: float, softened: Singles) -> None:
    """Fill `softened` with the light, blurred by `sigma` pixels."""
    if sigma < _NARROWEST:
        taps = np.array([sigma**2 / 2, 1 - sigma**2, sigma**2 / 2])
    else:
        taps = np.ravel(cv2.getGaussianKernel(2 * math.ceil(3.5 * sigma) + 1, sigma))
    cv2.sepFilter2D(light, -1, taps, taps, softened, borderType=cv2.BORDER_REPLICATE)
