"""Every format reads alike, and a damaged file is named."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType, IndexType
from support import bags, build

from sensor_noise_ros.bag.contents import Topic, in_time_order
from sensor_noise_ros.bag.recording import open_recording
from sensor_noise_ros.errors import BagError, MalformedMessageError

RECORDS = sorted(
    bags.imu_records() + [(build.SECOND + n, "/fix", build.fix(n)) for n in (5, 50_000_001)],
    key=lambda record: record[0],
)
AS_BYTES = [(record_ns, topic, build.cdr(message)) for record_ns, topic, message in RECORDS]
BLOB = ("/blob", "acme/msg/Blob", "unknown", "", {})


@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        *(("mcap", mode) for mode in (None, "file", "storage")),
        *(("sqlite3", mode) for mode in (None, "file", "message")),
    ],
)
def test_folders(tmp_path, storage, compression):
    path = bags.write_bag(tmp_path / "drive.bag", RECORDS, storage, compression=compression)
    assert bags.read_bytes(path) == bags.read_bytes(path / "metadata.yaml") == AS_BYTES
    assert bags.read_bytes(bags.degraded(path, bags.sensor("imu", "/imu"))[0]) == AS_BYTES


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bare_file_is_known_by_its_contents(tmp_path, storage):
    folder = bags.write_bag(tmp_path / "in", RECORDS, storage)
    path = next(folder.glob("in.*")).rename(tmp_path / "odd #1?.bag")
    with open_recording(path) as recording:
        assert {name: (each.type, each.count) for name, each in recording.topics.items()} == {
            "/imu": ("sensor_msgs/msg/Imu", 20),
            "/fix": ("sensor_msgs/msg/NavSatFix", 2),
        }
        assert (recording.dialect.storage, recording.dialect.version) == (storage, 9)
        (topic, record_ns, data), _ = recording.messages(["/fix"])
        assert record_ns == build.SECOND + 5
        assert recording.encode(topic, recording.decode(topic, data)) == data
        with pytest.raises(BagError, match=r"no topic '/fux'. Did you mean '/fix'"):
            recording.messages(["/fux"])


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_split_files_that_overlap_are_merged(tmp_path, storage):
    path = bags.write_bag(tmp_path / "a", RECORDS[1::2], storage)
    other = next(bags.write_bag(tmp_path / "b", RECORDS[::2], storage).glob("b.*"))
    shutil.move(other, path)
    bags.redescribe(path, relative_file_paths=[f"a{other.suffix}", f"a/{other.name}"])
    assert bags.read_bytes(path) == AS_BYTES


@pytest.mark.parametrize(
    "options",
    [
        {"chunk_size": 100, "compression": CompressionType.LZ4},
        {"use_chunking": False},
        {"chunk_size": 100, "index_types": IndexType.NONE},
        {"chunk_size": 100, "index_types": IndexType.CHUNK, "use_statistics": False},
        {"repeat_channels": False, "repeat_schemas": False},
        {"index_types": IndexType.NONE, "use_statistics": False, "use_summary_offsets": False}
        | {"repeat_channels": False, "repeat_schemas": False},
    ],
)
def test_mcap_is_sorted_however_it_is_indexed(tmp_path, options):
    times = np.random.default_rng(0).permutation(np.arange(10, 60)).tolist()
    records = [(time_ns, 0, bytes([time_ns]) * 50_000) for time_ns in times]
    path = bags.write_bare_mcap(tmp_path / "in.mcap", [BLOB], records, **options)
    assert bags.read_bytes(path) == [(ns, "/blob", data) for ns, _, data in sorted(records)]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.lists(st.integers(0, 9), min_size=1).map(sorted)))
def test_merging_is_a_stable_sort(parts):
    items = [[(time_ns, rank) for time_ns in part] for rank, part in enumerate(parts)]
    merged = in_time_order((part[0][0], iter(part)) for part in items)
    assert list(merged) == sorted(item for part in items for item in part)


@pytest.mark.parametrize(("offered", "has_variance"), [("", False), ("- history: unknown", True)])
def test_without_definitions_the_distribution_decides(tmp_path, offered, has_variance):
    data = build.cdr(build.echo(1))[: None if has_variance else -4]
    topics = [("/range", "sensor_msgs/msg/Range", offered)]
    path = bags.write_bare_db3(tmp_path / "in.db3", topics, [(1, 0, data)])
    out, _, _ = bags.degraded(path, bags.sensor("ultrasonic", "/range", preset="typical"))
    ((_, _, message),) = bags.read_bag(out)
    assert hasattr(message, "variance") == has_variance
    assert message.range != 2.0
    assert bags.query(out, "SELECT length(data) FROM messages") == [(len(data),)]


def test_one_odd_definition_harms_no_other(tmp_path):
    idl = "module acme { module msg { struct Count { int32 value; }; }; };"
    channels = [
        ("/imu", "sensor_msgs/msg/Imu", "unknown", "", {}),
        ("/odd", "acme/msg/Odd", "ros2msg", "!! not a definition", {}),
        ("/partial", "acme/msg/Partial", "ros2msg", "acme/Missing part", {}),
        ("/idl", "acme/msg/Count", "ros2idl", f"{'=' * 80}\nIDL: acme/msg/Count\n{idl}", {}),
    ]
    with open_recording(bags.write_bare_mcap(tmp_path / "in.mcap", channels, [])) as recording:
        assert recording.decode("/imu", build.cdr(build.imu(7))).header.stamp.nanosec == 7
        assert recording.decode("/idl", b"\0\1\0\0\5\0\0\0").value == 5
        with pytest.raises(MalformedMessageError):
            recording.decode("/imu", b"\0\1\0\0")
        for topic in ("/odd", "/partial"):
            with pytest.raises(BagError, match="no usable definition of acme"):
                recording.decode(topic, b"")


def test_qos_edited_in_the_metadata_counts_and_loses_nothing(tmp_path):
    path = bags.write_bag(tmp_path / "in", bags.imu_records(), "sqlite3", version=8)
    topics = bags.description_of(path)["topics_with_message_count"]
    topics[0]["topic_metadata"]["offered_qos_profiles"] = "- {history: 1, reliability: 2}"
    bags.redescribe(path, topics_with_message_count=topics)
    with open_recording(path) as recording:
        assert recording.topics["/imu"].qos[0]["reliability"] == "best_effort"
        assert len(list(recording.messages())) == 20


def test_a_file_may_lie_in_a_subfolder(tmp_path):
    path = bags.write_bag(tmp_path / "in", RECORDS)
    os.renames(path / "in.mcap", path / "parts/in.mcap")
    bags.redescribe(path, relative_file_paths=["parts/in.mcap"])
    assert bags.read_bytes(path) == AS_BYTES


@pytest.mark.parametrize(("second", "is_latched"), [("depth: 9", True), ("reliability: 2", False)])
def test_publishers_that_differ_are_played_volatile(second, is_latched):
    offered = f"- {{durability: 1}}\n- {{durability: 1, {second}}}"
    assert Topic("/tf_static", "", offered_qos=offered).latched == is_latched


@pytest.mark.parametrize(
    ("change", "words"),
    [("data = substr(data, 1, 20)", "ends early"), ("timestamp = -1", "-1 ns is out of place")],
)
def test_a_damaged_row_is_named(tmp_path, change, words):
    path = bags.write_bag(tmp_path / "in", RECORDS, "sqlite3", compression="message")
    with closing(sqlite3.connect(path / "in.db3")) as database, database:
        database.execute(f"UPDATE messages SET {change} WHERE id = 3")
    with pytest.raises(BagError, match=words):
        bags.read_bytes(path)


def _overcount(path):
    topics = bags.description_of(path)["topics_with_message_count"]
    topics[0]["message_count"] += 1
    bags.redescribe(path, topics_with_message_count=topics)


def _halve(path):
    file = next(path.glob("in.*"))
    os.truncate(file, file.stat().st_size // 2)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (shutil.rmtree, "No such file"),
        (lambda path: (path / "metadata.yaml").unlink(), "has no metadata.yaml"),
        (lambda path: (path / "metadata.yaml").write_text("a: ["), "metadata.yaml is damaged"),
        (lambda path: next(path.glob("in.*")).unlink(), "No such file"),
        (lambda path: next(path.glob("in.*")).write_bytes(b""), "is empty"),
        (lambda path: next(path.glob("in.*")).write_bytes(b"hello"), "is not an MCAP"),
        (lambda path: bags.redescribe(path, version=10), "version 10"),
        (_overcount, "lists 21 messages on '/imu', but the files hold 20"),
        (_halve, "cut short"),
    ],
)
def test_damage_is_named(tmp_path, storage, damage, words):
    path = bags.write_bag(tmp_path / "in", RECORDS, storage)
    damage(path)
    with pytest.raises(BagError, match=words) as caught:
        bags.read_bytes(path)
    assert "\n" not in str(caught.value)


def test_a_truncated_compressed_file_is_named(tmp_path):
    path = bags.write_bag(tmp_path / "in", RECORDS, compression="file")
    _halve(path)
    with pytest.raises(BagError, match=r"in/in\.mcap\.zstd is"):
        bags.read_bytes(path)


def test_a_corrupt_chunk_stops_the_run_and_leaves_nothing(tmp_path):
    records = [(10 + n, 0, b"payload%d" % n) for n in range(9)]
    options = {"compression": CompressionType.NONE, "chunk_size": 50}
    path = bags.write_bare_mcap(tmp_path / "in.mcap", [BLOB], records, **options)
    path.write_bytes(path.read_bytes().replace(b"payload7", b"PAYLOAD7"))
    with pytest.raises(BagError, match=r"in.mcap is damaged"):
        bags.degraded(path, bags.sensor("topic", "/blob"))
    assert list(tmp_path.iterdir()) == [path]
