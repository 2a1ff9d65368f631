"""rosbag2's sqlite3 storage, in every schema from Dashing's to Jazzy's."""

import sqlite3
import struct
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any

from sensor_noise_ros.bag import metadata
from sensor_noise_ros.bag.contents import (
    NO_ENVELOPE,
    Dialect,
    Extra,
    Outgoing,
    Pieces,
    Stored,
    Topic,
)
from sensor_noise_ros.errors import BagError

MAGIC = b"SQLite format 3\0"
# Page size, change counter, pages, and the change at which that number of pages was right.
_HEADER = struct.Struct(">16xH6xII60xI")

# A file that is not finished is deleted, so it needs no journal.
_HUMBLE_SCHEMA = """
PRAGMA page_size = 65536;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
CREATE TABLE metadata(
    id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL, metadata TEXT NOT NULL);
CREATE TABLE topics(
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
    serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);
CREATE TABLE messages(
    id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL,
    data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
"""
# Each statement waits for the interpreter lock. Older SQLites take 999 values in one.
_ROWS_AT_ONCE = 333
# Humble selects its columns by name, so it plays a file with these too.
_IRON_ADDITIONS = """
ALTER TABLE topics ADD COLUMN type_description_hash TEXT NOT NULL DEFAULT '';
CREATE TABLE message_definitions(
    id INTEGER PRIMARY KEY, topic_type TEXT NOT NULL, encoding TEXT NOT NULL,
    encoded_message_definition TEXT NOT NULL, type_description_hash TEXT NOT NULL);
"""


class SqliteFile:
    """Reads a `.db3` file, and writes nothing beside it.

    Args:
        path: The file.
        connection: One to use for every query, if SQLite cannot open the file by that path.
    """

    def __init__(self, path: Path, connection: sqlite3.Connection | None = None) -> None:
        self._path, self._connection = path.absolute(), connection
        _refuse_truncated(path)
        with self._connected() as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if not {"topics", "messages"} <= tables:
                raise BagError(f"{path} is a database, but not one of rosbag2's.")
            counts = dict(database.execute("SELECT topic_id, COUNT(*) FROM messages GROUP BY 1"))
            (start_ns,) = database.execute("SELECT MIN(timestamp) FROM messages").fetchone()
            rows = database.cursor()
            rows.row_factory = sqlite3.Row
            topics, definitions, schema, descriptions = (
                [dict(row) for row in rows.execute(f"SELECT * FROM {table}")]
                if table in tables
                else []
                for table in ("topics", "message_definitions", "schema", "metadata")
            )
        self.start_ns: int = start_ns or 0
        self.channels = {
            row["id"]: _topic(row, definitions, counts.get(row["id"], 0)) for row in topics
        }
        if not counts.keys() <= self.channels.keys():
            raise BagError(f"{path} is damaged: some of its messages belong to no topic.")
        version = metadata.inferred_version(self.channels.values())
        self.dialect = Dialect("sqlite3", version, schema[0]["ros_distro"] if schema else "")
        if descriptions:
            description = metadata.load(descriptions[-1]["metadata"])
            self.dialect = metadata.described_dialect(self.dialect, description)

    def read(self, channels: Collection[int]) -> Iterator[Stored]:
        """Yield the messages of some channels, in the order of their record times."""
        with self._connected() as database:
            for record_ns, channel, data in database.execute(
                "SELECT timestamp, topic_id, CAST(IFNULL(data, '') AS BLOB) FROM messages "
                f"WHERE +topic_id IN ({','.join(map(str, channels))}) ORDER BY timestamp, id"
            ):
                yield record_ns, channel, data, NO_ENVELOPE

    def extras(self) -> Iterator[Extra]:
        """Yield nothing: the format has no attachments."""
        return iter(())

    def close(self) -> None:
        """Do nothing: the file is open only while it is read."""

    def _connected(self) -> AbstractContextManager[sqlite3.Connection]:
        return nullcontext(self._connection) if self._connection else closing(_connect(self._path))


