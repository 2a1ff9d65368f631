"""Gather the channels of a recording's files into ROS 2 topics."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import count
from typing import NamedTuple

from sensor_noise_ros.bag import qos
from sensor_noise_ros.bag.contents import Dialect, Topic
from sensor_noise_ros.errors import BagError
from sensor_noise_ros.params.names import is_valid_name


class Channel(NamedTuple):
    """A channel as ROS 2 sees it, and what turns its messages into CDR if they are not."""

    topic: Topic
    translate: Callable[[bytes], bytes] | None = None


class Ros1Channels:
    """Gives ROS 1 channels their ROS 2 names and types.

    Attributes:
        notes: What the user should know: the topics that had to be renamed.
    """

    def __init__(self, recorded: Iterable[Topic]) -> None:
        # rosbags' converter is slow to import, and most recordings do not need it.
        from sensor_noise_ros.bag.ros1_types import translator_of

        self.notes: list[str] = []
        self._translator_of = cache(translator_of)
        self._names: dict[tuple[str, str], str] = {}
        self._reserved = {_absolute(topic.name) for topic in recorded}

    def translated(self, old: Topic) -> Channel:
        """Return the channel that a recorded one becomes."""
        if old.serialization != "ros1":
            return Channel(with_full_name(old))
        model, translate = self._translator_of(old.type, old.definition)
        name = self._name(_absolute(old.name), model.type)
        offered = qos.latched(Dialect.version) if name == "/tf_static" else old.offered_qos
        return Channel(replace(model, name=name, count=old.count, offered_qos=offered), translate)

    def _name(self, old: str, type_name: str) -> str:
        if (old, type_name) not in self._names:
            taken = set(self._names.values()) | (self._reserved - {old})
            base = re.sub(r"/(?=\d)", "/n", re.sub(r"[^\w/]", "_", old, flags=re.ASCII))
            candidates = (f"{base}_{n}" if n > 1 else base for n in count(1))
            name = self._names[old, type_name] = next(n for n in candidates if n not in taken)
            if name != old:
                cause = "has several types" if is_valid_name(old) else "is no name in ROS 2"
                self.notes.append(f"'{old}' {cause}, so its {type_name} messages are on '{name}'.")
        return self._names[old, type_name]


def with_full_name(topic: Topic) -> Topic:
    """Return a ROS 2 topic under the name that a player gives it."""
    if topic.name.startswith("/"):
        return topic
    return replace(topic, name=f"/{topic.name}", is_relative=True)


def merged(channels: Iterable[Topic]) -> dict[str, Topic]:
    """Return one topic for each name, with the messages and the QoS of all its channels."""
    topics: dict[str, Topic] = {}
    for channel in channels:
        known = topics.get(channel.name, replace(channel, count=0))
        if known.type != channel.type:
            raise BagError(
                f"'{channel.name}' holds both {known.type} and {channel.type}, "
                "which rosbag2 cannot play."
            )
        offered = known.offered_qos
        if channel.offered_qos != offered:
            profiles = qos.parse(offered)
            if others := [each for each in qos.parse(channel.offered_qos) if each not in profiles]:
                offered = qos.dump(profiles + others)
        best = channel if channel.definition and not known.definition else known
        topics[channel.name] = replace(best, count=known.count + channel.count, offered_qos=offered)
    return topics


def _absolute(name: str) -> str:
    return "/" + "/".join(part for part in name.split("/") if part)
