"""The converter from charge to numbers."""

import numpy as np
from numpy import float32

from sensor_noise_ros.maths.arrays import Singles
from sensor_noise_ros.simd.kernel import vector_kernel


def quantise(signal: Singles, bits: int) -> None:
    """Round a signal to the converter's levels, which span 0 to 1."""
    _quantise(signal.reshape(-1), float32(2**bits - 1))


@vector_kernel
def _quantise(signal: Singles, last: float32) -> None:
    for i in range(len(signal)):
        signal[i] = np.rint(np.minimum(np.maximum(signal[i], float32(0)), float32(1)) * last) / last


def subtract_black(signal: Singles, black_level: float) -> None:
    """Bring black back to zero, and leave white where it is."""
    signal -= np.float32(black_level)
    signal /= np.float32(1 - black_level)
