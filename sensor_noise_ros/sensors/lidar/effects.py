"""What happens to a lidar's sweep, in order.

A cloud and a scan each have a stage of their own, which aims the rays. What happens along the rays
is the same for both. An array that no effect changes stays the rays' own.
"""

from typing import Any

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.effect import Effect, Need, without_odometry
from sensor_noise_ros.sensors.common.point_sensor import VIEWPOINT
from sensor_noise_ros.sensors.common.weather import WEATHER, optical_extinction
from .cloud import CloudMeasurement
from .models import faults, warm_up
from .models.echoes import Echoes
from .models.false_returns import add_backscatter, add_blooming, add_edges
from .models.intensity_noise import noisy_intensities
from .models.link_budget import link_budget, missed_returns
from .models.point_draws import chosen_points
from .models.range_noise import noisy_ranges, weak_ranges
from .rays import (
    AZIMUTHS,
    INCIDENCE,
    INTENSITY,
    NEIGHBOURS,
    REFLECTIVITY,
    RINGS,
    SIGNAL,
    Measurement,
)
from .scan import ScanMeasurement
from .settings import LidarSettings


def _detect(work: Measurement) -> None:
    """Find the surfaces' echoes, by their signals if any effect needs those."""
    rays, settings, rng = work.rays, work.context.settings, work.context.rng
    if SIGNAL.name not in work.context.configuration.needs:
        none_lost = np.zeros(len(rays.ranges), bool)
        work.echoes = Echoes(rays.ranges, rays.intensities, none_lost, settings.beam.returns)
        return
    work.budget = budget = link_budget(
        rays, settings.signal, optical_extinction(settings.environment)
    )
    lost, stddev = budget.is_hidden, settings.noise.weak_range_stddev
    if settings.signal.misses:
        lost |= missed_returns(budget.signals, settings.signal.misses, rng)
    ranges = weak_ranges(rays.ranges, budget.signals, stddev, rng) if stddev else rays.ranges.copy()
    work.echoes = Echoes(ranges, budget.intensities, lost, settings.beam.returns)


def _mix_edges(work: Measurement) -> None:
    assert work.rays.neighbours
    beam = work.context.settings.beam
    add_edges(work.echoes, work.rays.neighbours, work.budget, beam, work.context.rng)


def _bloom(work: Measurement) -> None:
    rays, beam = work.rays, work.context.settings.beam
    assert rays.neighbours
    assert rays.reflectivities is not None
    add_blooming(work.echoes, rays.neighbours, rays.reflectivities >= beam.bloom_reflectivity, beam)


def _scatter_back(work: Measurement) -> None:
    settings, full_scale = work.context.settings, work.rays.full_scale
    weather, factor = settings.environment, settings.signal.backscatter
    add_backscatter(work.echoes, _free_paths(work), full_scale, weather, factor, work.context.rng)


def _interfere(work: Measurement) -> None:
    settings, rays = work.context.settings, work.rays
    assert rays.azimuths is not None
    is_free, scales = _free_paths(work) > 0, (settings.signal.max_range, rays.full_scale)
    faults.add_interference(
        work.echoes, rays.azimuths, is_free, settings.faults, *scales, work.context.rng
    )


def _free_paths(work: Measurement) -> Array:
    rays = work.rays
    return rays.ranges if rays.is_open is None else np.where(rays.is_open, np.inf, rays.ranges)


def _drop_points(work: Measurement) -> None:
    share = work.context.settings.points.dropout
    work.echoes.silence(chosen_points(work.context.rng, "dropout", len(work.rays.ranges), share))


def _block(work: Measurement) -> None:
    context, azimuths = work.context, work.rays.azimuths
    assert azimuths is not None
    work.echoes.silence(faults.blocked_rays(azimuths, context.settings.faults, context.unit_rng))


def _lose_packets(work: Measurement) -> None:
    settings, azimuths = work.context.settings, work.rays.azimuths
    assert azimuths is not None
    work.echoes.silence(
        faults.rays_of_lost_packets(azimuths, settings.faults, settings.scan, work.context.rng)
    )


def _kill_rings(work: Measurement) -> None:
    context, rings = work.context, work.rays.rings
    assert rings is not None
    work.echoes.silence(faults.rays_of_dead_rings(rings, context.settings.faults, context.unit_rng))


