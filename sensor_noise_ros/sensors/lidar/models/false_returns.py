"""Returns that a thin ray in clear air would not give: backscatter, blooming and mixed pixels.

Backscatter comes from the particles near the sensor. Rain, snow and the intensity are a VLP-16's,
as measured by Linnhoff et al. (Sensors 22:5266) and held in OpenMSL's lidar model. Fog and dust are
assumed.

A bright reflector blooms, as the fringes of nearby beams still hit it. A beam that straddles a
depth edge gives a mixed pixel, or two echoes.
"""

import math

import numpy as np
from numpy import float32

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.maths.work_arrays import work_array
from sensor_noise_ros.params.common import Environment
from sensor_noise_ros.sensors.common.weather import haze_extinction
from sensor_noise_ros.simd.kernel import kernel
from ..settings import Beam
from .echoes import Echoes, Label
from .link_budget import Budget
from .neighbours import Neighbours
from .ordering import counted
from .point_draws import chosen_points, point_normals

# False returns a ray, for each mm/h.
_RAIN_RATE, _SNOW_RATE = 1.69e-4, 1.569e-2
# A false return is as likely as being scattered within this many metres.
_FOG_DEPTH, _DUST_DEPTH = 0.5, 1.0
# Mean and standard deviation of the logarithm of the range in metres.
_LOG_RANGE, _LOG_RANGE_STDDEV = 1.362, 0.784
_BACKSCATTER_REFLECTIVITY = 0.69 / 255

# The fringe's echo has this share of the reflector's intensity.
_FRINGE = 0.1

# An edge is a step in range of this many metres more than a few times the smaller step beside it.
# Along a grazed wall the steps are large too, but alike.
_LEAST_STEP, _STEP_RATIO = float32(0.1), float32(3)


def add_backscatter(
    echoes: Echoes,
    free_paths: Array,
    full_scale: float,
    environment: Environment,
    factor: float,
    rng: Rng,
) -> None:
    """Offer the echoes of each kind of weather, where they lie within a ray's free path."""
    chances = {
        Label.FOG: -math.expm1(-haze_extinction(environment.visibility) * _FOG_DEPTH),
        Label.DUST: -math.expm1(-haze_extinction(environment.dust_visibility) * _DUST_DEPTH),
        Label.RAIN: _RAIN_RATE * environment.rain,
        Label.SNOW: _SNOW_RATE * environment.snow,
    }
    for label, chance in chances.items():
        if chance * factor:
            (rays,) = chosen_points(rng, label.name, len(free_paths), chance * factor).nonzero()
            normals = point_normals(rng, f"{label.name} range", len(rays))
            ranges = np.exp(_LOG_RANGE + _LOG_RANGE_STDDEV * normals)
            in_front = ranges < free_paths[rays]
            echoes.offer(
                rays[in_front], ranges[in_front], _BACKSCATTER_REFLECTIVITY * full_scale, label
            )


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
    sources = counted(len(is_bright))
    np.putmask(sources, ~is_bright, -1)
    front = np.flatnonzero(is_bright & (neighbours.ranges > 0))
    while len(front):
        reached = []
        for links in (neighbours.before, neighbours.after, *neighbours.across):
            spreading = front[sources[links[front]] < 0]
            rays, origins = links[spreading], sources[spreading]
            one, other = (neighbours.xyz.take(k, 1) / neighbours.ranges[k] for k in (rays, origins))
            is_close = np.linalg.norm(one - other, axis=0) <= longest_chord
            sources[rays[is_close]] = origins[is_close]
            reached.append(rays[is_close])
        front = np.concatenate(reached)
    rays = np.flatnonzero((sources >= 0) & ~is_bright)
    return rays, sources[rays]


def edge_rays(neighbours: Neighbours) -> Array:
    """Return the rays that have a depth edge between them and the ray after."""
    is_edge = work_array(neighbours.ranges.shape, bool)
    _find_edges(neighbours.ranges, neighbours.before, neighbours.after, is_edge)
    return np.flatnonzero(is_edge)


@kernel
def _find_edges(ranges: Array, before: Array, after: Array, is_edge: Array) -> None:
    for ray in range(len(ranges)):
        previous, next_ray, beside = before[ray], after[ray], float32(np.inf)
        if previous != ray:
            beside = abs(ranges[ray] - ranges[previous])
        if after[next_ray] != next_ray:
            beside = min(beside, abs(ranges[after[next_ray]] - ranges[next_ray]))
        is_edge[ray] = abs(ranges[next_ray] - ranges[ray]) > _LEAST_STEP + _STEP_RATIO * beside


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
