"""Koschmieder's law: haze dims the scene with distance, and adds its own light."""

import cv2
import numpy as np
from numpy import float32

from sensor_noise_ros.maths.arrays import Array, Floats, Singles
from sensor_noise_ros.params.common import Environment
from sensor_noise_ros.sensors.common import weather
from sensor_noise_ros.simd.kernel import vector_kernel

_DUST_COLOUR = np.array([1.0, 0.75, 0.48])
# Past this optical depth nothing shows, and smaller numbers would be slow denormals.
_OPAQUE = 40.0


def airlight_colour(environment: Environment) -> Floats:
    """Return the haze's red, green and blue: water is white, and dust is ochre."""
    dust = weather.haze_extinction(environment.dust_visibility)
    return 1 + (_DUST_COLOUR - 1) * dust / weather.optical_extinction(environment)


def transmission(nearness: Singles, extinction: float) -> Singles:
    """Return t = exp(−α·range), given 1 / range. The light becomes I·t + A·(1 − t)."""
    exponent = np.empty(nearness.shape, float32)
    _exponents(np.ravel(nearness), float32(extinction), exponent.ravel())
    return np.asarray(cv2.exp(exponent, exponent))


def mean_transmission(ground: Array, extinction: float, free_path: float) -> Singles:
    """Return the mean t among things that stand at random, given 1 / range to the ground.

    A ray goes an exponentially distributed way before it meets one, unless it meets the ground
    first. So t levels off smoothly towards the horizon, at 1 / (1 + α·free_path).
    """
    level = 1 / (1 + extinction * free_path)
    reaching = transmission(ground.astype(float32), extinction + 1 / free_path)
    return reaching * float32(1 - level) + float32(level)


@vector_kernel
def _exponents(nearness: Singles, extinction: float32, exponents: Singles) -> None:
    for i in range(len(nearness)):
        optical_depth = extinction / nearness[i] if nearness[i] > 0 else float32(_OPAQUE)
        exponents[i] = -min(optical_depth, float32(_OPAQUE))