def _add_intensity_noise(work: Measurement) -> None:
    echoes, share = work.echoes, work.context.settings.noise.intensity_stddev
    assert echoes.intensities is not None
    echoes.intensities = noisy_intensities(
        echoes.intensities, echoes.ranges, share, work.context.rng
    )


def _add_range_noise(work: Measurement) -> None:
    work.echoes.ranges = noisy_ranges(
        work.echoes.ranges, work.context.settings.noise, work.context.rng
    )


def _without_motion(configuration: Configuration[LidarSettings]) -> str:
    return without_odometry(configuration) if configuration.settings.scan.distort else ""


_MOVING = ("scan.period", "scan.distort*", "extrinsics.*")
_MOVING_NEEDS: tuple[Need[Any], ...] = (
    VIEWPOINT.of_part("moving the points", *_MOVING),
    Need[Measurement]("ego motion", unmet=_without_motion).of_part(
        "motion distortion", "scan.period"
    ),
)
_BY_SIGNAL = (
    *WEATHER,
    *("signal.incidence", "signal.falloff", "signal.misses", "noise.weak_range_stddev"),
)
_AIMING = ("noise.angle_stddev_deg",)

EFFECTS: tuple[Effect[Any], ...] = (
    Effect(
        "motion and mounting",
        CloudMeasurement.move,
        _MOVING,
        _MOVING_NEEDS,
        "cloud",
        always=True,
        warm_up=warm_up.motion,
    ),
    Effect(
        "angle noise",
        CloudMeasurement.scatter,
        _AIMING,
        (VIEWPOINT,),
        "cloud",
        warm_up=warm_up.angles,
    ),
    Effect(
        "a scan's motion and mounting",
        ScanMeasurement.move,
        _MOVING,
        (),
        "scan",
        always=True,
        warm_up=warm_up.rebinning,
    ),
    Effect("a scan's angle noise", ScanMeasurement.scatter, _AIMING, (), "scan"),
    Effect(
        "detection",
        _detect,
        _BY_SIGNAL,
        (
            VIEWPOINT.of_part("the link budget", *_BY_SIGNAL),
            SIGNAL.of_part("the link budget", *_BY_SIGNAL),
            INTENSITY.of_part("intensity falloff", "signal.falloff"),
            INCIDENCE.of_part("incidence", "signal.incidence"),
        ),
        always=True,
        warm_up=warm_up.detection,
    ),
    Effect(
        "mixed pixels",
        _mix_edges,
        ("beam.divergence_deg", "beam.separation"),
        (VIEWPOINT, SIGNAL, NEIGHBOURS),
    ),
    Effect("blooming", _bloom, ("beam.bloom_*",), (VIEWPOINT, SIGNAL, REFLECTIVITY, NEIGHBOURS)),
    Effect("backscatter", _scatter_back, (*WEATHER, "signal.backscatter"), (VIEWPOINT, SIGNAL)),
    Effect("interference", _interfere, ("faults.interference*",), (VIEWPOINT, SIGNAL, AZIMUTHS)),
    Effect("lost points", _drop_points, ("points.dropout",), warm_up=warm_up.losses),
    Effect(
        "blockage",
        _block,
        ("faults.blocked_*", "faults.dirt"),
        (VIEWPOINT, AZIMUTHS),
        warm_up=warm_up.losses,
    ),
    Effect(
        "lost packets",
        _lose_packets,
        ("faults.packet*",),
        (VIEWPOINT, AZIMUTHS),
        warm_up=warm_up.losses,
    ),
    Effect(
        "dead rings",
        _kill_rings,
        ("faults.dead_rings", "faults.ring_loss"),
        (VIEWPOINT, RINGS),
        warm_up=warm_up.losses,
    ),
    Effect(
        "intensity noise",
        _add_intensity_noise,
        ("noise.intensity_stddev",),
        (INTENSITY,),
        warm_up=warm_up.noise,
    ),
    Effect(
        "range noise", _add_range_noise, ("noise.range_*",), (VIEWPOINT,), warm_up=warm_up.noise
    ),
    Effect(
        "layout and labels",
        CloudMeasurement.write,
        ("layout", "labels", "scan.join"),
        (VIEWPOINT.of_part("sorting the rays", "layout", "scan.join"),),
        "writing",
        always=True,
        warm_up=warm_up.layouts,
    ),
)
