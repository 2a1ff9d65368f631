"""What a lidar's effects need to know of the rays, and how that is worked out."""

from collections.abc import Callable

import numpy as np

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_copy
from sensor_noise_ros.params.effect import Need
from sensor_noise_ros.pipeline.context import Context
from .models.echoes import Echoes
from .models.link_budget import Budget
from .models.neighbours import Neighbours
from .models.rays import Rays
from .profile import IntensityScale
from .settings import NO_REFLECTIVITY, LidarSettings

_NO_RINGS = "the cloud has no ring field, and its points lie on no rings; set 'rings.count'"


class Measurement:
    """A cloud or scan on its way through the effects.

    Attributes:
        rays: What is true along each ray.
        budget: Their signals, once they are detected and if an effect needs them.
        echoes: What the lidar reports of them, from detection on.
    """

    context: Context[LidarSettings]
    rays: Rays
    budget: Budget
    echoes: Echoes


def _no_incidence(work: Measurement) -> str:
    is_held = work.context.settings.signal.intensity in ("apparent", "power")
    return "" if is_held or work.rays.cosines is not None else _NO_RINGS


_Need = Need[Measurement]
SIGNAL, AZIMUTHS = _Need("signal"), _Need("azimuths")
INCIDENCE = _Need("incidence", _no_incidence)
RINGS = _Need("rings", lambda work: _NO_RINGS * (work.rays.rings is None))
NEIGHBOURS = _Need("neighbours", lambda work: _NO_RINGS * (work.rays.neighbours is None))
REFLECTIVITY = _Need(
    "reflectivity", lambda work: NO_REFLECTIVITY * (work.rays.reflectivities is None)
)
INTENSITY = _Need(
    "intensity", lambda work: "the input has no intensity" * (work.rays.intensities is None)
)
GEOMETRY = frozenset(each.name for each in (AZIMUTHS, INCIDENCE, RINGS, NEIGHBOURS))


def read_intensities(
    rays: Rays, is_integer: bool, scale: IntensityScale, context: Context[LidarSettings]
) -> None:
    """Fill in what the intensities tell of the surfaces, or make them up for a layout."""
    signal, has_layout = context.settings.signal, context.settings.layout != "input"
    if (values := rays.intensities) is None:
        if signal.intensity != "unrelated":
            raise MissingCompanionError(
                f"'signal.intensity' is {signal.intensity!r}, but the input has no intensity."
            )
        if has_layout:
            rays.intensities = np.full_like(rays.ranges, signal.reflectivity)
    elif has_layout or SIGNAL.name in context.configuration.needs:
        rays.full_scale = signal.full_scale or scale.of(values, rays.ranges, is_integer)
        if signal.intensity != "unrelated":
            spread = rays.ranges**2 if signal.intensity == "power" else 1
            with np.errstate(over="ignore", invalid="ignore"):
                told = values * spread / rays.full_scale
            # A surface that gave a return is not black. Gazebo's zero means that nothing is set.
            is_known = (told > 0) & (told < np.inf)
            rays.reflectivities = np.where(is_known, told, np.float32(signal.reflectivity))


def read_geometry(
    rays: Rays,
    xyz: Array,
    find_rings: Callable[[], Array | None],
    cosines: Callable[[], Array] | None,
    context: Context[LidarSettings],
) -> None:
    """Fill in the azimuths, rings, neighbours and incidence. `cosines` reads the input's own."""
    settings, needs = context.settings, context.configuration.needs
    slants = INCIDENCE.name in needs and settings.signal.intensity not in ("apparent", "power")
    if slants and cosines:
        rays.cosines, slants = np.fmin(np.abs(cosines()), 1), False
    needs_grid = slants or NEIGHBOURS.name in needs
    if needs_grid or AZIMUTHS.name in needs:
        rays.azimuths = polar.azimuths_of(xyz)
    if needs_grid or RINGS.name in needs or settings.layout != "input":
        rays.rings = find_rings()
    if rays.rings is None and settings.layout != "input":
        raise MissingCompanionError(f"Cannot apply 'layout': {_NO_RINGS}.")
    if needs_grid and rays.rings is not None and rays.azimuths is not None:
        # The points are about to move, and the grid must not.
        rays.neighbours = Neighbours(
            work_copy(xyz, xyz.dtype), rays.ranges, rays.azimuths, rays.rings
        )
        rays.cosines = rays.neighbours.cosines() if slants else rays.cosines
