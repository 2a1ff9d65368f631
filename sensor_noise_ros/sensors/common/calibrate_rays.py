"""A lidar's or radar's noise lies along its rays, which start at the origin of its own frame."""

from collections.abc import Iterator

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.header import frame_of
from sensor_noise_ros.sensors.common.readings import has_world_frame
from sensor_noise_ros.tools.calibration.fit import CalibrationError
from sensor_noise_ros.tools.calibration.topic_reader import TopicReader


def in_own_frame(feed: TopicReader) -> Iterator[Message]:
    """Yield a topic's messages, unless they are in the world's frame."""
    for message in feed.messages():
        if has_world_frame(message):
            raise CalibrationError(
                f"The cloud is in the world frame '{frame_of(message)}', so its rays are unknown. "
                "Record it in the sensor's own frame."
            )
        yield message
