"""Put copied and degraded messages into the new bag in the order of their record times."""

import heapq
from collections import Counter
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

from sensor_noise_ros.bag.codec import Codec
from sensor_noise_ros.bag.contents import NO_ENVELOPE, Envelope, Payload
from sensor_noise_ros.bag.writer import BagWriter
from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.header import plain_frame
from sensor_noise_ros.pipeline.auxiliary import TF_TOPICS

_REMEMBERED = 4096


class Output:
    """Holds messages until no earlier one can come.

    Args:
        writer: The new bag.
        shared_outputs: The topics that several sensors write.
        transforms: The codec of `/tf_static`, if sensors add to that topic.
    """

    def __init__(
        self, writer: BagWriter, shared_outputs: set[str], transforms: Codec | None
    ) -> None:
        self._writer, self._shared_outputs, self._transforms = writer, shared_outputs, transforms
        self._held: list[tuple[int, int, str, Payload, Envelope, str]] = []
        self._order, self._written_ns = count(), 0
        self._senders: dict[tuple[str, bytes], Counter[str]] = {}
        self._static: dict[str, Message] = {}
        self._has_added_transform = False

    def add(
        self, record_ns: int, topic: str, data: Payload, envelope: Envelope, sensor: str = ""
    ) -> None:
        """Hold a message that a sensor made, or that is copied."""
        # A tick of `/clock` may show that a latency has already run out.
        record_ns = max(record_ns, self._written_ns)
        heapq.heappush(self._held, (record_ns, next(self._order), topic, data, envelope, sensor))

    def add_transform(self, record_ns: int, transform: Message) -> None:
        """Hold a sensor's static transform."""
        heapq.heappush(self._held, (record_ns, next(self._order), "", transform, NO_ENVELOPE, ""))

    def release(self, until_ns: float) -> None:
        """Write what is held up to a record time."""
        while self._held and self._held[0][0] <= until_ns:
            record_ns, _, topic, data, envelope, sensor = heapq.heappop(self._held)
            self._written_ns = record_ns
            if topic in self._shared_outputs and self._is_repeat(topic, bytes(data), sensor):
                continue
            if topic:
                self._writer.write(record_ns, topic, data, envelope)
            if self._transforms and topic in ("", TF_TOPICS["tf_static"]):
                self._gather_static(self._transforms, record_ns, data, is_added=not topic)

    def _is_repeat(self, topic: str, info: bytes, sensor: str) -> bool:
        """Tell whether another sensor has already written this very message."""
        senders = self._senders.setdefault((topic, info), Counter())
        written = max(senders.values(), default=0)
        senders[sensor] += 1
        if len(self._senders) > _REMEMBERED:
            del self._senders[next(iter(self._senders))]
        return senders[sensor] <= written

    def _gather_static(self, codec: Codec, record_ns: int, new: Message, *, is_added: bool) -> None:
        """Keep every static transform in the topic's latest message.

        A player publishes them all through one publisher, whose late subscribers get only the
        latest messages. So an added transform would otherwise displace others, or be displaced.
        """
        with suppress(MalformedMessageError):
            transforms = [new] if is_added else codec.decode(new).transforms
            self._static.update((plain_frame(each.child_frame_id), each) for each in transforms)
        self._has_added_transform |= is_added
        if self._has_added_transform:
            everything = SimpleNamespace(transforms=list(self._static.values()))
            self._writer.write(record_ns, TF_TOPICS["tf_static"], codec.encode(everything))
