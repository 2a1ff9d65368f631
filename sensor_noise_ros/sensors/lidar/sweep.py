"""When the points of a cloud were seen, and how its header and time field say so."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.maths.work_arrays import work_array
from sensor_noise_ros.messages import header
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.messages.depth_cloud import is_depth_cloud
from sensor_noise_ros.messages.point_times import LONGEST_SWEEP, PointTimes, point_times
from sensor_noise_ros.pipeline.context import Context
from .layouts import has_signed_times
from .models.slices import SliceFinder
from .models.sweep import Slice, sweep_times
from .motion import cannot_distort, may_distort_timed, paced_scan, sweep_motion
from .settings import LidarSettings, Scan

_ADDED_TIME = "time"


class Sweep(NamedTuple):
    """The times of a cloud's points.

    Attributes:
        times: Each point's seconds from the input's stamp, from `-duration` to zero.
        duration: The seconds that the sweep lasted.
        knots: The motion at its knots; None if the points are not to move.
        stamp_ns: The output's stamp.
        from_header: Each point's seconds from that stamp.
        columns: The time field to write, unless it stays as it is.
        covered: The slice of a turn that the points cover.
    """

    times: Array
    duration: float
    knots: Floats | None
    stamp_ns: int
    from_header: Array
    columns: dict[str, Array]
    covered: Slice


def sweep_of(
    cloud: Cloud, xyz: Array, ranges: Array, slices: SliceFinder, context: Context[LidarSettings]
) -> Sweep | None:
    """Return the sweep, if the points are to move or the output is to tell their times."""
    settings = context.settings
    scan = settings.scan
    needs_times = settings.layout != "input" or scan.join
    if not (scan.period or needs_times):
        return None
    own = point_times(cloud, context.tick.stamp_ns)
    if own and not own.is_blank:
        sweep = _by_own_times(own, needs_times, context)
        if sweep and scan.join:
            return sweep._replace(covered=sweep_times(xyz, ranges, scan)[2])
        return sweep
    if own and not (cloud.count or needs_times):
        return None
    names = f"{context.configuration.inputs.get('data', '')} {context.frame}"
    if (
        scan.period
        and not context.configuration.demanded("scan.period")
        and is_depth_cloud(cloud, names)
    ):
        cannot_distort(context, "the cloud is a depth camera's, which is taken at one instant")
        return (
            _by_azimuth(xyz, ranges, own, replace(scan, period=0), context) if needs_times else None
        )
    slices.add(xyz, ranges, scan)
    sweep = _by_azimuth(xyz, ranges, own, paced_scan(context, slices), context)
    return sweep if needs_times or sweep.knots is not None or not scan.distort else None


def _starts_at_header(settings: LidarSettings) -> bool:
    layout = settings.layout
    return settings.scan.stamp == "start" or (layout != "input" and not has_signed_times(layout))


def _by_azimuth(
    xyz: Array, ranges: Array, blank: PointTimes | None, scan: Scan, context: Context[LidarSettings]
) -> Sweep:
    settings, stamp_ns = context.settings, context.tick.stamp_ns
    blank = blank if settings.layout == "input" else None
    times, duration, covered = sweep_times(xyz, ranges, scan)
    from_header = times
    if _starts_at_header(settings) or (blank and blank.starts_at_header):
        stamp_ns, lead = _moved_back(stamp_ns, duration)
        from_header = times + np.float32(lead)
        if lead >= duration - 1e-9:
            # Rounding must not put the first point before the start.
            from_header[from_header < 0] = 0
    columns = {blank.name: blank.encoded(from_header, stamp_ns)} if blank else {}
    columns = columns or {_ADDED_TIME: from_header}
    knots = sweep_motion(context, duration) if scan.period and scan.distort else None
    return Sweep(times, duration, knots, stamp_ns, from_header, columns, covered)


def _by_own_times(
    own: PointTimes, needs_times: bool, context: Context[LidarSettings]
) -> Sweep | None:
    """Keep the times from the header. To distort, move it back so that none is in the future."""
    settings, given_ns = context.settings, context.tick.stamp_ns
    evidence = f"the cloud has times in '{own.name}'"
    moves = settings.scan.period and settings.scan.distort and may_distort_timed(context, evidence)
    if not (moves or needs_times):
        return None
    from_header = own.seconds(given_ns)
    first, last = float(np.fmin.reduce(from_header)), max(float(np.fmax.reduce(from_header)), 0.0)
    if not last - min(first, 0) <= LONGEST_SWEEP:
        reason = f"'{own.name}' spans over {LONGEST_SWEEP:g} s with the stamp"
        if needs_times:
            raise MalformedMessageError(f"The cloud's {reason}.")
        cannot_distort(context, reason)
        return None
    knots = sweep_motion(context, last - first) if moves else None
    if knots is None and not needs_times:
        return None
    times = np.subtract(from_header, np.float32(last), work_array(from_header.shape, np.float32))
    stamp_ns = given_ns if knots is None else _moved_back(given_ns, last)[0]
    columns = {own.name: own.shifted(stamp_ns - given_ns)} if own.is_absolute else {}
    if settings.layout != "input":
        from_header = np.nan_to_num(from_header)
        if first < 0 and _starts_at_header(settings):
            stamp_ns, lead = _moved_back(stamp_ns, -first)
            from_header += np.float32(lead)
    return Sweep(times, last - first, knots, stamp_ns, from_header, columns, Slice())


def _moved_back(stamp_ns: int, seconds: float) -> tuple[int, float]:
    """Return an earlier stamp, and by how much: less than asked if the clock has just started."""
    moved_ns = header.shifted_stamp(stamp_ns, -round(seconds * 1e9))
    return moved_ns, (stamp_ns - moved_ns) * 1e-9 if stamp_ns else seconds
