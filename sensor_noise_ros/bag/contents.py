"""What a recording holds, in the same terms for every format."""

import heapq
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Protocol

from mcap.records import Attachment, Metadata

from sensor_noise_ros.bag import qos

Buffer = bytes | memoryview
# What MCAP keeps beside a message: how long before its record time it was sent, and its sequence
# number.
Envelope = tuple[int, int]
NO_ENVELOPE = (0, 0)
# The record time, the channel, the message and its envelope.
Stored = tuple[int, int, bytes, Envelope]
# The same with the topic's name for the channel.
Record = tuple[int, str, bytes, Envelope]
# What an MCAP file holds besides its messages and rosbag2's description.
Extra = Attachment | Metadata

# Threads hand messages over in batches of this size.
BATCH_BYTES = 4 * 2**20
# About what Python spends on holding a message, however short.
OVERHEAD_BYTES = 200

_BATCHES_AHEAD = 2


class Pieces:
    """A message's bytes in several buffers, so that a large one need not be copied."""

    def __init__(self, *parts: Buffer) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __bytes__(self) -> bytes:
        return b"".join(self.parts)


Payload = Buffer | Pieces
# A record on its way into a new bag.
Outgoing = tuple[int, str, Payload, Envelope]


@dataclass(frozen=True)
class Topic:
    """A recorded topic.

    Attributes:
        type: Its message type, such as `sensor_msgs/msg/Imu`.
        count: The number of its messages.
        offered_qos: The QoS of its publishers, in the recording's own YAML.
        type_hash: Empty before Iron.
        definition_encoding: Such as `ros2msg` or `ros2idl`; empty or `unknown` if there is none.
        defined_type: The type that the definition is stored under, where that is another: for the
            events of a service, the service's.
        is_relative: Whether it is stored without its leading slash, which a player adds.
        annotations: The entries of its MCAP channel's metadata other than rosbag2's.
    """

    name: str
    type: str
    count: int = 0
    offered_qos: str = ""
    type_hash: str = ""
    definition_encoding: str = ""
    definition: bytes = field(default=b"", repr=False)
    serialization: str = "cdr"
    defined_type: str = ""
    is_relative: bool = False
    annotations: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        texts = (self.name, self.type, self.offered_qos, self.type_hash, self.serialization)
        if not all(isinstance(each, str) for each in (*texts, self.definition_encoding)):
            raise TypeError("a topic's name, type, QoS, hash and format must be text")

    @property
    def stored_name(self) -> str:
        """The name as a file spells it."""
        return self.name[1:] if self.is_relative else self.name

    @property
    def qos(self) -> list[dict[str, Any]]:
        """The QoS profile of each publisher, with policies by name, such as `best_effort`."""
        return [qos.spelled(profile, by_name=True) for profile in qos.parse(self.offered_qos)]

    @property
    def latched(self) -> bool:
        """Whether a player keeps its messages for late subscribers."""
        return qos.played(self.qos).get("durability") == "transient_local"


@dataclass(frozen=True)
class Dialect:
    """The form of rosbag2 that a distribution writes, and so can play. The default is Humble's.

    Attributes:
        version: That of the metadata.
        compression: That of MCAP chunks.
    """

    storage: str = "sqlite3"
    version: int = 5
    distro: str = ""
    custom_data: dict[str, str] = field(default_factory=dict)
    compression: str = ""


class StorageFile(Protocol):
    """One file of a recording. Several of its channels may carry one topic."""

    channels: dict[int, Topic]
    start_ns: int
    dialect: Dialect

    def read(self, channels: Collection[int]) -> Iterator[Stored]:
        """Yield the messages of some channels, in the order of their record times."""

    def extras(self) -> Iterator[Extra]:
        """Yield its attachments, and its metadata records other than rosbag2's."""

    def close(self) -> None:
        """Let go of the file."""


def in_time_order(parts: Iterable[tuple[int, Iterator[Any]]]) -> Iterator[Any]:
    """Merge sorted streams of tuples that start with a time. Ties keep the order of the parts.

    Each part comes with its earliest time and is not touched before then, so only parts that
    overlap are in memory together.
    """
    heap: list[tuple[int, int, Any, Iterator[Any]]] = [
        (start_ns, rank, None, part) for rank, (start_ns, part) in enumerate(parts)
    ]
    heapq.heapify(heap)
    while heap:
        _, rank, item, part = heap[0]
        if item is not None:
            yield item
        if (item := next(part, None)) is None:
            heapq.heappop(heap)
        else:
            heapq.heapreplace(heap, (item[0], rank, item, part))


def read_ahead(records: Iterator[Record]) -> Generator[Record, None, None]:
    """Yield the same records, which a thread reads. Close the result to end the thread."""
    thread = ThreadPoolExecutor(1, "bag reader")
    try:
        reading = deque(thread.submit(_next_batch, records) for _ in range(_BATCHES_AHEAD))
        while batch := reading.popleft().result():
            reading.append(thread.submit(_next_batch, records))
            yield from batch
    finally:
        thread.shutdown(cancel_futures=True)


def _next_batch(records: Iterator[Record]) -> list[Record]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record[2]) + OVERHEAD_BYTES
        if size >= BATCH_BYTES:
            break
    return batch
