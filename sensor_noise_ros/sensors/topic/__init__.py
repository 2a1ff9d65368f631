"""A stream of any type."""

from sensor_noise_ros.params.kind import SensorKind
from .settings import TopicSettings

KIND = SensorKind(TopicSettings, has_large_messages=True)
