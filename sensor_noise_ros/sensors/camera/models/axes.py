"""Which way a camera's frame looks: along z (`optical`) or along x (`body`), as in REP 103."""

import math
import re
from typing import NamedTuple

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.frame_tree import FrameTree

# How unusual a pose is, counted in degrees of roll. Cameras are often pitched, but seldom rolled.
_PER_DEGREE_OF_PITCH = 0.15
_UPSIDE_DOWN = 20.0
# A pose this usual needs no other evidence. One this unusual is no evidence at all.
_USUAL, _UNUSUAL = 10.0, 35.0


class Finding(NamedTuple):
    """The axes, or an empty string if nothing tells, with the evidence as a clause."""

    axes: str
    evidence: str
    is_sure: bool = False


def axes_of(frame: str, frames: FrameTree, vehicle: str, stamp_ns: int) -> Finding | None:
    """Return what a frame's name and TF say of it, or None if TF is needed and lacks the frame.

    Up is the z axis of the vehicle's frame or, if TF does not join that, of the tree's root.
    """
    if "optical" in frame.lower():
        return Finding("optical", "its name says so", is_sure=True)
    if (root := frames.root_of(frame)) == frame:
        return None
    if _is_scoped(frame) and frames.root_of(re.sub(r"(/|::)[^/:]*$", "", frame)) == root:
        return Finding("body", "it is a Gazebo sensor's own frame", is_sure=True)
    pose = frames.lookup(vehicle if frames.root_of(vehicle) == root else root, frame, stamp_ns)
    return None if pose is None else axes_by_pose(pose, axes_by_name(frame))


def axes_by_name(frame: str) -> str:
    """Return the axes that a frame of this name usually has, if any."""
    if "optical" in frame.lower():
        return "optical"
    return "body" if frame.endswith("_link") or _is_scoped(frame) else ""


def axes_by_pose(pose: Floats, expected: str) -> Finding:
    """Return the axes under which a frame's pose is the more usual one for a camera.

    A camera that looks straight down has the pose of one on its side under the other axes.
    There the `expected` axes decide, if there are any.
    """
    x, y, z = pose[2, :3].tolist()
    oddness, axes = min((_oddness(x, y, z), "body"), (_oddness(z, -x, -y), "optical"))
    if oddness > _USUAL and expected:
        return Finding(expected, "such a frame's name usually means that")
    if oddness > _UNUSUAL:
        return Finding("", "the camera is rolled on its mount, whether it looks along x or z")
    looks = "x" if axes == "body" else "z"
    return Finding(axes, f"the camera is upright if it looks along {looks}", oddness <= _USUAL)


def _oddness(ahead: float, left: float, top: float) -> float:
    """Return how unusual a camera is that has the vertical along these of its directions."""
    pitch = _PER_DEGREE_OF_PITCH * math.degrees(math.atan2(abs(ahead), math.hypot(left, top)))
    upright, inverted = (
        math.degrees(math.atan2(math.hypot(left, min(up, 0)), math.hypot(ahead, max(up, 0))))
        for up in (top, -top)
    )
    return pitch + min(upright, inverted + _UPSIDE_DOWN)


def _is_scoped(frame: str) -> bool:
    """Tell whether a frame is named `model/link/sensor`, as Gazebo's sensors are."""
    return len(re.split(r"/|::", frame)) > 2
