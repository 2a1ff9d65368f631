"""The new bag is a faithful copy, in the input's dialect, and is whole or absent."""

import os
import signal
import sqlite3
import struct
import subprocess
import sys
import threading
import tracemalloc
import zlib
from contextlib import closing
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import yaml
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import make_reader
from mcap.records import Chunk, MessageIndex
from mcap.stream_reader import get_chunk_data_stream
from rosbags.highlevel import AnyReader
from support import bags, build

from sensor_noise_ros.bag import qos
from sensor_noise_ros.bag.contents import Dialect, Pieces, Topic
from sensor_noise_ros.bag.degrade import degrade_bag
from sensor_noise_ros.bag.recording import open_recording
from sensor_noise_ros.bag.writer import new_bag
from sensor_noise_ros.errors import BagError

NOISY = bags.sensor("imu", "/imu", preset="typical")


def mcap_contents(path):
    with path.open("rb") as stream:
        reader = make_reader(stream, validate_crcs=True)
        summary = reader.get_summary()
        channels = [
            (each.topic, each.metadata, summary.schemas[each.schema_id])
            for each in summary.channels.values()
        ]
        messages = [
            (channel.topic, message.log_time, message.publish_time, message.data)
            for _, channel, message in reader.iter_messages(log_time_order=False)
        ]
        return channels, messages, {chunk.compression for chunk in summary.chunk_indexes}


def test_ideal_mcap_is_identical(tmp_path):
    about = {"offered_qos_profiles": qos.latched(9) + "  ", "topic_type_hash": "RIHS01_00"}
    channels = [
        ("/imu", "sensor_msgs/msg/Imu", "unknown", "", about),
        ("/custom", "acme/msg/Custom", "ros2msg", "# Über\nint8 a\n", about),
        ("/silent", "acme/msg/Silent", "", "", {"offered_qos_profiles": ""}),
    ]
    padded = build.cdr(build.imu(5)) + b"\7\7"
    records = [(10, 1, b"a"), (10, 0, padded), (10, 1, b""), (11, 0, b"broken"), (11, 1, b"c")]
    path = bags.write_bare_mcap(tmp_path / "in.mcap", channels, records)
    out, reports, log = bags.degraded(path, bags.sensor("imu", "/imu"))
    assert mcap_contents(out / "out_0.mcap") == mcap_contents(path)
    assert (reports["/imu"].degraded, log) == (2, [])
    assert bags.description_of(out)["version"] == 9


def test_an_old_database_keeps_humbles_form(tmp_path):
    topics = [("/imu", "sensor_msgs/msg/Imu", qos.latched(5)), ("/silent", "acme/msg/Silent", "")]
    path = bags.write_bare_db3(tmp_path / "in.db3", topics, [(9, 0, build.cdr(build.imu(5)))])
    out, _, _ = bags.degraded(path, NOISY)
    assert bags.query(out, "SELECT name, type, offered_qos_profiles FROM topics") == topics
    assert bags.query(out, "SELECT schema_version FROM schema") == [(3,)]
    description = bags.description_of(out)
    about = description["topics_with_message_count"][0]["topic_metadata"]
    assert (description["version"], about["offered_qos_profiles"]) == (5, topics[0][2])
    ((record_ns,),) = bags.query(out, "SELECT timestamp FROM messages")
    assert description["files"][0]["starting_time"] == {"nanoseconds_since_epoch": record_ns}


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("version", [8, 9])
def test_newer_bags_keep_their_description(tmp_path, storage, version):
    path = bags.write_bag(tmp_path / "in", bags.imu_records(), storage, version=version)
    bags.redescribe(path, ros_distro="jazzy", custom_data={"release": 1.25})
    out, _, _ = bags.degraded(path, NOISY)
    before, after = bags.description_of(path), bags.description_of(out)
    for key in ("version", "storage_identifier", "ros_distro", "topics_with_message_count"):
        assert after[key] == before[key]
    assert after["custom_data"] == {"release": "1.25"}
    with AnyReader([out]) as reader:
        assert len([reader.deserialize(d, c.msgtype) for c, _, d in reader.messages()]) == 20
    if storage == "sqlite3":
        assert yaml.safe_load(bags.query(out, "SELECT metadata FROM metadata")[0][0]) == after
        definitions = "SELECT * FROM message_definitions"
        assert bags.query(out, definitions) == bags.query(path, definitions)


