"""The parameters of a stream of any type."""

from dataclasses import dataclass

from sensor_noise_ros.params.common import FIELD_TIMING, StreamSettings

_TYPICAL = {"timing.latency": 0.002, "timing.latency_jitter": 0.0005}


@dataclass(frozen=True)
class TopicSettings(StreamSettings):
    """Timing faults and dropout for messages of any type."""

    presets = {"ideal": {}, "typical": _TYPICAL, "field": {**_TYPICAL, **FIELD_TIMING}}
