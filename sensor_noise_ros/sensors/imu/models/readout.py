"""What happens to a reading on its way out: spikes, rounding and saturation."""

import math

from sensor_noise_ros.maths.rigid import Vector
from sensor_noise_ros.sensors.imu.settings import Triad


def spiked(reading: Vector, triad: Triad, interval: float, uniforms: Vector) -> Vector:
    """Return a reading that, by a Poisson process and two uniform draws, may hold an outlier."""
    if uniforms[0] >= -math.expm1(-triad.spike_rate * interval):
        return reading
    axis, upwards = divmod(int(6 * uniforms[1]), 2)
    values = list(reading)
    values[axis] += triad.spike_size if upwards else -triad.spike_size
    return values


def digitised(reading: Vector, triad: Triad) -> Vector:
    """Return a finite reading rounded to the resolution, and kept within the range."""
    if step := triad.resolution:
        reading = [value - math.remainder(value, step) for value in reading]
    limit = triad.range
    if limit and max(map(abs, reading)) > limit:
        reading = [min(max(value, -limit), limit) for value in reading]
    return reading
