"""What lies in an ultrasonic sensor's beam, whichever message tells of it."""

import math
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.maths import rigid
from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.pipeline import mounting
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.sensors.common import viewpoint
from .derived_range import looks_along_z, points_of, silent_range
from .models import floor_level, ground_distance, within_cone
from .settings import UltrasonicSettings

_NO_MOUNT = "no TF joins the odometry's child frame to '{}', and no 'mount.' is set"


class CleanRange(NamedTuple):
    """A clean Range, and the distances to its obstacle and to the ground: infinite for none."""

    message: Message
    obstacle: float
    ground: float


def view_of_range(
    message: Message, context: Context[UltrasonicSettings], distance: float
) -> CleanRange:
    """Return the view of a Range, whose obstacle is at a distance."""
    error, ground = context.mounting_error, math.inf
    if error is not None:
        # The beam is wide, so a small turn still hears the same obstacle, straight ahead.
        distance -= float(error[0, 3])
    if context.settings.ground.probability:
        mount = context.mount()
        beam = _above_ground(np.eye(4) if mount is None else mount, context, mount is not None)
        ground = _ground_echo(beam, message.field_of_view, context)
    return CleanRange(message, distance, ground)


def view_through_cone(message: Message, context: Context[UltrasonicSettings]) -> CleanRange:
    """Return the view of a cloud or scan."""
    settings, cone = context.settings, context.settings.cone
    if context.misplacement is not None and settings.extrinsics.mode == "tf":
        raise MissingCompanionError(
            "Cannot apply 'extrinsics.mode: tf' to a Range that is derived through a cone: "
            "use `data`."
        )
    xyz, pose, on_vehicle = _placed(message, context)
    beam = _above_ground(
        pose if on_vehicle is None else on_vehicle, context, on_vehicle is not None
    )
    field_of_view = math.radians(cone.fov_deg)
    true_pose = pose if context.mounting_error is None else pose @ context.mounting_error
    inside, distances = within_cone(xyz, true_pose, field_of_view)
    is_ground = np.zeros(len(inside), bool)
    if beam is not None:
        upward = (beam @ rigid.inverse(pose))[2]
        is_ground = upward[:3] @ xyz[:, inside] + upward[3] < settings.ground.clearance
    elif len(inside):
        is_ground = _on_floor(xyz, inside, message, context)
    ground = _ground_echo(beam, field_of_view, context) if settings.ground.probability else math.inf

    name = context.configuration.name.lstrip("/")
    frame = cone.frame or (context.frame if np.array_equal(pose, np.eye(4)) else name)
    obstacle = float(distances[~is_ground].min(initial=math.inf))
    # The cloud's own ground may rise above the level one, as a kerb or a ramp does.
    ground = float(distances[is_ground].astype(float).min(initial=ground))
    return CleanRange(silent_range(message, cone, frame), obstacle, ground)


def _placed(
    message: Message, context: Context[UltrasonicSettings]
) -> tuple[Array, Floats, Floats | None]:
    """Return the points, the cone's pose in their frame, and its pose on the vehicle if known."""
    settings, cone = context.settings, context.settings.cone
    pose = rigid.pose_from_degrees((cone.x, cone.y, cone.z), 0.0, cone.pitch_deg, cone.yaw_deg)
    xyz, is_cloud = points_of(message), type_of(message) == "sensor_msgs/msg/PointCloud2"
    if is_cloud and viewpoint.is_in_world(context):
        return xyz, *_placed_in_world(pose, context)
    if is_cloud:
        viewpoint.refuse_distant(xyz, context.frame)
    mount = context.mount() if uses_mount(settings) else None
    if is_cloud and mount is not None and context.frame == context.auxiliary.vehicle_frame:
        mount = np.eye(4)
    if cone.reference == "vehicle":
        if mount is None:
            reason = _NO_MOUNT.format(context.frame)
            raise MissingCompanionError(f"Cannot place the cone on the vehicle: {reason}.")
        return xyz, rigid.inverse(mount) @ pose, pose
    if not (cone.pitch_deg or cone.yaw_deg) and looks_along_z(message):
        pose[:3, :3] = mounting.BODY_FROM_OPTICAL[:3, :3].T
    return xyz, pose, None if mount is None else mount @ pose


def _placed_in_world(pose: Floats, context: Context[UltrasonicSettings]) -> tuple[Floats, Floats]:
    """Return a cone's pose in the world and on the vehicle. The input's frame is the lidar's."""
    cone = context.settings.cone
    if not cone.is_placed:
        raise MissingCompanionError(
            f"The cloud is in the world frame '{context.frame}', so the cone needs a place: set "
            "'cone.reference' to `vehicle`, and give its pose."
        )
    if cone.reference == "input" and (mount := viewpoint.at_sensor(context).mount()) is not None:
        pose = mount @ pose
    return viewpoint.world_from_vehicle(context) @ pose, pose


def _on_floor(
    xyz: Array, chosen: Array, message: Message, context: Context[UltrasonicSettings]
) -> Array:
    """Tell which of some points lie on the ground that the cloud itself shows."""
    if looks_along_z(message):
        # The body's x, y and z are the optical z, −x and −y.
        xyz = np.array([xyz[2], -xyz[0], -xyz[1]])
    level = floor_level(xyz)
    top = -math.inf if level is None else level + context.settings.ground.clearance
    return np.asarray(xyz[2, chosen] < top)


def uses_mount(settings: UltrasonicSettings) -> bool:
    """Tell whether the input's place on the vehicle is given, or is needed."""
    lacks_height = bool(settings.ground.probability and not settings.ground.height)
    is_given = settings.mount.source == "parameters"
    return is_given or lacks_height or settings.cone.reference == "vehicle"


def _above_ground(
    upright_from_beam: Floats, context: Context[UltrasonicSettings], is_on_vehicle: bool
) -> Floats | None:
    """Return the beam's nominal pose above the ground, if its height is known."""
    pose = upright_from_beam.copy()
    pose[2, 3] = context.settings.ground.height or (pose[2, 3] if is_on_vehicle else 0.0)
    return pose if pose[2, 3] > 0 else None


def _ground_echo(
    beam: Floats | None, field_of_view: float, context: Context[UltrasonicSettings]
) -> float:
    if beam is None:
        reason = "neither 'ground.height' nor the mount tells the height above the ground"
        context.cannot("ground echoes", reason, "ground.probability")
        return math.inf
    if context.mounting_error is not None:
        beam = beam @ context.mounting_error
    depression = math.atan2(-beam[2, 0], math.hypot(beam[0, 0], beam[1, 0]))
    return ground_distance(max(float(beam[2, 3]), 0.0), depression, field_of_view)
