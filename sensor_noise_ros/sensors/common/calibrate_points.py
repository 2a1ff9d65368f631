"""The points and detections of a message of any type, as `calibrate` and `compare` read them."""

from collections.abc import Iterator

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.messages.header import frame_of
from sensor_noise_ros.sensors.radar.radar_cloud import RadarCloud
from sensor_noise_ros.sensors.radar.radar_scan import RadarScan
from sensor_noise_ros.sensors.ultrasonic.derived_range import points_of
from sensor_noise_ros.tools.calibration.fit import CalibrationError
from sensor_noise_ros.tools.calibration.topic_reader import TopicReader
from .viewpoint import is_distant, is_named_as_world


def returns_of(message: Message) -> Array:
    """Return the (n, 3) points of a PointCloud2 or a LaserScan that hold data."""
    with np.errstate(invalid="ignore"):
        points = points_of(message).T.astype(float)
    returns: Array = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]
    return returns


def has_world_frame(message: Message) -> bool:
    """Tell whether a cloud's name for its frame, or its distance, shows that to be the world's."""
    if type_of(message) != "sensor_msgs/msg/PointCloud2":
        return False
    return is_named_as_world(frame_of(message)) or is_distant(points_of(message))


def radar_of(message: Message) -> RadarScan | RadarCloud:
    """Return the detections of a RadarScan or a PointCloud2."""
    reader = RadarScan if type_of(message) == "radar_msgs/msg/RadarScan" else RadarCloud
    return reader(message, "unknown")


def in_own_frame(reader: TopicReader) -> Iterator[Message]:
    """Yield a topic's messages, unless they are in the world's frame, which hides their rays."""
    for message in reader.messages():
        if has_world_frame(message):
            raise CalibrationError(
                f"The cloud is in the world frame '{frame_of(message)}', so its rays are unknown. "
                "Record it in the sensor's own frame."
            )
        yield message
