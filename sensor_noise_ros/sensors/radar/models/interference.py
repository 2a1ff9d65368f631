"""Bursts in which another radar's chirps cross this one's."""

from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.radar.settings import Interference


def interferer(interference: Interference, elapsed_ns: int, lasting: Rng) -> float | None:
    """Return where in the field an interferer is, from −0.5 to 0.5; None if there is none.

    Time is cut into spans of one burst's length, each with a fate of its own, so that a scan's
    does not depend on the scans before it.
    """
    spans = elapsed_ns * 1e-9 / interference.duration + lasting.uniforms("interference", 1)[0]
    fate, place = lasting.at(int(spans // 1)).uniforms("interference", 2)
    return place - 0.5 if fate < interference.share else None
