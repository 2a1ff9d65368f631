"""Least squares: how errors of the ranges become an error of the position."""

import math
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.maths.arrays import Floats


class Dop(NamedTuple):
    """Dilution of precision: geometric, of the position, horizontal and vertical."""

    gdop: float
    pdop: float
    hdop: float
    vdop: float


def dilution(directions: Floats) -> Dop:
    """Return the roots of sums along the diagonal of (HᵀH)⁻¹; infinite without a solution."""
    design = _design(directions)
    strengths, axes = np.linalg.eigh(design.T @ design)
    if strengths[0] < 1e-12:
        return Dop(math.inf, math.inf, math.inf, math.inf)
    east, north, up, clock = (axes**2 @ (1 / strengths)).tolist()
    sums = (east + north + up + clock, east + north + up, east + north, up)
    return Dop(*map(math.sqrt, sums))


def slant(directions: Floats) -> Floats:
    """Return how much noisier each range is than one at the zenith: 1 / √sin(elevation)."""
    return directions[:, 2] ** -0.5


def position_from_ranges(directions: Floats) -> Floats:
    """Return the position's rows of (HᵀWH)⁻¹HᵀW, for a receiver that weights by elevation."""
    design = _design(directions)
    weighted = design.T / slant(directions) ** 2
    return np.asarray(np.linalg.solve(weighted @ design, weighted)[:3], dtype=float)


def _design(directions: Floats) -> Floats:
    """Return H: a range shrinks with a step towards its satellite, and grows with the clock."""
    design = np.ones((len(directions), 4))
    design[:, :3] = -directions
    return design
