"""Pulsed lamps, which a short exposure catches more or less of."""

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.sensors.camera.optics_settings import Flicker


def lamp_factors(flicker: Flicker, middles: Floats, exposure_time: float) -> Floats:
    """Return a lamp's light, over its mean, in the exposures round some times since time zero."""
    half = max(exposure_time * flicker.frequency, 1e-6) / 2
    cycles = middles * flicker.frequency % 1
    lit = _time_lit(cycles + half, flicker.duty) - _time_lit(cycles - half, flicker.duty)
    return 1 + flicker.share * (lit / (2 * half * flicker.duty) - 1)


def _time_lit(cycles: Floats, duty: float) -> Floats:
    """Return for how many cycles the lamp has been lit. It comes on at each whole one."""
    return np.floor(cycles) * duty + np.minimum(cycles % 1, duty)
