"""YUV 4:2:2 as 16-bit RGB and back, in the video range of ITU-R BT.601 that cv_bridge assumes."""

import numpy as np
from numpy import float32, int32

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.simd.arithmetic import clamp
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel

_LUMA = np.array([0.299, 0.587, 0.114])
_BLUE, _RED = np.eye(3)[2] - _LUMA, np.eye(3)[0] - _LUMA
_YUV_FROM_RGB = np.array([219 * _LUMA, 112 * _BLUE / _BLUE[2], 112 * _RED / _RED[0]]) / 0xFFFF
_BLACK = np.array([16.0, 128.0, 128.0])
# Each row weighs three values, and adds an offset that also rounds.
_HALF = [0, 0, 0, 0.5]
_TO_YUV = (np.c_[_YUV_FROM_RGB, _BLACK] + _HALF).astype(float32)
_TO_RGB = (np.linalg.solve(_YUV_FROM_RGB, np.c_[np.eye(3), -_BLACK]) + _HALF).astype(float32)


def to_rgb(packed: Array, order: str) -> Array:
    """Return (H, W, 3) uint16 for (H, W, 2) bytes in `uyvy` or `yuyv` order."""
    rgb = np.empty((*packed.shape[:2], 3), np.uint16)
    _to_rgb(packed.flatten(), order == "yuyv", rgb.ravel())
    return rgb


def from_rgb(rgb: Array, order: str) -> Array:
    """Undo `to_rgb`. Two pixels share the mean of their chroma."""
    packed = np.empty((*rgb.shape[:2], 2), np.uint8)
    _from_rgb(rgb.ravel(), order == "yuyv", packed.ravel())
    return packed


@vector_kernel
def _to_rgb(packed: Array, luma_first: bool, rgb: Array) -> None:
    for pair in range(len(packed) // 4):
        a, b = float32(packed[4 * pair]), float32(packed[4 * pair + 1])
        c, d = float32(packed[4 * pair + 2]), float32(packed[4 * pair + 3])
        left, u, right, v = (a, b, c, d) if luma_first else (b, a, d, c)
        for colour in range(3):
            rgb[6 * pair + colour] = _weigh(_TO_RGB, colour, (left, u, v), 0xFFFF)
            rgb[6 * pair + 3 + colour] = _weigh(_TO_RGB, colour, (right, u, v), 0xFFFF)


@vector_kernel
def _from_rgb(rgb: Array, luma_first: bool, packed: Array) -> None:
    for pair in range(len(packed) // 4):
        at, half = 6 * pair, float32(0.5)
        left = float32(rgb[at]), float32(rgb[at + 1]), float32(rgb[at + 2])
        right = float32(rgb[at + 3]), float32(rgb[at + 4]), float32(rgb[at + 5])
        mean = half * (left[0] + right[0]), half * (left[1] + right[1]), half * (left[2] + right[2])
        a, c = _weigh(_TO_YUV, 0, left, 0xFF), _weigh(_TO_YUV, 0, right, 0xFF)
        u, v = _weigh(_TO_YUV, 1, mean, 0xFF), _weigh(_TO_YUV, 2, mean, 0xFF)
        packed[4 * pair], packed[4 * pair + 1] = (a, u) if luma_first else (u, a)
        packed[4 * pair + 2], packed[4 * pair + 3] = (c, v) if luma_first else (v, c)


@inline_kernel
def _weigh(matrix: Array, row: int, values: tuple[float32, float32, float32], most: int) -> int32:
    total = matrix[row, 3]
    for column in range(3):
        total += matrix[row, column] * values[column]
    return int32(clamp(total, float32(most)))
