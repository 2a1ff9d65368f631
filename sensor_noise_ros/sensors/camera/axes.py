"""The axes of one camera's frame and of its mount."""

from functools import lru_cache

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.params.common import Mount
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.pipeline.mounting import BODY_FROM_OPTICAL, pose_of
from .models.axes import Finding, axes_by_name, axes_by_pose, axes_of
from .settings import CameraSettings

# The errors that are given along the frame's own axes.
ALONG_AXES = tuple(
    f"extrinsics.{key}" for key in ("x", "y", "z", "roll_deg", "pitch_deg", "yaw_deg")
)
_FROM_OPTICAL = {"optical": np.eye(4), "body": BODY_FROM_OPTICAL}
# A `mount.` with less roll than this cannot describe an upright optical frame that looks ahead.
_LITTLE_ROLL_DEG = 45


class Axes:
    """Works the axes out, and keeps them, so that they do not change as a gimbal turns.

    Attributes:
        known: The axes of the latest frame of which TF or the name left no doubt, by that frame.
    """

    def __init__(self) -> None:
        self.known: dict[str, str] = {}

    def frame_from_optical(self, context: Context[CameraSettings]) -> Floats:
        """Return optical axes in those of the image's frame, which are optical if in doubt."""
        return _FROM_OPTICAL[self._of_frame(context).axes or "optical"]

    def mount_from_optical(self, context: Context[CameraSettings]) -> Floats | None:
        """Return optical axes in those of the mount, if they are known."""
        return _FROM_OPTICAL.get(self._of_mount(context).axes)

    def vehicle_from_optical(self, context: Context[CameraSettings]) -> Floats | None:
        """Return the pose of the optical axes on the vehicle, if it is known."""
        if (mount := context.mount()) is None or (turn := self.mount_from_optical(context)) is None:
            return None
        return mount @ turn

    def doubt(self, context: Context[CameraSettings], *, of_mount: bool = False) -> str:
        """Say, as a clause, why the axes of the frame or the mount are unknown, if they are."""
        axes, evidence, _ = self._of_mount(context) if of_mount else self._of_frame(context)
        if axes:
            return ""
        return f"the axes of '{context.frame}' are unknown, as {evidence}; set 'source.axes'"

    def _of_frame(self, context: Context[CameraSettings]) -> Finding:
        frame, auxiliary, chosen = context.frame, context.auxiliary, context.settings.source.axes
        if axes := self.known.get(frame) if chosen == "auto" else chosen:
            return Finding(axes, "it is known")
        stamp_ns = auxiliary.motion_stamp(context.tick)
        if found := axes_of(frame, auxiliary.frames, auxiliary.vehicle_frame, stamp_ns):
            self.known = {frame: found.axes} if found.is_sure else self.known
            return found
        if context.settings.mount.source == "parameters" and _typed(context).axes == "optical":
            return _typed(context)
        return Finding(axes_by_name(frame) or "optical", "its name, or sensor_msgs/Image, says so")

    def _of_mount(self, context: Context[CameraSettings]) -> Finding:
        if context.settings.mount.source == "tf" or context.settings.source.axes != "auto":
            return self._of_frame(context)
        return _typed(context)


def _typed(context: Context[CameraSettings]) -> Finding:
    return _axes_of_mount(context.settings.mount, context.frame)


@lru_cache(maxsize=16)
def _axes_of_mount(mount: Mount, frame: str) -> Finding:
    """Return the axes of `mount.`, which may place the camera's body under an optical frame."""
    is_upright = abs(mount.roll_deg) < _LITTLE_ROLL_DEG
    return axes_by_pose(pose_of(mount), "body" if is_upright else axes_by_name(frame))
