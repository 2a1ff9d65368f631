"""Run each of the lidar's kernels on a few points, which compiles it or loads it from the cache."""

import numpy as np

from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.params.configuration import Configuration
from ..settings import LidarSettings
from . import angle_noise, link_budget, range_noise, sweep
from .echoes import Echoes
from .false_returns import edge_rays
from .intensity_noise import noisy_intensities
from .motion_distortion import distort
from .neighbours import Neighbours
from .ordering import sorting_order
from .point_draws import chosen_points
from .rays import Rays
from .rebinning import rebinned
from .rings import RingFinder

_XYZ, _RANGES = np.ones((3, 4), np.float32), np.ones(4, np.float32)
_KNOTS = np.array([np.eye(4)] * 2)


def _settings() -> LidarSettings:
    return Configuration[LidarSettings]("lidar", "lidar", {"scan.partial": True}).settings


def motion() -> None:
    """Time and move a cloud's points."""
    times = sweep.sweep_times(_XYZ, _RANGES, _settings().scan)[0]
    distort(_XYZ.copy(), _RANGES, times, _KNOTS, 0.1)


def angles() -> None:
    """Scatter their directions."""
    angle_noise.scatter_directions(_XYZ.copy(), _RANGES, 1.0, Rng())


def rebinning() -> None:
    """Bin a scan anew."""
    rebinned(_RANGES, 0.0, 0.1, _KNOTS, 0.0)


def detection() -> None:
    """Find rings, neighbours and signals, and the echoes that any effect by signal draws."""
    RingFinder().rings(polar.elevations_of(_XYZ), _RANGES)
    neighbours = Neighbours(_XYZ, _RANGES, _RANGES, np.zeros(4, np.uint16))
    neighbours.cosines()
    edge_rays(neighbours)
    link_budget.link_budget(Rays(_RANGES, _RANGES), _settings().signal, 0.1)
    chosen_points(Rng(), "", 4, 0.5)
    polar.slide(_XYZ.copy(), _RANGES, range_noise.weak_ranges(_RANGES, _RANGES, 0.1, Rng()))


def losses() -> None:
    """Lose points."""
    Echoes(_RANGES, None, np.zeros(4, bool), "first").silence(chosen_points(Rng(), "", 4, 0.5))


def noise() -> None:
    """Add noise to intensities and ranges."""
    noisy_intensities(_RANGES, _RANGES, 0.1, Rng())
    polar.slide(_XYZ.copy(), _RANGES, range_noise.noisy_ranges(_RANGES, _settings().noise, Rng()))


def layouts() -> None:
    """Sort points by time."""
    sorting_order(np.array([1, 0], np.uint32))
