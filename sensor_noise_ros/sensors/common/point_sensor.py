"""What the sensors that publish clouds have in common."""

from collections.abc import Callable
from typing import Any, SupportsInt

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.maths import polar, rigid
from sensor_noise_ros.messages import cloud_fields, packing, point_times, reframing
from sensor_noise_ros.messages import derived_fields as derived_fields
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.params.configuration import Settings
from sensor_noise_ros.params.effect import Need, odometry_if_any
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.pipeline.sensor import Sensor
from . import viewpoint

# For an effect that depends on where the points were seen from. A cloud may be in the world's
# frame, so it waits for odometry, and is degraded in the sensor's own frame.
VIEWPOINT: Need[Any] = Need("viewpoint", waits_for=odometry_if_any)


class PointSensor(Sensor[Settings]):
    """A sensor that takes sensor_msgs/PointCloud2, beside a scan of its own."""

    def warm_up(self) -> None:
        """Run the kernels that read and write a cloud."""
        for module in (packing, cloud_fields, derived_fields, polar, reframing):
            module.warm_up()

    def at_sensor(self, message: Message, context: Context[Settings]) -> Context[Settings]:
        """Look for the sensor's own frame, if a cloud is not in it."""
        return viewpoint.at_sensor(context) if is_cloud(message) else context

    def in_own_frame(
        self,
        degrade: Callable[[Message, Context[Settings]], Message],
        message: Message,
        context: Context[Settings],
    ) -> Message:
        """Degrade a cloud in the sensor's frame, and give it back in the one that it came in."""
        if not (is_cloud(message) and VIEWPOINT.name in context.configuration.needs):
            return degrade(message, context)
        is_in_tf = context.misplacement is not None and context.mounting_error is None
        if is_in_tf and viewpoint.is_in_world(context):
            raise MissingCompanionError(
                f"Cannot apply 'extrinsics.mode: tf' to a cloud in the world frame "
                f"'{context.frame}': use `data`."
            )
        pose, own = viewpoint.frame_from_sensor(context), viewpoint.at_sensor(context)
        if pose is None:
            return degrade(message, own)
        back = rigid.inverse(pose)
        if is_in_tf and context.misplacement is not None:
            # The new frame hangs from the cloud's, but must turn about the sensor.
            context.misplacement = pose @ context.misplacement @ back
        return reframing.reframed(degrade(reframing.reframed(message, back), own), pose)

    def restamp(self, message: Message, stamp_ns: int) -> Message:
        """Move absolute point times with the header."""
        return (point_times.restamped if is_cloud(message) else super().restamp)(message, stamp_ns)


def is_cloud(message: Message) -> bool:
    """Tell a cloud from a scan."""
    return type_of(message) == "sensor_msgs/msg/PointCloud2"


def count_points(
    context: Context[Settings], given: SupportsInt, out: SupportsInt, invented: SupportsInt
) -> None:
    """Note how many points with data came in and go out, and how many of those are invented."""
    given, out = int(given), int(out)
    # A scan that is binned anew can show one surface in more beams than the input did.
    invented = max(int(invented), out - given)
    context.counts.update(
        points_in=given, points_lost=given + invented - out, points_invented=invented
    )
