"""The shaking of an IMU's mount, which a simulator's rigid body lacks."""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.imu.settings import Vibration

_TONES = 16


class Shaking:
    """Tones spread over a band, with phases of their own on each of three axes."""

    def __init__(self, rms: list[float], band: Vibration, rng: Rng) -> None:
        count = _TONES if band.bandwidth else 1
        places = (np.arange(count) + rng.uniforms("frequencies", count)) / count
        lowest = max(band.frequency - band.bandwidth / 2, 0.0)
        self._frequencies = lowest + (band.frequency + band.bandwidth / 2 - lowest) * places
        self._phases = np.reshape(rng.uniforms("phases", 3 * count), (3, count))
        self._amplitudes = np.array(rms)[:, None] * math.sqrt(2 / count)

    def sampled(self, interval: float) -> Floats:
        """Return the tones' amplitudes in samples that each average over an interval."""
        return self._amplitudes * np.sinc(self._frequencies * interval)

    def at(self, elapsed_ns: int, amplitudes: Floats) -> list[float]:
        """Return the shaking along each axis at a time since time zero."""
        turns = self._frequencies * (elapsed_ns * 1e-9) + self._phases
        return (amplitudes * np.sin(math.tau * turns)).sum(axis=1).tolist()
