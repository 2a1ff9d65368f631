"""Scatter of the intensity, in proportion to it, so that its unit does not matter."""

from numpy import float32

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.simd.kernel import vector_kernel
from .point_draws import point_normals


def noisy_intensities(intensities: Array, ranges: Array, share: float, rng: Rng) -> Array:
    """Return the intensities with Gaussian noise, which never changes their sign."""
    values = point_normals(rng, "intensity", len(ranges))
    _multiply(intensities, ranges, float32(share), values)
    return values


@vector_kernel
def _multiply(intensities: Array, ranges: Array, share: float32, normals: Array) -> None:
    for i in range(len(ranges)):
        noisy = intensities[i] * max(float32(1) + share * normals[i], float32(0))
        normals[i] = noisy if ranges[i] > 0 else intensities[i]
