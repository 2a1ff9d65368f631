"""The strength of signals, as carrier-to-noise density in dB-Hz, and what jamming does to it.

The figures are assumed, as usual for a patch antenna and a mass-market receiver.
"""

import math

from sensor_noise_ros.maths.arrays import Floats

USUAL = 45.0
WEAKEST_TRACKED = 25.0
_AT_HORIZON, _GAIN_AT_ZENITH, _LOSS_PER_REFLECTION = 38.0, 10.0, 6.0
_USUAL_THERMAL_STDDEV = 0.3


def strengths(directions: Floats, reflections: Floats) -> Floats:
    """Return each signal's strength without jamming."""
    return _AT_HORIZON + _GAIN_AT_ZENITH * directions[:, 2] - _LOSS_PER_REFLECTION * reflections


def jamming_stddev(loss_db: float) -> float:
    """Return the noise that jamming adds to a usual range, whose variance goes as N₀/C."""
    return _USUAL_THERMAL_STDDEV * math.sqrt(10 ** (loss_db / 10) - 1)
