"""Write an MCAP file as rosbag2 does: in indexed chunks, with a checksum on the summary alone."""

import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import lz4.frame
import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode

import sensor_noise_ros
from sensor_noise_ros.bag import metadata
from sensor_noise_ros.bag.contents import Buffer, Dialect, Extra, Outgoing, Pieces, Topic
from sensor_noise_ros.bag.mcap_file import CHECKSUM, MAGIC, MESSAGE, RECORD

_CHUNK_BYTES = 2**20
# That of rosbag2, unless a preset names another.
_ZSTD_LEVEL = 1
_MESSAGE_HEAD = struct.Struct(RECORD.format + MESSAGE.format[1:])


class McapWriter:
    """Takes messages in time order.

    Chunks are laid out here, as the library's writer copies each message three times, and holds
    the interpreter lock meanwhile. With that writer, `bag` takes 12 % more processor time on the
    benchmark's vehicle, and 86 % more with zstd, whose level it fixes at 3.
    """

    suffix = ".mcap"

    def __init__(self, path: Path, topics: Sequence[Topic], dialect: Dialect) -> None:
        self._dialect = dialect
        self._keys = {topic.name: key for key, topic in enumerate(topics, 1)}
        self._schemas, self._channels = _declarations(topics)
        self._chunks: list[records.ChunkIndex] = []
        self._attachments: list[records.AttachmentIndex] = []
        self._metadata: list[records.MetadataIndex] = []
        self._counts: Counter[int] = Counter()
        self._zstd = zstandard.ZstdCompressor(_ZSTD_LEVEL, threads=2)
        self._stream = path.open("xb", buffering=2**16)
        header = records.Header("ros2", f"sensor_noise_ros {sensor_noise_ros.__version__}")
        self._stream.write(MAGIC + _packed([header, *self._schemas, *self._channels]))

    def write(self, messages: Sequence[Outgoing]) -> None:
        """Append messages."""
        first = 0
        while first < len(messages):
            first = self._write_chunk(messages, first)

    def add_extra(self, extra: Extra) -> None:
        """Append an attachment or a metadata record."""
        offset = self._stream.tell()
        length = self._stream.write(_packed([extra]))
        if isinstance(extra, records.Metadata):
            self._metadata.append(records.MetadataIndex(offset, length, extra.name))
        else:
            about = extra.log_time, extra.create_time, len(extra.data), extra.name, extra.media_type
            self._attachments.append(records.AttachmentIndex(offset, length, *about))

    def finish(self, description: dict[str, Any]) -> None:
        """Write the description and the summary."""
        if metadata.is_kept_in_storage(self._dialect):
            about = {"serialized_metadata": metadata.dump(description)}
        else:
            about = {"ROS_DISTRO": self._dialect.distro}
        self.add_extra(records.Metadata("rosbag2", about))
        groups: dict[Opcode, Sequence[records.McapRecord]] = {
            Opcode.SCHEMA: self._schemas,
            Opcode.CHANNEL: self._channels,
            Opcode.STATISTICS: [self._statistics()],
            Opcode.CHUNK_INDEX: self._chunks,
            Opcode.ATTACHMENT_INDEX: self._attachments,
            Opcode.METADATA_INDEX: self._metadata,
        }
        self._stream.write(_packed([records.DataEnd(0)]))

        start, summary, offsets = self._stream.tell(), b"", []
        for opcode, members in groups.items():
            if group := _packed(members):
                offsets.append(records.SummaryOffset(opcode, start + len(summary), len(group)))
                summary += group
        footer = records.Footer(start, start + len(summary), 0)
        summary += _packed([*offsets, footer])[: -CHECKSUM.size]
        self._stream.write(summary + CHECKSUM.pack(zlib.crc32(summary)) + MAGIC)

    def close(self) -> None:
        """Let go of the file, finished or not."""
        self._stream.close()

    def _write_chunk(self, messages: Sequence[Outgoing], first: int) -> int:
        """Write one chunk from a message on, and return the first message that is left."""
        parts: list[Buffer] = []
        # For each channel, its messages' times and offsets in turn.
        places: dict[int, list[int]] = defaultdict(list)
        end, size = first, 0
        while end < len(messages) and size < _CHUNK_BYTES:
            record_ns, topic, data, (transit_ns, sequence) = messages[end]
            key, length = self._keys[topic], MESSAGE.size + len(data)
            sent_ns = record_ns - transit_ns
            parts.append(
                _MESSAGE_HEAD.pack(Opcode.MESSAGE, length, key, sequence, record_ns, sent_ns)
            )
            parts += data.parts if isinstance(data, Pieces) else (data,)
            places[key] += (record_ns, size)
            end, size = end + 1, size + RECORD.size + length

        parts = self._compressed(parts, size)
        name, stored = self._dialect.compression.encode(), sum(map(len, parts))
        start_ns, end_ns = messages[first][0], messages[end - 1][0]
        head = struct.pack(
            f"<QQQII{len(name)}sQ", start_ns, end_ns, size, 0, len(name), name, stored
        )
        chunk_start = self._stream.tell()
        self._stream.writelines([RECORD.pack(Opcode.CHUNK, len(head) + stored), head, *parts])
        chunk_end = self._stream.tell()
        index_offsets = {key: self._write_index(key, each) for key, each in places.items()}
        self._chunks.append(
            records.ChunkIndex(
                message_start_time=start_ns,
                message_end_time=end_ns,
                chunk_start_offset=chunk_start,
                chunk_length=chunk_end - chunk_start,
                message_index_offsets=index_offsets,
                message_index_length=self._stream.tell() - chunk_end,
                compression=self._dialect.compression,
                compressed_size=stored,
                uncompressed_size=size,
            )
        )
        return end

    def _compressed(self, parts: list[Buffer], size: int) -> list[Buffer]:
        if self._dialect.compression == "zstd":
            frame = self._zstd.compressobj(size)
            return [*map(frame.compress, parts), frame.flush()]
        if self._dialect.compression == "lz4":
            return [lz4.frame.compress(b"".join(parts))]
        return parts

    def _write_index(self, key: int, places: list[int]) -> int:
        offset = self._stream.tell()
        index = struct.pack(f"<HI{len(places)}Q", key, 8 * len(places), *places)
        self._stream.write(RECORD.pack(Opcode.MESSAGE_INDEX, len(index)) + index)
        self._counts[key] += len(places) // 2
        return offset

    def _statistics(self) -> records.Statistics:
        return records.Statistics(
            message_count=self._counts.total(),
            schema_count=len(self._schemas),
            channel_count=len(self._channels),
            attachment_count=len(self._attachments),
            metadata_count=len(self._metadata),
            chunk_count=len(self._chunks),
            message_start_time=self._chunks[0].message_start_time if self._chunks else 0,
            message_end_time=self._chunks[-1].message_end_time if self._chunks else 0,
            channel_message_counts=self._counts,
        )


def _declarations(topics: Sequence[Topic]) -> tuple[list[records.Schema], list[records.Channel]]:
    # Schema 0 stands for none.
    keys: dict[tuple[str, str, bytes], int] = {("", "", b""): 0}
    channels = []
    for key, topic in enumerate(topics, 1):
        about = {"offered_qos_profiles": topic.offered_qos, **dict(topic.annotations)}
        if topic.type_hash:
            about["topic_type_hash"] = topic.type_hash
        schema = (topic.type, topic.definition_encoding, topic.definition)
        schema_key = keys.setdefault(schema, len(keys))
        channels.append(
            records.Channel(key, topic.stored_name, topic.serialization, about, schema_key)
        )
    schemas = [
        records.Schema(id=key, name=name, encoding=encoding, data=text)
        for (name, encoding, text), key in keys.items()
        if key
    ]
    return schemas, channels


def _packed(members: Iterable[records.McapRecord]) -> bytes:
    builder: Any = RecordBuilder()
    for record in members:
        record.write(builder)
    return builder.end()
