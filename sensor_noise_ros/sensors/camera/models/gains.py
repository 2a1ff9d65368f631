"""The two kernels that weigh whole pixels: by a map of the image, and by how lamp-like they are."""

from typing import Any

import numpy as np
from numpy import float32
from numpy.typing import ArrayLike

from sensor_noise_ros.maths.arrays import Array, Singles
from sensor_noise_ros.simd.arithmetic import clamp
from sensor_noise_ros.simd.kernel import in_bands, inline_kernel, vector_kernel
from .thumbnail import enlarged

# A pixel starts to count as a lamp at this share of the threshold. From lower down, sunlit
# road paint would count, and its grain would sparkle.
_LAMP_ONSET = 0.95


def veil(light: Singles, transmission: Array, colour: ArrayLike) -> None:
    """Let a share of the light through, and replace the rest by a colour. The map may be small."""
    height, width, channels = light.shape
    colours = np.zeros(channels, float32) + np.asarray(colour, float32)
    shares = enlarged(transmission, (width, height))

    def work(first: int, end: int) -> None:
        _veil(light[first:end].reshape(-1), shares[first:end].reshape(-1), colours)

    in_bands(work, height, width * channels)


def scale_lamps(light: Singles, threshold: float, row_factors: ArrayLike) -> None:
    """Multiply, by its row's factor, each pixel whose brightest colour reaches a threshold."""
    height, width, channels = light.shape
    rows, factors = light.reshape(height, -1), np.zeros(height, float32)
    factors[:] = row_factors
    onset = float32(_LAMP_ONSET * threshold - 1e-9)
    slope = float32(1 / max((1 - _LAMP_ONSET) * threshold, 1e-9))

    def work(first: int, end: int) -> None:
        _scale_lamps(rows[first:end], channels, onset, slope, factors[first:end])

    in_bands(work, height, width * channels)


@vector_kernel
def _veil(light: Singles, transmission: Singles, colour: Singles) -> None:
    # Loops vectorise only if the number of channels is a constant.
    if len(colour) == 3:
        _veil_pixels(light, transmission, (colour[0], colour[1], colour[2]))
    else:
        _veil_pixels(light, transmission, colour)


@inline_kernel
def _veil_pixels(light: Singles, transmission: Singles, colour: Any) -> None:
    for pixel in range(len(transmission)):
        share, at = transmission[pixel], pixel * len(colour)
        for c in range(len(colour)):
            # No sum of two products: see `vector_kernel`.
            light[at + c] = light[at + c] * share + (colour[c] - colour[c] * share)


@vector_kernel
def _scale_lamps(
    rows: Singles, channels: int, onset: float32, slope: float32, factors: Singles
) -> None:
    for y in range(len(rows)):
        if channels == 3:
            _scale_row(rows[y], 3, onset, slope, factors[y])
        else:
            _scale_row(rows[y], channels, onset, slope, factors[y])


@inline_kernel
def _scale_row(
    row: Singles, channels: int, onset: float32, slope: float32, factor: float32
) -> None:
    for x in range(len(row) // channels):
        at, brightest = x * channels, float32(0)
        for c in range(channels):
            brightest = row[at + c] if row[at + c] > brightest else brightest
        share = clamp((brightest - onset) * slope, float32(1))
        for c in range(channels):
            row[at + c] *= float32(1) - share + share * factor
