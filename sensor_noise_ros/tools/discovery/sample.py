"""What `init` learns of its source, in the same terms for a live graph and for a bag."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.header import frame_of, stamp_of
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.pipeline.auxiliary import TF_TOPICS, TF_TYPE, auxiliary_types
from sensor_noise_ros.tools.rig_text import Block

ODOMETRY_TYPE = "nav_msgs/msg/Odometry"

# Enough to see a partial sweep move on, and enough transforms to hear every frame.
_MESSAGES = 8
_TRANSFORMS = 1000


@dataclass
class TopicSample:
    """A few consecutive messages of a topic.

    Attributes:
        total: How many messages the topic has; None if it is live, and so has no end.
        problem: Why there are no messages, if there are none.
    """

    topic: str
    type: str
    messages: list[Message] = field(default_factory=list)
    total: int | None = None
    problem: str = ""

    @contextmanager
    def noting_malformed(self) -> Iterator[None]:
        """Pass over a message that turns out to be malformed, and keep the reason."""
        try:
            yield
        except MalformedMessageError as error:
            self.problem = f"Its first messages are malformed. {error}"

    def drop_malformed(self) -> None:
        """Drop the messages that the first kind to take their type cannot read."""
        kinds = kinds_taking(self.type)
        if kinds and (check := KINDS[kinds[0]].load("detect").check):
            messages, self.messages = self.messages, []
            for message in messages:
                with self.noting_malformed():
                    check(message)
                    self.messages.append(message)

    def kind(self) -> tuple[str, str]:
        """Return the kind of sensor and, if a kind claims the topic, its evidence."""
        kinds = kinds_taking(self.type)
        for kind in reversed(kinds):
            if (claims := KINDS[kind].load("detect").claims) and (evidence := claims(self)):
                return kind, evidence
        return kinds[0], ""

    @property
    def frame(self) -> str:
        """The frame of the first message; empty if there is none."""
        return frame_of(self.messages[0]) if self.messages else ""

    @property
    def stamps(self) -> list[int]:
        """The stamp of each message."""
        return [stamp_of(message) for message in self.messages]

    @property
    def interval_ns(self) -> int:
        """The usual time from one stamp to the next; zero if the stamps do not tell."""
        steps = [later - earlier for earlier, later in pairwise(self.stamps)]
        return max(round(median(steps)), 0) if steps else 0

    def keeps_time_with(self, other: "TopicSample") -> bool:
        """Tell whether two topics have mostly the same stamps."""
        shared = set(self.stamps) & set(other.stamps) - {0}
        return 2 * len(shared) >= min(len(self.stamps), len(other.stamps))


@dataclass
class SourceSample:
    """The topics that may matter to a rig, and whether their source publishes `/clock`.

    Attributes:
        unread: The topics of other types, without messages.
    """

    name: str
    topics: list[TopicSample]
    has_clock: bool
    unread: list[TopicSample] = field(default_factory=list)

    def of_type(self, type_name: str) -> list[TopicSample]:
        """Return the topics of a type that have messages."""
        return [each for each in self.topics if each.type == type_name and each.messages]


class Candidate(NamedTuple):
    """A topic that may be a sensor's, and its block of the rig."""

    block: Block
    sample: TopicSample


def is_degraded(topic: str) -> bool:
    """Tell whether a topic's name is that of our own output."""
    return "degraded" in topic.split("/")


def holds_mounts(topic: str, type_name: str) -> bool:
    """Tell whether a topic carries static transforms, as `/tf_static` and `pose_static` do."""
    return type_name == TF_TYPE and topic.endswith("_static")


def wanted(topic: str, type_name: str) -> int:
    """Return how many messages of a topic to look at."""
    if is_degraded(topic):
        return 0
    if type_name == TF_TYPE:
        return _TRANSFORMS if topic in TF_TOPICS.values() or holds_mounts(topic, type_name) else 0
    is_auxiliary = any(type_name in auxiliary_types(kind).values() for kind in KINDS)
    return _MESSAGES if kinds_taking(type_name) or is_auxiliary else 0


def kinds_taking(type_name: str) -> list[str]:
    """Return the kinds that name a message type as their input, built-in ones first."""
    return [name for name, kind in KINDS.items() if type_name in kind.settings.message_types]


def types_sent_by(kind: str) -> tuple[str, ...]:
    """Return the message types that a real sensor of a kind publishes."""
    settings = KINDS[kind].settings
    return (settings.output_type,) if settings.output_type else settings.message_types


def is_sensor_type(type_name: str) -> bool:
    """Tell whether a type is a sensor's. Odometry is set apart: it may be the true motion."""
    return type_name != ODOMETRY_TYPE and bool(kinds_taking(type_name))


def words_of(name: str) -> set[str]:
    """Return the words of a topic's or frame's name."""
    return set(re.findall(r"[a-z]+", name.lower()))


def kinship(topic: str, other: str) -> int:
    """Return how many leading parts two topics' names share."""
    pairs = list(zip(topic.split("/"), other.split("/"), strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))
