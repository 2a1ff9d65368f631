"""A stream of any type."""

from sensor_noise_ros.params.kind import SensorKind
from sensor_noise_ros.sensors.topic.settings import TopicSettings

KIND = SensorKind(TopicSettings, has_large_messages=True)
