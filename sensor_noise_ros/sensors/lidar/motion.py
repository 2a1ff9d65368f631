"""How long a turn takes, how much of one a message holds, and how the lidar moves meanwhile."""

from dataclasses import replace

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.messages.point_times import LONGEST_SWEEP
from sensor_noise_ros.pipeline.context import Context
from .models.motion_distortion import knot_times
from .models.slices import SliceFinder
from .settings import LidarSettings, Scan

_EFFECT, _KEY = "motion distortion", "scan.period"


def turn_time(context: Context[LidarSettings], slices: SliceFinder | None = None) -> float:
    """Return the seconds of a turn before `severity`, given a cloud's slices.

    A preset's period stands in only until the stream has shown its own.
    """
    configuration, scan = context.configuration, context.settings.scan
    period = float(configuration.values["scan.period"])
    if not period or configuration.demanded("scan.period"):
        return period
    if scan.rate:
        return min(1 / scan.rate, LONGEST_SWEEP)
    if slices and scan.partial and not slices.widest:
        return period
    # Rounding keeps a clock's last digits out of the points' times.
    measured = float(f"{context.tick.interval_ns * 1e-9 / (slices.share if slices else 1):.3g}")
    return measured if 0 < measured <= LONGEST_SWEEP else period


def paced_scan(context: Context[LidarSettings], slices: SliceFinder | None = None) -> Scan:
    """Return the settings of the sweep, with what the stream has shown of it."""
    scan, nominal = context.settings.scan, float(context.configuration.values["scan.period"])
    factor = turn_time(context, slices) / nominal if nominal else 1
    partial = scan.partial or bool(slices and slices.share < 1)
    if factor == 1 and partial == scan.partial:
        return scan
    return replace(scan, period=min(scan.period * factor, LONGEST_SWEEP), partial=partial)


def sweep_motion(context: Context[LidarSettings], duration: float) -> Floats | None:
    """Return T(t)⁻¹·T(0) at the knots of a sweep that ends at the stamp, if the motion is known."""
    motion = context.motion(_EFFECT, _KEY, span_ns=round(duration * 1e9))
    return None if motion is None else motion.then_from_now(knot_times(duration))


def may_distort_timed(context: Context[LidarSettings], evidence: str) -> bool:
    """Tell whether to distort a sweep that has times of its own, and report it if not."""
    if not context.settings.scan.distort_timed:
        cannot_distort(
            context,
            f"{evidence}, so it is taken as already distorted; set 'scan.distort_timed' to true "
            f"if it is not, or '{_KEY}' to 0",
        )
    return context.settings.scan.distort_timed


def cannot_distort(context: Context[LidarSettings], reason: str) -> None:
    """Leave the distortion out, which is an error if the user asked for it."""
    context.cannot(_EFFECT, reason, _KEY)