@pytest.mark.parametrize("compression", ["", "zstd", "lz4"])
def test_an_mcap_is_indexed_as_its_specification_says(tmp_path, compression):
    topics = [Topic(name, "acme/msg/Blob") for name in ("/a", "/b", "/silent")]
    records = [(10 + n, topics[n % 2].name, bytes([n]) * 4000 * n) for n in range(60)]
    with new_bag(tmp_path / "out", topics, Dialect("mcap", compression=compression)) as writer:
        for record_ns, topic, data in records:
            writer.write(record_ns, topic, Pieces(data[:7], memoryview(data)[7:]), (2, 0))
    path = tmp_path / "out/out_0.mcap"
    _, messages, compressions = mcap_contents(path)
    assert messages == [(topic, ns, ns - 2, data) for ns, topic, data in records]
    assert compressions == {compression}

    # rosbag2 finds messages by their index, which the Python library passes over.
    whole = path.read_bytes()
    summary = make_reader(BytesIO(whole)).get_summary()
    assert summary.statistics.channel_message_counts == {1: 30, 2: 30}
    assert summary.statistics.chunk_count == len(summary.chunk_indexes) > 2
    indexed = []
    for chunk in summary.chunk_indexes:
        stored = Chunk.read(ReadDataStream(BytesIO(whole[chunk.chunk_start_offset + 9 :])))
        stream, size = get_chunk_data_stream(stored)
        inner = stream.read(size)
        for key, offset in chunk.message_index_offsets.items():
            for ns, place in MessageIndex.read(
                ReadDataStream(BytesIO(whole[offset + 9 :]))
            ).records:
                assert struct.unpack_from("<B8xH4xQ", inner, place) == (Opcode.MESSAGE, key, ns)
                assert chunk.message_start_time <= ns <= chunk.message_end_time
                indexed.append(ns)
    assert sorted(indexed) == [ns for ns, _, _ in records]
    start, _, checksum = struct.unpack("<QQI", whole[-28:-8])
    assert zlib.crc32(whole[start:-12]) == checksum


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("kind", ["camera", "lidar"])
def test_large_arrays_are_written_as_rosbags_encodes_them(tmp_path, storage, kind):
    values = np.random.default_rng(0).integers(1, 99, (151, 151, 3), np.uint8)
    message = build.image(build.SECOND, values, "rgb8")
    if kind == "lidar":
        message = replace(build.xyz_cloud(build.SECOND, values.reshape(-1, 3)), is_dense=True)
    path = bags.write_bag(tmp_path / "in", [(build.SECOND, "/data", message)], storage)
    out, _, _ = bags.degraded(path, bags.sensor(kind, "/data", timing={"clock_offset": 1.0}))
    expected = build.cdr(replace(message, header=build.header(2 * build.SECOND)))
    assert bags.read_bytes(out) == [(build.SECOND, "/data", expected)]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_name_without_a_slash_is_found_and_kept(tmp_path, storage):
    path = bags.write_bag(tmp_path / "in", bags.imu_records(topic="imu"), storage)
    out, reports, _ = bags.degraded(path, NOISY)
    assert reports["/imu"].degraded == len(bags.read_bytes(out, ["/imu"])) == 20
    for place in (out, next(out.glob("out_0.*"))):
        with AnyReader([place]) as reader:
            assert list(reader.topics) == ["imu"]


def test_a_services_definition_is_kept(tmp_path):
    path = bags.write_bag(tmp_path / "in", bags.imu_records(), "sqlite3")
    with closing(sqlite3.connect(path / "in.db3")) as database, database:
        database.executescript(
            "INSERT INTO topics VALUES (2, '/a/_service_event', 'a/srv/Add_Event', 'cdr', '', '');"
            "INSERT INTO message_definitions VALUES (2, 'a/srv/Add', 'ros2msg', 'int8 a\n---', '');"
        )
    definitions = "SELECT * FROM message_definitions"
    assert bags.query(bags.degraded(path, NOISY)[0], definitions) == bags.query(path, definitions)


def test_nothing_is_overwritten(tmp_path):
    path = bags.write_bag(tmp_path / "in", bags.imu_records())
    (tmp_path / "out").mkdir()
    with pytest.raises(BagError, match="already exists"):
        bags.degraded(path, NOISY)


def test_a_target_that_appears_meanwhile_is_left_alone(tmp_path):
    path = bags.write_bag(tmp_path / "in", [*bags.imu_records(), (2 * build.SECOND, "/imu", b"?")])
    with pytest.raises(BagError, match="already exists"):
        degrade_bag([NOISY], path, tmp_path / "out", log=lambda _: (tmp_path / "out").mkdir())
    assert not list((tmp_path / "out").iterdir())


