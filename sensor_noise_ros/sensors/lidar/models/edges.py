"""A beam that straddles a depth edge: a mixed pixel, or two echoes."""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.lidar.models.echoes import Echoes, Label
from sensor_noise_ros.sensors.lidar.models.link_budget import Budget
from sensor_noise_ros.sensors.lidar.models.neighbours import Neighbours
from sensor_noise_ros.sensors.lidar.settings import Beam

# An edge is a step in range of this many metres more than a few times the smaller step beside it.
# Along a grazed wall the steps are large too, but alike.
_LEAST_STEP, _STEP_RATIO = 0.1, 3


def edge_rays(neighbours: Neighbours) -> Array:
    """Return the rays that have a depth edge between them and the ray after."""
    steps = np.abs(neighbours.ranges[neighbours.after] - neighbours.ranges)
    rays = np.flatnonzero(steps > _LEAST_STEP)
    before, after = neighbours.before[rays], neighbours.after[rays]
    beside = np.minimum(
        np.where(before == rays, np.inf, steps[before]),
        np.where(neighbours.after[after] == after, np.inf, steps[after]),
    )
    return rays[steps[rays] > _LEAST_STEP + _STEP_RATIO * beside]


def add_edges(echoes: Echoes, neighbours: Neighbours, budget: Budget, beam: Beam, rng: Rng) -> None:
    """Share each beam between the two sides of an edge, which lies anywhere between two rays."""
    firsts = edge_rays(neighbours)
    seconds, places = neighbours.after[firsts], rng.generator("edges").random(len(firsts))
    widths = neighbours.spacing / math.radians(beam.divergence_deg)
    intensities = None if budget.intensities is None else budget.intensities.copy()
    for near_side, far_side, gaps in ((firsts, seconds, places), (seconds, firsts, 1 - places)):
        shares = 0.5 - gaps * widths
        straddles = shares > 0
        rays, others, shares = near_side[straddles], far_side[straddles], shares[straddles]
        own, other = (1 - shares) * budget.signals[rays], shares * budget.signals[others]
        steps = neighbours.ranges[others] - neighbours.ranges[rays]

        merges = np.abs(steps) < beam.separation
        echoes.ranges[rays[merges]] += (steps * other / (own + other + 1e-30))[merges]
        echoes.labels[rays[merges]] = Label.MIXED

        apart = ~merges & (other >= 1)
        ranges = np.maximum(echoes.ranges[rays] + steps, 1e-3)[apart]
        partial = 0.0 if intensities is None else (shares * intensities[others])[apart]
        echoes.offer(rays[apart], ranges, partial, Label.EDGE, (other > own)[apart])
