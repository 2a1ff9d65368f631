"""Read MCAP storage, with the ros2 or the ros1 profile."""

import os
import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from io import BytesIO
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Attachment, Channel, Chunk, Message, Metadata, Schema
from mcap.stream_reader import StreamReader, get_chunk_data_stream
from mcap.summary import Summary

from sensor_noise_ros.bag import metadata, qos
from sensor_noise_ros.bag.contents import Dialect, Extra, Stored, Topic, in_time_order
from sensor_noise_ros.errors import BagError

MAGIC = b"\x89MCAP0\r\n"
RECORD = struct.Struct("<BQ")  # opcode, length
MESSAGE = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
CHECKSUM = struct.Struct("<I")
_PLAIN_CHUNK = struct.Struct("<24xIIQ")  # checksum, length of the compression's name, size
_BLOCK_BYTES = 2**20
_OWN_KEYS = ("offered_qos_profiles", "topic_type_hash")


class _Block(NamedTuple):
    """A stretch of records that is read in one go. `channels` is empty if they are not known."""

    start_ns: int
    offset: int
    length: int
    channels: Collection[int] = ()


class McapFile:
    """Reads a finished MCAP file, with or without an index.

    Messages are cut from their chunks here, as the library's iterator makes several objects for
    each and queues them one by one.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as stream:
            reader = SeekingReader(stream)
            stream.seek(-len(MAGIC), os.SEEK_END)
            if stream.read() != MAGIC:
                raise BagError(f"{path} is cut short. `mcap recover` can save what it holds.")
            summary = reader.get_summary() or Summary()
            counts = _listed_counts(summary) or _recount(stream, summary)
            self.channels = {
                key: _topic(channel, summary, counts.get(key, 0))
                for key, channel in sorted(summary.channels.items())
            }
            self._blocks = [
                _Block(
                    chunk.message_start_time,
                    chunk.chunk_start_offset,
                    chunk.chunk_length,
                    tuple(chunk.message_index_offsets),
                )
                for chunk in summary.chunk_indexes
            ] or _scan(stream)
            self.start_ns = min((block.start_ns for block in self._blocks), default=0)
            places = _places_of_extras(stream, summary)
            self._attachments = places[Opcode.ATTACHMENT]
            records = [
                Metadata.read(ReadDataStream(BytesIO(_content(stream, offset))))
                for offset in places[Opcode.METADATA]
            ]

        self._metadata = [each for each in records if each.name != "rosbag2"]
        own = [each for each in records if each.name == "rosbag2"]
        about = {key: value for record in own for key, value in record.metadata.items()}
        self.dialect = Dialect(
            "mcap",
            metadata.inferred_version(self.channels.values()),
            about.get("ROS_DISTRO", ""),
            compression=max((chunk.compression for chunk in summary.chunk_indexes), default=""),
        )
        if text := about.get("serialized_metadata"):
            self.dialect = metadata.described_dialect(self.dialect, metadata.load(text))

    def read(self, channels: Collection[int]) -> Iterator[Stored]:
        """Yield the messages of some channels, in the order of their record times."""
        wanted = set(channels)
        with self._path.open("rb") as stream:
            yield from in_time_order(
                (block.start_ns, _read_block(stream, block, wanted))
                for block in self._blocks
                if not block.channels or not wanted.isdisjoint(block.channels)
            )

    def extras(self) -> Iterator[Extra]:
        """Yield its attachments, and its metadata records other than rosbag2's."""
        with self._path.open("rb") as stream:
            for offset in self._attachments:
                yield _attachment(_content(stream, offset))
        yield from self._metadata

    def close(self) -> None:
        """Do nothing: the file is open only while it is read."""


def _listed_counts(summary: Summary) -> dict[int, int]:
    """Return the number of messages on each channel, if the summary leaves nothing out."""
    if summary.statistics is None:
        return {}
    counts = {
        key: summary.statistics.channel_message_counts.get(key, 0) for key in summary.channels
    }
    has_schemas = {each.schema_id for each in summary.channels.values()} <= {0, *summary.schemas}
    return (
        counts if has_schemas and sum(counts.values()) == summary.statistics.message_count else {}
    )


def _recount(stream: BinaryIO, summary: Summary) -> dict[int, int]:
    """Read a whole file to count its messages, and add to the summary what it lacks."""
    counts: Counter[int] = Counter()
    stream.seek(0)
    for record in StreamReader(stream).records:
        if isinstance(record, Message):
            counts[record.channel_id] += 1
        elif isinstance(record, Channel):
            summary.channels[record.id] = record
        elif isinstance(record, Schema):
            summary.schemas[record.id] = record
    if not counts.keys() <= summary.channels.keys():
        raise ValueError("some of its messages belong to no topic")
    return counts


