"""What two rows of buildings do to the signals that reach the middle of a street."""

import math

import numpy as np
from pymap3d import geodetic2ecef

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.rng import Rng

_BUILDING_LENGTH = 40.0


def roofs(rng: Rng, latitude_deg: float, longitude_deg: float, mean_height: float) -> Floats:
    """Return the heights to the left and right, which belong to the place and not to the time."""
    # Earth-fixed cells have no seam at the poles or the date line.
    cell = (
        round(float(axis) / _BUILDING_LENGTH)
        for axis in geodetic2ecef(latitude_deg, longitude_deg, 0.0)
    )
    return mean_height * (0.5 + np.array(rng.at(*cell).uniforms("roofs", 2)))


def paths(
    directions: Floats, heading: float, width: float, heights: Floats
) -> tuple[Floats, Floats]:
    """Return each signal's number of reflections, infinite if it is hidden, and its extra path.

    Args:
        directions: Unit vectors to the satellites.
        heading: The street's direction, in radians anticlockwise from east.
        width: The distance between the walls.
        heights: Those of the left and right wall, above the antenna.
    """
    leftward = directions[:, 1] * math.cos(heading) - directions[:, 0] * math.sin(heading)
    across = np.abs(leftward)
    # Traced back from the antenna, a ray meets the walls at 1, 3 and 5 times `rise / across`.
    rise = directions[:, 2] * width / 2
    near, far = np.where(leftward > 0, heights[:, None], heights[::-1, None]) * across
    direct = rise >= near
    once = (rise < far) & (3 * rise >= near)
    twice = (3 * rise < far) & (5 * rise >= near)
    reflections = np.where(direct, 0, np.where(once, 1, np.where(twice, 2, np.inf)))
    # Each reflection moves the antenna's mirror image one width further from the satellite.
    return reflections, np.where(np.isinf(reflections), 0, reflections) * width * across
