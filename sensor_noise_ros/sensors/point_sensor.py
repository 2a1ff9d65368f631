"""What the sensors that publish clouds have in common."""

from collections.abc import Callable, Collection
from typing import SupportsInt

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.messages import cloud_fields, mirrors, packing, point_times, reframing
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.models import polar, rigid
from sensor_noise_ros.sensors import viewpoint
from sensor_noise_ros.sensors.moment import Moment, Settings
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.configuration import Configuration

# These errors are the same from wherever the points were seen.
_FROM_ANYWHERE = ("timing.", "dropout.", "stream.", "points.dropout", "noise.intensity_stddev")


class PointSensor(Sensor[Settings]):
    """A sensor that takes sensor_msgs/PointCloud2, beside a scan of its own."""

    def warm_up(self) -> None:
        """Run the kernels that read and write a cloud."""
        for module in (packing, cloud_fields, mirrors, polar, reframing):
            module.warm_up()

    def alters(self, configuration: Configuration) -> bool:
        """Count labels, and a mounting error in `tf` mode, which must turn about the sensor."""
        is_misplaced = any(key.startswith("extrinsics.") for key in configuration.errors)
        return super().alters(configuration) or is_misplaced or configuration.settings.labels

    def wants(self, configuration: Configuration, expected: Collection[str]) -> set[str]:
        """Wait for odometry, where it comes: the cloud may be in the world's frame."""
        return {"odometry"} & set(expected) if self.needs_viewpoint(configuration) else set()

    def needs_viewpoint(self, configuration: Configuration) -> bool:
        """Tell whether an effect that is on depends on where the points were seen from."""
        return not all(key.startswith(_FROM_ANYWHERE) for key in configuration.errors)

    def at_sensor(self, message: Message, moment: Moment[Settings]) -> Moment[Settings]:
        """Look for the sensor's own frame, if a cloud is not in it."""
        return viewpoint.at_sensor(moment) if is_cloud(message) else moment

    def in_own_frame(
        self,
        degrade: Callable[[Message, Moment[Settings]], Message],
        message: Message,
        moment: Moment[Settings],
    ) -> Message:
        """Degrade a cloud in the sensor's frame, and give it back in the one that it came in."""
        if not (is_cloud(message) and self.needs_viewpoint(moment.configuration)):
            return degrade(message, moment)
        is_in_tf = moment.misplacement is not None and moment.mounting_error is None
        if is_in_tf and viewpoint.is_in_world(moment):
            raise MissingCompanionError(
                f"Cannot apply 'extrinsics.mode: tf' to a cloud in the world frame "
                f"'{moment.frame}': use `data`."
            )
        pose, own = viewpoint.frame_from_sensor(moment), viewpoint.at_sensor(moment)
        if pose is None:
            return degrade(message, own)
        back = rigid.inverse(pose)
        if is_in_tf and moment.misplacement is not None:
            # The new frame hangs from the cloud's, but must turn about the sensor.
            moment.misplacement = pose @ moment.misplacement @ back
        return reframing.reframed(degrade(reframing.reframed(message, back), own), pose)

    def restamp(self, message: Message, stamp_ns: int) -> Message:
        """Move absolute point times with the header."""
        return (point_times.restamped if is_cloud(message) else super().restamp)(message, stamp_ns)


def is_cloud(message: Message) -> bool:
    """Tell a cloud from a scan."""
    return type_of(message) == "sensor_msgs/msg/PointCloud2"


def count_points(
    moment: Moment[Settings], given: SupportsInt, out: SupportsInt, invented: SupportsInt
) -> None:
    """Note how many points with data came in and go out, and how many of those are invented."""
    given, out = int(given), int(out)
    # A scan that is binned anew can show one surface in more beams than the input did.
    invented = max(int(invented), out - given)
    moment.counts.update(
        points_in=given, points_lost=given + invented - out, points_invented=invented
    )
