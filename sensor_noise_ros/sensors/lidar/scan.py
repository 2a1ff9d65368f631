"""A lidar's LaserScan."""

import math

import numpy as np

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.messages import header, laser_scan
from sensor_noise_ros.messages.access import Message, replaced
from sensor_noise_ros.messages.laser_scan import Beams
from sensor_noise_ros.messages.point_times import LONGEST_SWEEP
from sensor_noise_ros.models import polar
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.models.lidar.angle_noise import ranges_off_aim
from sensor_noise_ros.models.lidar.intensity_scale import IntensityScale
from sensor_noise_ros.models.lidar.measurement import measure
from sensor_noise_ros.models.lidar.motion_distortion import with_mounting_error
from sensor_noise_ros.models.lidar.neighbours import Neighbours
from sensor_noise_ros.models.lidar.rays import Rays
from sensor_noise_ros.models.lidar.rebinning import rebinned
from sensor_noise_ros.sensors.lidar.motion import cannot_distort, may_distort_timed, sweep_motion
from sensor_noise_ros.sensors.lidar.pace import paced_scan
from sensor_noise_ros.sensors.lidar.rays import needs_geometry, read_geometry, read_intensities
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.point_sensor import count_points
from sensor_noise_ros.settings.lidar import LidarSettings

_WHOLE_TURN = 0.99


def degrade_scan(message: Message, moment: Moment[LidarSettings], scale: IntensityScale) -> Message:
    """Return the degraded scan."""
    beams, settings = laser_scan.beams_of(message), moment.settings
    if not len(beams.ranges):
        return message
    _refuse_what_needs_a_cloud(moment)

    given = np.count_nonzero(beams.ranges)
    duration = _duration(message, moment)
    knots = sweep_motion(moment, duration) if duration and settings.scan.distort else None
    if knots is not None or (duration and not settings.scan.distort):
        message = _swept(message, duration, paced_scan(moment).period)
    duration = 0.0 if knots is None else duration
    if (knots := with_mounting_error(knots, moment.mounting_error)) is not None:
        beams = _seen_through(beams, message, knots, duration)

    rays = _rays_of(beams, message, scale, moment)
    echoes = measure(rays, settings, moment.draws, moment.traits.draws)
    beams.ranges, beams.intensities = echoes.ranges, echoes.intensities
    beams.ranges[echoes.lost], beams.markers[echoes.lost] = 0, laser_scan.NO_RETURN
    if beams.intensities is not None:
        beams.intensities[echoes.lost] = 0
    degraded = laser_scan.with_beams(message, beams)
    is_out = laser_scan.are_echoes(degraded)
    invented = np.count_nonzero(is_out & echoes.are_invented())
    count_points(moment, given, np.count_nonzero(is_out), invented)
    return degraded


def _refuse_what_needs_a_cloud(moment: Moment[LidarSettings]) -> None:
    settings = moment.settings
    is_set = {
        "layout": settings.layout != "input",
        "scan.join": settings.scan.join,
        "beam.returns": settings.beam.returns == "dual",
    }
    if key := next(filter(is_set.get, is_set), ""):
        value = moment.configuration.values[key]
        raise MissingCompanionError(f"'{key}' is {value!r}, which a LaserScan cannot hold.")
    if settings.labels:
        moment.cannot("labels", "a LaserScan has no field for them")


def _rays_of(
    beams: Beams, message: Message, scale: IntensityScale, moment: Moment[LidarSettings]
) -> Rays:
    is_open = (beams.ranges == 0) & (beams.markers >= (message.range_max or np.inf))
    rays = Rays(beams.ranges, beams.intensities, is_open=is_open)
    read_intensities(rays, False, scale, moment)
    jitter = moment.settings.noise.angle_stddev_deg
    if not (jitter or needs_geometry(moment)):
        return rays

    first, increment = laser_scan.angles_of(message)
    angles = polar.wrapped(first + increment * np.arange(len(rays.ranges))).astype(np.float32)
    # A beam with no data still has a direction.
    xyz = np.array([np.cos(angles), np.sin(angles), 0 * angles])
    xyz *= np.where(rays.ranges > 0, rays.ranges, 1)
    rings = np.zeros(len(angles), np.uint16)
    read_geometry(rays, xyz, rings.copy, None, moment)
    if jitter:
        grid = rays.neighbours or Neighbours(xyz, rays.ranges, angles, rings)
        rays.ranges = ranges_off_aim(grid, jitter, moment.draws)
    return rays


def _duration(message: Message, moment: Moment[LidarSettings]) -> float:
    """Return the seconds that the beams share, or zero if the scan is not to be distorted."""
    period = paced_scan(moment).period
    if not period:
        return 0.0
    if not message.time_increment:
        # A scanner's mirror goes on turning where it has no beams.
        share = abs(float(message.angle_increment)) * len(message.ranges) / math.tau
        is_set = moment.configuration.demanded("scan.period")
        return period * share if 0 < share < _WHOLE_TURN and not is_set else period
    if moment.settings.scan.distort and may_distort_timed(moment, "the scan has a time_increment"):
        duration = float(message.time_increment) * len(message.ranges)
        if 0 < duration <= LONGEST_SWEEP:
            return duration
        cannot_distort(moment, f"the scan's time_increment gives a sweep of {duration:g} s")
    return 0.0


def _swept(message: Message, duration: float, period: float) -> Message:
    """Return the scan stamped at its first beam, with the times that it lacked filled in."""
    stamp_ns = header.shifted_stamp(header.stamp_of(message), -round(duration * 1e9))
    period = duration if message.time_increment else period
    return replaced(
        header.with_stamp(message, stamp_ns),
        time_increment=message.time_increment or float(np.float32(duration / len(message.ranges))),
        scan_time=message.scan_time or float(np.float32(period)),
    )


def _seen_through(beams: Beams, message: Message, knots: Floats, duration: float) -> Beams:
    ranges, sources = rebinned(beams.ranges, *laser_scan.angles_of(message), knots, duration)
    # The source −1, a spot that the input never saw, picks what is appended.
    markers = np.append(beams.markers, np.float32(laser_scan.UNKNOWN))[sources]
    if beams.intensities is None:
        return Beams(ranges, markers, None)
    return Beams(ranges, markers, np.append(beams.intensities, np.float32(0))[sources])