def _places_of_extras(stream: BinaryIO, summary: Summary) -> dict[int, list[int]]:
    """Return the offsets of the attachments and of the metadata records, by opcode."""
    places: dict[int, list[int]] = {
        Opcode.ATTACHMENT: [each.offset for each in summary.attachment_indexes],
        Opcode.METADATA: [each.offset for each in summary.metadata_indexes],
    }
    indexed, counted = tuple(map(len, places.values())), summary.statistics
    if counted and indexed == (counted.attachment_count, counted.metadata_count):
        return places
    places = {opcode: [] for opcode in places}
    position, opcode = len(MAGIC), int(Opcode.HEADER)
    while opcode not in (Opcode.DATA_END, Opcode.FOOTER):
        stream.seek(position)
        opcode, length = RECORD.unpack(stream.read(RECORD.size))
        if opcode in places:
            places[opcode].append(position)
        position += RECORD.size + length
    return places


def _content(stream: BinaryIO, offset: int) -> bytes:
    """Return the record at an offset, without its opcode and length."""
    size = stream.seek(0, os.SEEK_END)
    stream.seek(offset)
    _, length = RECORD.unpack(stream.read(RECORD.size))
    if offset + RECORD.size + length > size:
        raise EOFError("a record runs past the end of the file")
    return stream.read(length)


def _attachment(content: bytes) -> Attachment:
    stream = ReadDataStream(BytesIO(content))
    attachment = Attachment.read(stream)
    fields = memoryview(content)[: stream.count - CHECKSUM.size]
    if CHECKSUM.unpack_from(content, len(fields))[0] not in (0, zlib.crc32(fields)):
        raise ValueError(f"the attachment '{attachment.name}' does not match its checksum")
    return attachment


def _topic(channel: Channel, summary: Summary, count: int) -> Topic:
    schema = summary.schemas.get(channel.schema_id)
    offered = channel.metadata.get("offered_qos_profiles", "")
    if channel.metadata.get("latching") in ("1", "true"):
        offered = qos.latched(Dialect.version)
    return Topic(
        channel.topic,
        schema.name if schema else "",
        count,
        offered,
        channel.metadata.get("topic_type_hash", ""),
        schema.encoding if schema else "",
        schema.data if schema else b"",
        channel.message_encoding,
        annotations=tuple(each for each in channel.metadata.items() if each[0] not in _OWN_KEYS),
    )


def _scan(stream: BinaryIO) -> list[_Block]:
    """Divide a file that has no chunk index, as rosbag2's `fastwrite` preset writes it."""
    blocks, times = [], []
    offset = position = len(MAGIC)
    opcode = Opcode.HEADER
    while opcode not in (Opcode.DATA_END, Opcode.FOOTER):
        stream.seek(position)
        head = stream.read(RECORD.size + MESSAGE.size)
        opcode, length = RECORD.unpack_from(head)
        position += RECORD.size + length
        if opcode == Opcode.MESSAGE:
            times.append(MESSAGE.unpack_from(head, RECORD.size)[2])
        elif opcode == Opcode.CHUNK:
            times += struct.unpack_from("<Q", head, RECORD.size)
        if times and (position - offset >= _BLOCK_BYTES or opcode == Opcode.DATA_END):
            blocks.append(_Block(min(times), offset, position - offset))
            offset, times = position, []
    return blocks


def _read_block(stream: BinaryIO, block: _Block, wanted: set[int]) -> Iterator[Stored]:
    stream.seek(block.offset)
    yield from sorted(_messages(stream, block.length, wanted), key=itemgetter(0))


def _messages(stream: BinaryIO, size: int, wanted: set[int]) -> Iterator[Stored]:
    """Read the next bytes as records. A message in a plain chunk is copied only by its `read`."""
    while size:
        opcode, length = RECORD.unpack(stream.read(RECORD.size))
        size -= RECORD.size + length
        if size < 0:
            raise EOFError("a record runs past the end of its chunk")
        if opcode == Opcode.MESSAGE:
            channel, sequence, log_ns, publish_ns = MESSAGE.unpack(stream.read(MESSAGE.size))
            length -= MESSAGE.size
            if length < 0:
                raise EOFError("a message is shorter than its own heading")
            if channel in wanted:
                if len(data := stream.read(length)) < length:
                    raise EOFError("a message runs past the end of the file")
                yield log_ns, channel, data, (log_ns - publish_ns, sequence)
                continue
        end = stream.tell() + length
        if opcode == Opcode.CHUNK:
            yield from _messages(*_records_of_chunk(stream, length), wanted)
        stream.seek(end)


def _records_of_chunk(stream: BinaryIO, length: int) -> tuple[BinaryIO, int]:
    """Return a stream at the records of the chunk that comes next, and their size."""
    checksum, compression_length, size = _PLAIN_CHUNK.unpack(stream.read(_PLAIN_CHUNK.size))
    if not (checksum or compression_length) and size == length - _PLAIN_CHUNK.size:
        return stream, size
    stream.seek(-_PLAIN_CHUNK.size, os.SEEK_CUR)
    chunk = Chunk.read(ReadDataStream(BytesIO(stream.read(length))))
    inner, size = get_chunk_data_stream(chunk, validate_crc=True)
    return BytesIO(inner.read(size)), size
