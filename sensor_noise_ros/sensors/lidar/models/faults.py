"""Rays that a fault silences, and echoes that another lidar causes."""

import math

import numpy as np

from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from ..settings import Faults, Scan
from .echoes import Echoes, Label
from .point_draws import chosen_points

_DIRT_SECTORS = 72
_INTERFERENCE_WIDTH_DEG = 30
# Across that width, the other lidar's pulse slides through the whole range gate this many times.
_BEATS = 3
_NEAREST_INTERFERENCE = 1.0
_INTERFERENCE_REFLECTIVITY = 0.05


def blocked_rays(azimuths: Array, faults: Faults, lasting: Rng) -> Array:
    """Tell which rays leave through the blocked sector, or through dirt."""
    blocked = polar.within_sector(azimuths, faults.blocked_azimuth_deg, faults.blocked_width_deg)
    if faults.dirt:
        ranks = lasting.generator("dirt").permutation(_DIRT_SECTORS)
        blocked |= _by_sector(ranks < round(faults.dirt * _DIRT_SECTORS), azimuths, 0)
    return blocked


def rays_of_lost_packets(azimuths: Array, faults: Faults, scan: Scan, rng: Rng) -> Array:
    """Tell which rays were in a lost packet."""
    is_lost = rng.generator("packets").random(faults.packets) < faults.packet_loss
    return _by_sector(is_lost, azimuths, scan.start_angle_deg)


def rays_of_dead_rings(rings: Array, faults: Faults, lasting: Rng) -> Array:
    """Tell which rays belong to a ring that was named, or drawn, as dead."""
    count = int(rings.max(initial=0)) + 1
    is_dead = lasting.generator("rings").random(count) < faults.ring_loss
    is_dead[[ring for ring in faults.dead_ring_numbers if ring < count]] = True
    return is_dead[rings]


def add_interference(
    echoes: Echoes,
    azimuths: Array,
    is_fired: Array,
    faults: Faults,
    reach: float,
    full_scale: float,
    rng: Rng,
) -> None:
    """Offer another lidar's pulses. The two firing rates beat, so the false points form spirals."""
    caught = chosen_points(rng, "interference", len(azimuths), faults.interference) & is_fired
    caught &= polar.within_sector(
        azimuths, faults.interference_azimuth_deg, _INTERFERENCE_WIDTH_DEG
    )
    rays = np.flatnonzero(caught)
    (phase,) = rng.uniforms("interference phase", 1)
    delays = (phase + np.degrees(azimuths[rays]) * (_BEATS / _INTERFERENCE_WIDTH_DEG)) % 1
    ranges = _NEAREST_INTERFERENCE + delays * (reach - _NEAREST_INTERFERENCE)
    echoes.offer(rays, ranges, _INTERFERENCE_REFLECTIVITY * full_scale, Label.INTERFERENCE)


def _by_sector(values: Array, azimuths: Array, first_deg: float) -> Array:
    places = (azimuths - math.radians(first_deg)) * (len(values) / math.tau)
    return values.take(np.floor(places).astype(np.intp), mode="wrap")
