"""Open a recording of any format, as ROS 2 topics and CDR messages."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import zstandard
from mcap.records import Attachment

from sensor_noise_ros.bag import mcap_file, metadata, qos, ros1_file, sqlite_file, unpacking
from sensor_noise_ros.bag.channels import Channel, Ros1Channels, merged, with_full_name
from sensor_noise_ros.bag.codec import Codec, codec_of
from sensor_noise_ros.bag.contents import (
    Buffer,
    Dialect,
    Extra,
    Record,
    StorageFile,
    Topic,
    in_time_order,
)
from sensor_noise_ros.errors import BagError, reading, suggestion
from sensor_noise_ros.messages.access import Message

_FORMATS: dict[bytes, Callable[[Path], StorageFile]] = {
    mcap_file.MAGIC: mcap_file.McapFile,
    sqlite_file.MAGIC: sqlite_file.SqliteFile,
    ros1_file.MAGIC: ros1_file.Ros1File,
}
# rosbag2's times are signed 64-bit numbers, and this leaves room for any latency.
_LAST_RECORD_NS = 2**62


class Recording:
    """An open recording. A ROS 1 message that cannot be translated appears as no bytes.

    Attributes:
        topics: By name, those without messages too.
        dialect: The form in which to write a bag that plays where this one does.
        is_ros1: Whether it is translated from ROS 1.
        notes: What the user should know about how it is read.
    """

    def __init__(
        self, path: Path, files: dict[Path, StorageFile], description: dict[str, Any]
    ) -> None:
        self.path = path
        self._files = files
        self._codecs: dict[str, Codec | None] = {}
        self._is_compressed = str(description.get("compression_mode")).lower() == "message"
        recorded = [topic for file in files.values() for topic in file.channels.values()]
        self.is_ros1 = any(topic.serialization == "ros1" for topic in recorded)
        ros1 = Ros1Channels(recorded) if self.is_ros1 else None
        self._channels = {
            place: {
                key: ros1.translated(topic) if ros1 else Channel(with_full_name(topic))
                for key, topic in file.channels.items()
            }
            for place, file in files.items()
        }
        self.notes = ros1.notes if ros1 else []
        self.topics = merged(
            channel.topic for channels in self._channels.values() for channel in channels.values()
        )
        self.dialect = Dialect() if ros1 else next(iter(files.values())).dialect
        if description and not ros1:
            self.dialect = metadata.described_dialect(self.dialect, description)
            self._reconcile(merged(map(with_full_name, metadata.described_topics(description))))
        # A QoS that cannot be read is better found now than when the copy is described.
        for offered in {topic.offered_qos for topic in self.topics.values()}:
            qos.parse(offered)
        if self.dialect.version > qos.NAMED_VERSION:
            raise BagError(
                f"{path} is a rosbag2 of version {self.dialect.version}, "
                f"but versions up to {qos.NAMED_VERSION} are known."
            )

    def topic(self, name: str) -> Topic:
        """Return a topic, or say that there is none and suggest the nearest."""
        if name not in self.topics:
            raise BagError(f"{self.path} has no topic '{name}'.{suggestion(name, self.topics)}")
        return self.topics[name]

    def messages(self, topics: Collection[str] | None = None) -> Iterator[tuple[str, int, bytes]]:
        """Yield the topic, record time and CDR bytes of all or some topics, in time order."""
        return ((topic, record_ns, data) for record_ns, topic, data, _ in self.records(topics))

    def records(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        """Yield the same with all that a copy needs."""
        names = {self.topic(name).name for name in (self.topics if topics is None else topics)}
        parts = [(file.start_ns, self._read(place, names)) for place, file in self._files.items()]
        return parts[0][1] if len(parts) == 1 else in_time_order(parts)

    def extras(self) -> Iterator[Extra]:
        """Yield MCAP's attachments and metadata records. One that split files repeat comes once."""
        earlier: set[str] = set()
        for place, file in self._files.items():
            keys = set()
            with reading(place):
                for extra in file.extras():
                    keys.add(key := _fingerprint(extra))
                    if key not in earlier:
                        yield extra
            earlier |= keys

    def codec(self, topic: str) -> Codec | None:
        """Return a topic's codec; None if neither the bag nor its distribution defines the type."""
        if topic not in self._codecs:
            self._codecs[topic] = codec_of(self.topic(topic), self.dialect)
        return self._codecs[topic]

    def decode(self, topic: str, data: Buffer) -> Message:
        """Return a rosbags message, or raise a MalformedMessageError."""
        return self._known_codec(topic).decode(data)

    def encode(self, topic: str, message: Message) -> memoryview:
        """Return the CDR bytes of a message of a topic's type."""
        return self._known_codec(topic).encode(message)

    def _known_codec(self, topic: str) -> Codec:
        if codec := self.codec(topic):
            return codec
        kind = self.topics[topic].type
        raise BagError(f"{self.path} has no usable definition of {kind}, the type of '{topic}'.")

    def _reconcile(self, described: dict[str, Topic]) -> None:
        """Take the QoS from `metadata.yaml`, as a player does, and hold the files to its counts."""
        for name, promised in described.items():
            stored = self.topics.get(name, replace(promised, count=0))
            if stored.count < promised.count:
                raise BagError(
                    f"{self.path} is incomplete: {metadata.FILE_NAME} lists {promised.count} "
                    f"messages on '{name}', but the files hold {stored.count}. To use it as it "
                    "is, run `ros2 bag reindex` on it."
                )
            if promised.offered_qos not in ("", stored.offered_qos) and (
                qos.parse(promised.offered_qos) != qos.parse(stored.offered_qos)
            ):
                stored = replace(stored, offered_qos=promised.offered_qos)
            self.topics[name] = replace(stored, type_hash=stored.type_hash or promised.type_hash)

    def _read(self, place: Path, names: set[str]) -> Iterator[Record]:
        channels = {
            k: each for k, each in self._channels[place].items() if each.topic.name in names
        }
        if not channels:
            return
        counts: Counter[int] = Counter()
        zstd = zstandard.ZstdDecompressor() if self._is_compressed else None
        latest_ns = 0
        with reading(place):
            for record_ns, key, stored, envelope in self._files[place].read(channels):
                if not latest_ns <= record_ns <= _LAST_RECORD_NS:
                    raise ValueError(f"a record time of {record_ns} ns is out of place")
                latest_ns = record_ns
                topic, translate = channels[key]
                counts[key] += 1
                data = _decompressed(zstd, stored) if zstd else stored
                yield record_ns, topic.name, translate(data) if translate else data, envelope
        for key, (topic, _) in channels.items():
            if counts[key] != topic.count:
                raise BagError(
                    f"{place} is damaged: its index lists {topic.count} messages on "
                    f"'{topic.name}', but it holds {counts[key]}."
                )


