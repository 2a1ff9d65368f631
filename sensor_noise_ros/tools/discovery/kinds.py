"""Tell which sensor a stream comes from, and whether its messages can be read."""

from collections.abc import Callable

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.messages.geometry import odometry_sample
from sensor_noise_ros.messages.laser_scan import beams_of
from sensor_noise_ros.sensors.camera.messages.picture import picture_of
from sensor_noise_ros.sensors.radar.radar_cloud import RADIAL_FIELDS
from sensor_noise_ros.tools.discovery.sample import KIND_OF_TYPE, TopicSample, words_of

CLOUD = "sensor_msgs/msg/PointCloud2"

# These come first, since an FMCW lidar measures a velocity too.
_LIDAR_FIELDS = ("ring", "channel", "line", "laser_id", "reflectivity")
_RADAR_FIELDS = (*RADIAL_FIELDS, "rcs", "vx", "snr")
_RADAR_WORDS = {"radar", "radars", "mmwave", "ars"}
_READERS: dict[str, Callable[[Message], object]] = {
    CLOUD: Cloud,
    "sensor_msgs/msg/LaserScan": beams_of,
    "sensor_msgs/msg/Image": picture_of,
    "sensor_msgs/msg/CompressedImage": picture_of,
    "nav_msgs/msg/Odometry": odometry_sample,
}


def keep_sound(stream: TopicSample) -> None:
    """Drop the messages that are malformed, and keep the reason."""
    if stream.type not in _READERS:
        return
    messages, stream.messages = stream.messages, []
    for message in messages:
        with stream.noting_malformed():
            _READERS[stream.type](message)
            stream.messages.append(message)


def kind_of(stream: TopicSample) -> tuple[str, str]:
    """Return the kind of sensor and, where the type leaves a choice, the evidence."""
    if stream.type != CLOUD:
        return KIND_OF_TYPE[stream.type], ""
    fields = {name for message in stream.messages for name in Cloud(message).fields}
    for kind, telling in (("lidar", _LIDAR_FIELDS), ("radar", _RADAR_FIELDS)):
        if found := fields.intersection(telling):
            return kind, f"its points have '{min(found)}'"
    frame = stream.frame if stream.messages else ""
    if _RADAR_WORDS & words_of(f"{stream.topic} {frame}"):
        return "radar", "by its name"
    return "lidar", "no field or name says radar"
