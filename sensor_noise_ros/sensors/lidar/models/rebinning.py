"""A planar scan as a moved sensor sees it, on the same fixed beams.

Neighbouring returns of one surface are joined, and each beam takes the nearest join that it
crosses. A scan says nothing of what lies off its plane, so surfaces are taken to be upright.
"""

import math

import numpy as np

from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.simd.kernel import vector_kernel
from .motion_distortion import distort

# A beam with no data has a direction only. It is put so far away that it just turns.
_FAR = 1e7
# Neighbours are one surface if their ranges differ by less than this many beam widths ...
_STEEPEST = 2.0
# ... or if the step between them is within this share of the step beside it: a grazed wall.
_STRAIGHTNESS = 0.25
# A point's time follows from the beam on which it lands, and that from its time.
_ROUNDS = 4


def rebinned(
    ranges: Array, first_angle: float, increment: float, knots: Floats, duration: float
) -> tuple[Array, Array]:
    """Return each beam's range, and the input beam that it now sees: −1 if none saw that spot.

    Args:
        ranges: The ranges at the stamp; zero for no data, here and in the result.
        first_angle: The angle of the first beam.
        increment: The angle from one beam to the next.
        knots: The transforms from the input's frame to the sensor's, as for `distort`.
        duration: The seconds that the beams share, in their order.
    """
    count, turn = len(ranges), math.copysign(math.tau, increment)
    # With a copy a turn before and a turn after, a point can cross the seam either way.
    angles = (np.arange(count) * increment + np.array([[-turn], [0], [turn]])).ravel()
    depths = np.tile(np.where(ranges > 0, ranges, _FAR), 3).astype(np.float32)
    bearings = angles + first_angle
    still = np.array([np.cos(bearings), np.sin(bearings), 0 * angles], np.float32) * depths

    planar, places = _onto_plane(knots), angles / increment
    for _ in range(_ROUNDS if duration else 1):
        xyz, times = still.copy(), (np.clip(places / count, 0, 1) - 1) * duration
        distort(xyz, depths, times.astype(np.float32), planar, duration)
        places = (angles + polar.wrapped(polar.azimuths_of(xyz) - bearings)) / increment

    # Neighbours are one beam apart, except across the seam.
    spacings = np.diff(angles) / increment
    joined = _joins(depths, increment) & (spacings < 1.5)
    joined &= np.abs(np.diff(places) * increment) < math.pi / 2
    seen, sources = np.full(count, np.inf, np.float32), np.full(count, -1)
    _draw(places, polar.ranges_of(xyz), joined, spacings.clip(0, 1), abs(increment), seen, sources)
    sources[sources >= 0] %= count
    seen[(sources < 0) | (ranges[sources] == 0)] = 0
    return seen, sources


def _onto_plane(knots: Floats) -> Floats:
    """Follow each transform by a slide along the input's z axis, onto the new scan plane."""
    up = knots[:, :, 2:3]
    height = np.copysign(np.maximum(np.abs(up[:, 2:3]), 1e-9), up[:, 2:3])
    return knots - up / height * knots[:, 2:3]


def _joins(depths: Array, increment: float) -> Array:
    """Tell whether each point and the next lie on one surface."""
    nearer = np.minimum(depths[:-1], depths[1:])
    joined = np.abs(np.diff(depths)) <= _STEEPEST * abs(increment) * nearer
    # Along a straight wall, the reciprocal of the range changes evenly.
    steps = np.diff(1 / depths)
    straight = np.abs(np.diff(steps)) < _STRAIGHTNESS * np.abs(steps[1:])
    joined[1:] |= straight
    joined[:-1] |= straight
    has_data = depths < _FAR
    return joined & (has_data[1:] == has_data[:-1])


@vector_kernel
def _draw(
    places: Floats,
    depths: Array,
    joined: Array,
    spacings: Floats,
    width: float,
    seen: Array,
    sources: Array,
) -> None:
    """Give each beam the nearest surface. `places` are angles in beams, each `width` wide."""
    for pair in range(len(joined)):
        for point, other in ((pair, pair + 1), (pair + 1, pair)):
            gap = places[other] - places[point]
            is_joined = joined[pair] and abs(gap) > 1e-6
            # At an edge a point stands for its own beam's width, a little stretched at most.
            stretch = min(max(abs(gap), spacings[pair]), 1.1 * spacings[pair])
            reach = (gap if is_joined else (other - point) * stretch) / 2
            low = max(places[point] + min(reach, 0.0), 0.0)
            high = min(places[point] + max(reach, 0.0), len(seen) - 1.0)
            if depths[point] == 0 or not low <= high:
                continue
            for beam in range(math.ceil(low), math.floor(high) + 1):
                depth = depths[point]
                if is_joined:
                    done, whole = (beam - places[point]) * width, gap * width
                    depth = math.sin(whole) / (
                        math.sin(whole - done) / depth + math.sin(done) / depths[other]
                    )
                if depth < seen[beam]:
                    seen[beam], sources[beam] = depth, point
