"""Sample the start of a recording."""

from itertools import islice
from pathlib import Path

from sensor_noise_ros.bag.clock import CLOCK_TOPIC
from sensor_noise_ros.bag.contents import Topic
from sensor_noise_ros.bag.recording import Recording, open_recording
from sensor_noise_ros.tools.discovery.sample import SourceSample, TopicSample, kinds_taking, wanted

_TELLING_MESSAGES = 3


def sample_bag(path: Path) -> SourceSample:
    """Return the first messages of each topic that may matter. The rest is not read."""
    with open_recording(path) as recording:
        samples = [
            _sample_topic(recording, topic, count)
            for topic in recording.topics.values()
            if (count := wanted(topic.name, topic.type))
        ]
        unread = [
            TopicSample(each.name, each.type)
            for each in recording.topics.values()
            if not wanted(each.name, each.type)
        ]
        return SourceSample(path.resolve().name, samples, CLOCK_TOPIC in recording.topics, unread)


def recorded_kind(recording: Recording, name: str) -> str:
    """Return the kind of sensor that a topic's first messages come from."""
    topic = recording.topic(name)
    if not kinds_taking(topic.type) or not recording.codec(name):
        return "topic"
    sample = _sample_topic(recording, topic, _TELLING_MESSAGES)
    sample.drop_malformed()
    return sample.kind()[0]


def _sample_topic(recording: Recording, topic: Topic, count: int) -> TopicSample:
    sample = TopicSample(topic.name, topic.type, total=topic.count, problem="It has no messages.")
    if not recording.codec(topic.name):
        sample.problem = f"The bag has no usable definition of {topic.type}."
        return sample
    for _, _, data in islice(recording.messages([topic.name]), min(count, topic.count)):
        with sample.noting_malformed():
            sample.messages.append(recording.decode(topic.name, data))
    return sample
