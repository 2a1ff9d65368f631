"""All that is known of a sweep's rays, in a cloud and a LaserScan alike."""

from dataclasses import dataclass

from sensor_noise_ros.maths.arrays import Array
from .neighbours import Neighbours


@dataclass
class Rays:
    """One value for each ray. What is not known, or is needed by no effect that is on, is None.

    Attributes:
        ranges: The true ranges; zero for no data.
        intensities: The input's intensities.
        full_scale: The intensity that stands for a reflectivity of 1.
        reflectivities: What the intensities tell of the surfaces, as a share of white.
        cosines: The cosine of the incidence, unless the intensities already hold it.
        azimuths: The angles at which the rays left.
        rings: Their rings.
        neighbours: Their grid.
        is_open: Whether a ray with no data is known to have met nothing.
    """

    ranges: Array
    intensities: Array | None
    full_scale: float = 1.0
    reflectivities: Array | None = None
    cosines: Array | None = None
    azimuths: Array | None = None
    rings: Array | None = None
    neighbours: Neighbours | None = None
    is_open: Array | None = None
