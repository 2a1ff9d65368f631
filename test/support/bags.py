"""Write and read small bags. The writing is rosbags', so it is independent of ours."""

import sqlite3
from contextlib import closing

import yaml
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from support.build import SECOND, STORE, cdr, imu

from sensor_noise_ros.bag.degrade import degrade_bag
from sensor_noise_ros.bag.recording import open_recording
from sensor_noise_ros.messages.access import type_of
from sensor_noise_ros.params.configuration import Configuration


def write_bag(path, records, storage="mcap", *, types=None, qos=None, version=9, compression=None):
    """Write (record_ns, topic, message) records as a rosbag2 folder, and return its path.

    A message may be bytes. `types` gives the type of a topic that has only such messages, or none.
    `qos` gives rosbags' profiles by topic. `compression` is `file`, `message` or `storage`.
    """
    records = list(records)
    types = {
        topic: type_of(message) for _, topic, message in records if not isinstance(message, bytes)
    } | (types or {})
    writer = Writer(path, version=version, storage_plugin=StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        connections = {
            topic: writer.add_connection(
                topic, kind, typestore=STORE, offered_qos_profiles=(qos or {}).get(topic, ())
            )
            for topic, kind in types.items()
        }
        for record_ns, topic, message in records:
            data = message if isinstance(message, bytes) else cdr(message)
            writer.write(connections[topic], record_ns, data)
    return path


def read_bag(path, topics=None):
    """Return the (record_ns, topic, message) records of any recording, in time order."""
    with open_recording(path) as recording:
        return [
            (record_ns, topic, recording.decode(topic, data))
            for record_ns, topic, data, _ in recording.records(topics)
        ]


def read_bytes(path, topics=None):
    """Return the same with each message as its CDR bytes."""
    with open_recording(path) as recording:
        return [record[:3] for record in recording.records(topics)]


def write_bare_mcap(path, channels, records, profile="ros2", **options):
    """Write one MCAP file with the `mcap` package, and return its path.

    `channels` holds (topic, type, definition encoding, definition, metadata) tuples, and `records`
    (record_ns, channel index, bytes) ones. Each message was sent 3 ns before its record time.
    """
    with path.open("wb") as stream:
        writer = McapWriter(stream, **options)
        writer.start(profile)
        encoding = "cdr" if profile == "ros2" else profile
        keys = [
            writer.register_channel(
                topic, encoding, writer.register_schema(kind, language, text.encode()), about
            )
            for topic, kind, language, text, about in channels
        ]
        for record_ns, index, data in records:
            writer.add_message(keys[index], record_ns, data, record_ns - 3)
        writer.finish()
    return path


def write_bare_db3(path, topics, records):
    """Write a `.db3` file as Foxy does, without definitions, and return its path.

    `topics` holds (topic, type, QoS text) tuples, and `records` (record_ns, index, bytes) ones.
    """
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format,"
            " offered_qos_profiles);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, timestamp, topic_id, data);"
        )
        rows = [(key, *topic) for key, topic in enumerate(topics)]
        database.executemany("INSERT INTO topics VALUES (?, ?, ?, 'cdr', ?)", rows)
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", records)
    return path


def query(folder, statement):
    """Return the rows of a query on the one `.db3` file of a bag."""
    (path,) = folder.glob("*.db3")
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(statement).fetchall()


def description_of(folder):
    """Return what a bag's metadata.yaml says."""
    return yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]


def redescribe(folder, **changes):
    """Change what a bag's metadata.yaml says."""
    text = yaml.safe_dump({"rosbag2_bagfile_information": description_of(folder) | changes})
    (folder / "metadata.yaml").write_text(text)


def sensor(kind, topic, name=None, **params):
    """Return an ideal sensor with some errors set."""
    return Configuration(kind, name or kind, {"input": topic, "preset": "ideal", **params})


def degraded(source, *rig, keep_clean=False, folder=None):
    """Degrade a bag into `out` beside it, and return that path, the reports and the log."""
    target, lines = (folder or source.parent) / "out", []
    reports = degrade_bag(rig, source, target, keep_clean=keep_clean, log=lines.append)
    return target, reports, lines


def imu_records(count=20, topic="/imu"):
    """Return 100 Hz of IMU records, from the first second on."""
    times = range(SECOND, SECOND + count * SECOND // 100, SECOND // 100)
    return [(time_ns, topic, imu(time_ns)) for time_ns in times]
