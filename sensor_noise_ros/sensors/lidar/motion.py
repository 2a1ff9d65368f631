"""Whether a sweep gets motion distortion, and the motion that it then gets."""

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.sensors.lidar.models.motion_distortion import knot_times
from sensor_noise_ros.sensors.lidar.settings import LidarSettings

_EFFECT, _KEY = "motion distortion", "scan.period"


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
