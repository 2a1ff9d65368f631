"""False detections: a Poisson process, even in range and bearing."""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.radar.models.detections import Detections, Label
from sensor_noise_ros.sensors.radar.settings import Clutter


def false_detections(
    clutter: Clutter, sources: Array, rng: Rng, label: Label, *, is_planar: bool
) -> Detections:
    """Return false detections of random velocity. Each copies one of `sources`, if any."""
    generator = rng.generator(label.name.lower())
    count = generator.poisson(clutter.rate)
    depth, left, up, away, pick = generator.random((5, count))
    vertical = 0.0 if is_planar else math.radians(clutter.vertical_fov_deg)
    return Detections.of(
        sources[(pick * len(sources)).astype(int)] if len(sources) else np.full(count, -1),
        clutter.min_range + depth * (clutter.max_range - clutter.min_range),
        (left - 0.5) * math.radians(clutter.horizontal_fov_deg),
        up * vertical - vertical / 2,
        (2 * away - 1) * clutter.max_speed,
        label=label,
    )