def test_parents_are_made_and_the_bag_is_not_private(tmp_path):
    path = bags.write_bag(tmp_path / "in", bags.imu_records())
    out, _, _ = bags.degraded(path, NOISY, folder=tmp_path / "a" / "b")
    assert out.stat().st_mode == out.parent.stat().st_mode
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a", "in"]
    with pytest.raises(BagError, match="Cannot write"):
        bags.degraded(path, NOISY, folder=path / "metadata.yaml")


def run_apart(path, preparation, log="print"):
    script = f"""
import resource, signal, sys
from pathlib import Path
from sensor_noise_ros.bag.degrade import degrade_bag
from sensor_noise_ros.params.configuration import Configuration
signal.signal(signal.SIGINT, signal.default_int_handler)
{preparation}
source = Path(sys.argv[1])
rig = [Configuration("topic", "imu", {{"input": "/imu"}})]
degrade_bag(rig, source, source.with_name("out"), log={log})
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-B", "-c", script, path]
    return subprocess.run(command, env=environment, capture_output=True, timeout=120, check=False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(tmp_path, number):
    path = bags.write_bag(tmp_path / "in", [*bags.imu_records(), (2 * build.SECOND, "/imu", b"?")])
    result = run_apart(path, "", log=f"lambda _: signal.raise_signal({int(number)})")
    assert result.returncode in (-number, 128 + number)
    assert list(tmp_path.iterdir()) == [path]


def test_a_killed_run_leaves_no_bag(tmp_path):
    path = bags.write_bag(tmp_path / "in", [*bags.imu_records(), (2 * build.SECOND, "/imu", b"?")])
    result = run_apart(path, "", log="lambda _: signal.raise_signal(signal.SIGKILL)")
    assert result.returncode == -signal.SIGKILL
    assert [each.name[:16] for each in sorted(tmp_path.iterdir())] == [".unfinished-out-", "in"]
    assert not list(tmp_path.glob(".*/**/metadata.yaml"))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_run_that_fails_midway_leaves_no_thread(tmp_path, storage):
    filler = [(2 * build.SECOND + n, "/blob", bytes(2**20)) for n in range(20)]
    records = [*bags.imu_records(), (2 * build.SECOND - 1, "/imu", b"?"), *filler]
    path = bags.write_bag(tmp_path / "in", records, storage, types={"/blob": "std_msgs/msg/String"})
    with pytest.raises(ZeroDivisionError):
        degrade_bag([NOISY], path, tmp_path / "out", log=lambda _: 1 / 0)
    assert not [each for each in threading.enumerate() if each.name.startswith("bag ")]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_full_disk_leaves_nothing(tmp_path, storage):
    filler = [(2 * build.SECOND + n, "/blob", bytes(2**20)) for n in range(10)]
    types = {"/blob": "std_msgs/msg/String"}
    path = bags.write_bag(tmp_path / "in", bags.imu_records() + filler, storage, types=types)
    result = run_apart(path, "resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))")
    assert b"BagError: Cannot write" in result.stderr.splitlines()[-1]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_memory_does_not_grow_with_the_bag(tmp_path, storage):
    pixels = np.zeros((1024, 1024), np.uint8)
    times = range(build.SECOND, 11 * build.SECOND, build.SECOND // 10)
    records = [(ns, "/image", build.image(ns, pixels, "mono8")) for ns in times]
    path = bags.write_bag(tmp_path / "in", records, storage)
    late = bags.sensor("topic", "/image", timing={"latency": 0.3}, dropout={"probability": 0.5})
    tracemalloc.start()
    try:
        bags.degraded(path, late)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(records) * pixels.size / 3


@pytest.mark.parametrize("folder", ["bags_ros1", "bags_ros2"])
def test_public_recordings_round_trip(tmp_path, folder):
    paths = sorted(build.shared_data(folder).iterdir())
    assert paths
    for path in paths:
        with open_recording(path) as recording:
            topics = recording.topics
        rig = [bags.sensor("topic", name, f"s{n}") for n, name in enumerate(topics)]
        out, _, log = bags.degraded(path, *rig, folder=tmp_path / path.name)
        assert bags.read_bytes(out) == bags.read_bytes(path)
        assert all(line.endswith("has no messages.") for line in log)
        with open_recording(out) as recording:
            assert recording.topics == topics
        if path.suffix == ".mcap":
            count = len(mcap_contents(path)[1])
        elif path.is_dir():
            count = bags.description_of(path)["message_count"]
        else:
            with AnyReader([path]) as reader:
                count = reader.message_count
        assert bags.description_of(out)["message_count"] == count
