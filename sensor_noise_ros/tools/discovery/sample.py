"""What a survey learns of its source, in the same terms for a live graph and for a bag."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.header import frame_of, stamp_of
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.pipeline.auxiliary import auxiliary_types

CLOCK_TOPIC = "/clock"
TF_TOPICS = ("/tf", "/tf_static")
# Where several kinds take a type, the first.
AUXILIARY_TYPES = {role: name for kind in KINDS for role, name in auxiliary_types(kind).items()}
KIND_OF_TYPE = {
    name: kind for kind in reversed(list(KINDS)) for name in KINDS[kind].settings.message_types
}
# Odometry is set apart, as it may be the truth that the other sensors need.
SENSOR_TYPES = KIND_OF_TYPE.keys() - {AUXILIARY_TYPES["odometry"]}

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

    @property
    def frame(self) -> str:
        """The frame of the first message."""
        return frame_of(self.messages[0])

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
        """Tell whether two streams have mostly the same stamps."""
        shared = set(self.stamps) & set(other.stamps) - {0}
        return 2 * len(shared) >= min(len(self.stamps), len(other.stamps))


@dataclass
class Sample:
    """The streams that may matter to a rig, and whether their source publishes `/clock`.

    Attributes:
        unread: The topics of other types, without messages.
    """

    source: str
    streams: list[TopicSample]
    has_clock: bool
    unread: list[TopicSample] = field(default_factory=list)

    def of_role(self, role: str) -> list[TopicSample]:
        """Return the streams that have messages, and the type of a companion."""
        return [s for s in self.streams if s.type == AUXILIARY_TYPES[role] and s.messages]


def is_degraded(topic: str) -> bool:
    """Tell whether a topic's name is that of our own output."""
    return "degraded" in topic.split("/")


def holds_mounts(topic: str, type_name: str) -> bool:
    """Tell whether a topic carries static transforms, as `/tf_static` and `pose_static` do."""
    return type_name == AUXILIARY_TYPES["tf_static"] and topic.endswith("_static")


def wanted(topic: str, type_name: str) -> int:
    """Return how many messages of a topic to look at."""
    if is_degraded(topic):
        return 0
    if type_name == AUXILIARY_TYPES["tf"]:
        return _TRANSFORMS if topic in TF_TOPICS or holds_mounts(topic, type_name) else 0
    return _MESSAGES if type_name in SENSOR_TYPES or type_name in AUXILIARY_TYPES.values() else 0


def words_of(name: str) -> set[str]:
    """Return the words of a topic's or frame's name."""
    return set(re.findall(r"[a-z]+", name.lower()))


def kinship(topic: str, other: str) -> int:
    """Return how many leading parts two topics' names share."""
    pairs = list(zip(topic.split("/"), other.split("/"), strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))
