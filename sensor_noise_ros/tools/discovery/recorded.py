"""Sample the start of a recording."""

from itertools import islice
from pathlib import Path

from sensor_noise_ros.bag.contents import Topic
from sensor_noise_ros.bag.recording import Recording, open_recording
from sensor_noise_ros.tools.discovery.kinds import keep_sound, kind_of
from sensor_noise_ros.tools.discovery.sample import (
    CLOCK_TOPIC,
    KIND_OF_TYPE,
    Sample,
    TopicSample,
    wanted,
)

_TELLING_MESSAGES = 3


def sample_bag(path: Path) -> Sample:
    """Return the first messages of each topic that may matter. The rest is not read."""
    with open_recording(path) as recording:
        streams = [
            _stream(recording, topic, count)
            for topic in recording.topics.values()
            if (count := wanted(topic.name, topic.type))
        ]
        unread = [
            TopicSample(each.name, each.type)
            for each in recording.topics.values()
            if not wanted(each.name, each.type)
        ]
        return Sample(path.resolve().name, streams, CLOCK_TOPIC in recording.topics, unread)


def recorded_kind(recording: Recording, name: str) -> str:
    """Return the kind of sensor that a topic's first messages come from."""
    topic = recording.topic(name)
    if topic.type not in KIND_OF_TYPE or not recording.codec(name):
        return "topic"
    stream = _stream(recording, topic, _TELLING_MESSAGES)
    keep_sound(stream)
    return kind_of(stream)[0]


def _stream(recording: Recording, topic: Topic, count: int) -> TopicSample:
    stream = TopicSample(topic.name, topic.type, total=topic.count, problem="It has no messages.")
    if not recording.codec(topic.name):
        stream.problem = f"The bag has no usable definition of {topic.type}."
        return stream
    for _, _, data in islice(recording.messages([topic.name]), min(count, topic.count)):
        with stream.noting_malformed():
            stream.messages.append(recording.decode(topic.name, data))
    return stream