@contextmanager
def open_recording(path: Path | str) -> Iterator[Recording]:
    """Open a rosbag2 folder or its `metadata.yaml`, an MCAP or `.db3` file, or a ROS 1 bag.

    The format is told from the contents, whatever the name.
    """
    path = Path(path)
    with ExitStack() as stack:
        with reading(path):
            if path.name == metadata.FILE_NAME and path.is_file():
                path = path.parent
            description, places = _open_folder(path) if path.is_dir() else ({}, [path])
            files = {place: _open_file(place, stack) for place in places}
            recording = Recording(path, files, description)
        yield recording


def _open_folder(folder: Path) -> tuple[dict[str, Any], list[Path]]:
    index = folder / metadata.FILE_NAME
    if not index.exists():
        raise BagError(
            f"{folder} has no {metadata.FILE_NAME}. Name a rosbag2 folder or a single file, or "
            "run `ros2 bag reindex` on a recording that was interrupted."
        )
    with reading(index):
        description = metadata.load(index.read_text("utf-8-sig"))
        places = [_place_of(name, folder) for name in description["relative_file_paths"]]
    if not places:
        raise BagError(f"{index} lists no files.")
    return description, places


def _place_of(name: str, folder: Path) -> Path:
    # Windows writes backslashes, and before Foxy a path began with the folder's own name.
    listed = PureWindowsPath(name)
    beside, as_listed = folder / listed.name, folder / listed.as_posix()
    return as_listed if as_listed.exists() and not beside.exists() else beside


def _open_file(path: Path, stack: ExitStack) -> StorageFile:
    with reading(path):
        with path.open("rb") as stream:
            start = stream.read(16)
        if start.startswith(unpacking.MAGIC):
            return unpacking.open_packed(path, _open_file, stack)
        for magic, open_format in _FORMATS.items():
            if start.startswith(magic):
                return stack.enter_context(closing(open_format(path)))
    found = "is not an MCAP, sqlite3 or ROS 1 recording" if start else "is empty"
    raise BagError(f"{path} {found}.")


def _fingerprint(extra: Extra) -> str:
    if isinstance(extra, Attachment):
        return repr(replace(extra, data=hashlib.sha256(extra.data).digest()))
    return repr(extra)


def _decompressed(zstd: zstandard.ZstdDecompressor, data: bytes) -> bytes:
    frame = zstd.decompressobj()
    message = frame.decompress(data)
    if not frame.eof:
        raise EOFError("a compressed message ends early")
    return message
