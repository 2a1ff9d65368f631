"""The radar equation, Swerling's fluctuating targets, and a square-law detector."""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.radar.models.detections import Detections
from sensor_noise_ros.sensors.radar.settings import Signal

# The reach that weather and faults work against, where no reference range is set.
_NOMINAL_RANGE = 200.0
# An echo's power has a gamma distribution of this shape.
_SHAPES = {"swerling1": 1.0, "swerling3": 2.0}
_MOST_DECIBELS = 300.0


def threshold_of(signal: Signal) -> float:
    """Return the power, over the noise's mean, that noise alone exceeds at the false-alarm rate."""
    return -math.log(signal.false_alarm_probability)


def snr_of(rcs: Floats, distance: Floats, signal: Signal) -> Floats:
    """Return the mean signal-to-noise ratio in dB, which goes as RCS / R⁴."""
    # Swerling 1 is detected with the chance exp(−T / (1 + SNR)), which is a half at this SNR.
    reference = 10 * math.log10(threshold_of(signal) / math.log(2) - 1)
    reach = signal.reference_range or _NOMINAL_RANGE
    return reference + rcs - signal.reference_rcs - 40 * np.log10(distance / reach)


def power_ratio(decibels: Floats) -> Floats:
    """Return ratios that are finite and above zero."""
    return 10 ** (np.clip(decibels, -_MOST_DECIBELS, _MOST_DECIBELS) / 10)


def fluctuated(detections: Detections, signal: Signal, rng: Rng) -> Detections:
    """Give each echo this scan's power, whose mean is the power that it had."""
    if signal.fluctuation == "steady":
        return detections
    shape = _SHAPES[signal.fluctuation]
    power = detections.drawn(rng, "fluctuation", lambda rng, n: rng.gamma(shape, 1 / shape, n))
    return detections.weakened(-10 * np.log10(power))


def crosses_threshold(detections: Detections, snr: Floats, signal: Signal, rng: Rng) -> Array:
    """Tell which echoes are detected, once complex noise of unit power is added to each."""
    in_phase = np.sqrt(2 * snr) + detections.normals(rng, "in-phase noise")
    quadrature = detections.normals(rng, "quadrature noise")
    return in_phase**2 + quadrature**2 > 2 * threshold_of(signal)


def share_lost(clear_snr: Floats, snr: Floats, signal: Signal) -> Floats:
    """Return the share of Swerling 1 detections that a fall of the SNR takes."""
    return -np.expm1(threshold_of(signal) * (1 / (1 + clear_snr) - 1 / (1 + snr)))
