"""Targets that go undetected, each on its own."""

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.radar.models.detections import Detections


def survivors(detections: Detections, loss: Floats | float, rng: Rng, effect: str) -> Array:
    """Tell which detections are not missed, given the chance that each is."""
    return detections.drawn(rng, effect, np.random.Generator.random) >= loss
