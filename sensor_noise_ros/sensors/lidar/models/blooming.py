"""A bright reflector seems larger than it is, as the fringes of nearby beams still hit it."""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.sensors.lidar.models.echoes import Echoes, Label
from sensor_noise_ros.sensors.lidar.models.neighbours import Neighbours
from sensor_noise_ros.sensors.lidar.settings import Beam

# The fringe's echo has this share of the reflector's intensity.
_FRINGE = 0.1


def add_blooming(echoes: Echoes, neighbours: Neighbours, is_bright: Array, beam: Beam) -> None:
    """Give the rays that pass close by a bright surface an echo at its range."""
    count = len(is_bright)
    rays, sources = _halo(neighbours, is_bright & ~echoes.lost[:count], beam.bloom_deg)
    steps = neighbours.ranges[sources] - neighbours.ranges[rays]
    rays, sources = rays[steps < -beam.separation], sources[steps < -beam.separation]
    intensities = 0.0 if echoes.intensities is None else _FRINGE * echoes.intensities[sources]
    echoes.offer(rays, echoes.ranges[sources], intensities, Label.BLOOM)


def _halo(neighbours: Neighbours, is_bright: Array, reach_deg: float) -> tuple[Array, Array]:
    """Return the rays within an angle of a bright one, and that one, by spreading over the grid."""
    longest_chord = 2 * math.sin(math.radians(reach_deg) / 2)
    sources = np.where(is_bright, np.arange(len(is_bright)), -1)
    front = np.flatnonzero(is_bright & (neighbours.ranges > 0))
    while len(front):
        reached = []
        for links in (neighbours.before, neighbours.after, *neighbours.across):
            spreading = front[sources[links[front]] < 0]
            rays, origins = links[spreading], sources[spreading]
            one, other = (neighbours.xyz[:, k] / neighbours.ranges[k] for k in (rays, origins))
            is_close = np.linalg.norm(one - other, axis=0) <= longest_chord
            sources[rays[is_close]] = origins[is_close]
            reached.append(rays[is_close])
        front = np.concatenate(reached)
    rays = np.flatnonzero((sources >= 0) & ~is_bright)
    return rays, sources[rays]