class SqliteWriter:
    """Writes a `.db3` file in Humble's schema, or in Iron's if there are definitions to keep."""

    suffix = ".db3"

    def __init__(self, path: Path, topics: Sequence[Topic], dialect: Dialect) -> None:
        self._dialect = dialect
        self._channels = {topic.name: key for key, topic in enumerate(topics, 1)}
        self._database = database = sqlite3.connect(path, check_same_thread=False)
        is_typed = any(topic.definition_encoding or topic.type_hash for topic in topics)
        database.executescript(_HUMBLE_SCHEMA + (_IRON_ADDITIONS if is_typed else ""))
        self._insert("schema", 4 if is_typed else 3, dialect.distro)
        for key, topic in enumerate(topics, 1):
            columns = (key, topic.stored_name, topic.type, topic.serialization, topic.offered_qos)
            self._insert("topics", *columns, *([topic.type_hash] if is_typed else []))
        defined = {e.defined_type or e.type: e for e in topics if e.definition_encoding}
        for type_name, topic in defined.items():
            definition = (topic.definition_encoding, topic.definition.decode(errors="replace"))
            self._insert("message_definitions", None, type_name, *definition, topic.type_hash)

    def write(self, messages: Sequence[Outgoing]) -> None:
        """Append messages."""
        for first in range(0, len(messages), _ROWS_AT_ONCE):
            rows = [
                (
                    self._channels[topic],
                    record_ns,
                    bytes(data) if isinstance(data, Pieces) else data,
                )
                for record_ns, topic, data, _ in messages[first : first + _ROWS_AT_ONCE]
            ]
            self._database.execute(
                f"INSERT INTO messages VALUES {','.join(['(NULL, ?, ?, ?)'] * len(rows))}",
                [value for row in rows for value in row],
            )

    def finish(self, description: dict[str, Any]) -> None:
        """Write the description, and commit."""
        if metadata.is_kept_in_storage(self._dialect):
            self._insert("metadata", None, self._dialect.version, metadata.dump(description))
        self._database.commit()

    def close(self) -> None:
        """Let go of the file, finished or not."""
        self._database.close()

    def _insert(self, table: str, *values: object) -> None:
        self._database.execute(
            f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values
        )


def _connect(path: Path) -> sqlite3.Connection:
    """Open a database for reading. One thread may read, and another give up on it."""
    uri = f"{path.resolve().as_uri()}?{'mode=ro' if _has_log(path) else 'immutable=1'}"
    return sqlite3.connect(uri, uri=True, check_same_thread=False)


def _has_log(path: Path) -> bool:
    """Tell whether a recorder that was killed left its last messages in a write-ahead log."""
    return path.with_name(f"{path.name}-wal").exists()


def _refuse_truncated(path: Path) -> None:
    """SQLite reads the missing end of a page as zeros, and reports nothing."""
    with path.open("rb") as stream:
        page_size, change, pages, counted_at = _HEADER.unpack(stream.read(_HEADER.size))
    page_size = 65536 if page_size == 1 else page_size
    size = path.stat().st_size
    missing = -size % page_size
    if change == counted_at and not _has_log(path):
        missing = pages * page_size - size
    if missing > 0:
        raise BagError(
            f"{path} is cut short by {missing} bytes. Copy it again, or let the `.recover` "
            "command of `sqlite3` save what it holds."
        )


def _topic(row: dict[str, Any], definitions: list[dict[str, Any]], count: int) -> Topic:
    by_type = {each["topic_type"]: each for each in definitions}
    # The events of a service, of type `Name_Event`, are defined by the service itself.
    service = "" if row["type"] in by_type else row["type"].removesuffix("_Event")
    definition = by_type.get(service or row["type"], {})
    return Topic(
        row["name"],
        row["type"],
        count,
        row.get("offered_qos_profiles", ""),
        row.get("type_description_hash", ""),
        definition.get("encoding", ""),
        definition.get("encoded_message_definition", "").encode(),
        row["serialization_format"],
        defined_type=service if definition else "",
    )
