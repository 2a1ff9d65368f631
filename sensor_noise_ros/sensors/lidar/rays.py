"""Works out what the effects that are on need to know of the rays, and reports what it cannot."""

from collections.abc import Callable

import numpy as np

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.models import polar
from sensor_noise_ros.models.arrays import Array
from sensor_noise_ros.models.lidar.intensity_scale import IntensityScale
from sensor_noise_ros.models.lidar.measurement import needs_link_budget
from sensor_noise_ros.models.lidar.neighbours import Neighbours
from sensor_noise_ros.models.lidar.rays import Rays
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.settings.lidar import NO_REFLECTIVITY, LidarSettings

_NO_RINGS = "the cloud has no ring field, and its points lie on no rings; set 'rings.count'"
_BY_AZIMUTH = {
    f"faults.{name}" for name in ("blocked_width_deg", "dirt", "packet_loss", "interference")
}
_BY_NEIGHBOURS = {
    "beam.divergence_deg": "mixed pixels",
    "beam.bloom_deg": "blooming",
    "signal.incidence": "incidence",
}
_ON_INTENSITY = {"noise.intensity_stddev": "intensity noise", "signal.falloff": "intensity falloff"}


def read_intensities(
    rays: Rays, is_integer: bool, scale: IntensityScale, moment: Moment[LidarSettings]
) -> None:
    """Fill in what the intensities tell of the surfaces, or make them up for a layout."""
    settings, errors = moment.settings, moment.configuration.errors
    signal, has_layout = settings.signal, settings.layout != "input"
    if (values := rays.intensities) is None:
        if signal.intensity != "unrelated":
            raise MissingCompanionError(
                f"'signal.intensity' is {signal.intensity!r}, but the input has no intensity."
            )
        if has_layout:
            rays.intensities = np.full_like(rays.ranges, signal.reflectivity)
        for key in () if has_layout else sorted(errors & _ON_INTENSITY.keys()):
            moment.cannot(_ON_INTENSITY[key], "the input has no intensity", key)
    elif has_layout or needs_link_budget(settings):
        rays.full_scale = signal.full_scale or scale.of(values, rays.ranges, is_integer)
        if signal.intensity != "unrelated":
            spread = rays.ranges**2 if signal.intensity == "power" else 1
            with np.errstate(over="ignore", invalid="ignore"):
                told = values * spread / rays.full_scale
            # A surface that gave a return is not black. Gazebo's zero means that nothing is set.
            is_known = (told > 0) & (told < np.inf)
            rays.reflectivities = np.where(is_known, told, np.float32(signal.reflectivity))
    if settings.beam.bloom_deg and rays.reflectivities is None:
        moment.cannot("blooming", NO_REFLECTIVITY, "beam.bloom_deg")


def needs_geometry(moment: Moment[LidarSettings]) -> bool:
    """Tell whether an effect that is on needs the rays' directions."""
    keys = {*_BY_AZIMUTH, *_BY_NEIGHBOURS, "faults.ring_loss"}
    return bool(moment.configuration.errors & keys or moment.settings.faults.dead_ring_numbers)


def read_geometry(
    rays: Rays,
    xyz: Array,
    find_rings: Callable[[], Array | None],
    cosines: Callable[[], Array] | None,
    moment: Moment[LidarSettings],
) -> None:
    """Fill in the azimuths, rings, neighbours and incidence. `cosines` reads the input's own."""
    settings, errors = moment.settings, moment.configuration.errors
    by_neighbours = set(errors & _BY_NEIGHBOURS.keys())
    if settings.signal.intensity in ("apparent", "power"):
        by_neighbours.discard("signal.incidence")
    elif settings.signal.incidence and cosines:
        by_neighbours.discard("signal.incidence")
        rays.cosines = np.fmin(np.abs(cosines()), 1)
    if by_neighbours or not errors.isdisjoint(_BY_AZIMUTH):
        rays.azimuths = polar.azimuths_of(xyz)

    needs_rings = settings.layout != "input" or settings.faults.dead_ring_numbers
    if not (needs_rings or by_neighbours or settings.faults.ring_loss):
        return
    rays.rings = find_rings()
    if rays.rings is None:
        if needs_rings:
            key = "faults.dead_rings" if settings.faults.dead_ring_numbers else "layout"
            raise MissingCompanionError(f"Cannot apply '{key}': {_NO_RINGS}.")
        effects = {key: _BY_NEIGHBOURS[key] for key in sorted(by_neighbours)}
        effects |= {"faults.ring_loss": "dead rings"} if settings.faults.ring_loss else {}
        for key, effect in effects.items():
            moment.cannot(effect, _NO_RINGS, key)
    elif by_neighbours and rays.azimuths is not None:
        # The points are about to move, and the grid must not.
        rays.neighbours = Neighbours(xyz.copy(), rays.ranges, rays.azimuths, rays.rings)
        if "signal.incidence" in by_neighbours:
            rays.cosines = rays.neighbours.cosines()
