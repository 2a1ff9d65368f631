"""False detections, and the bursts of them in which another radar's chirps cross this one's.

They are a Poisson process, even in range and bearing.
"""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from ..settings import Clutter, Interference
from .detections import Detections, Label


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


def interferer(interference: Interference, elapsed_ns: int, lasting: Rng) -> float | None:
    """Return where in the field an interferer is, from −0.5 to 0.5; None if there is none.

    Time is cut into spans of one burst's length, each with a fate of its own, so that a scan's
    does not depend on the scans before it.
    """
    spans = elapsed_ns * 1e-9 / interference.duration + lasting.uniforms("interference", 1)[0]
    fate, place = lasting.at(int(spans // 1)).uniforms("interference", 2)
    return place - 0.5 if fate < interference.share else None
