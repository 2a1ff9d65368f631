"""A new bag keeps what MCAP holds beside the messages, and a file that is cut short is refused."""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing

import pytest
import zstandard
from mcap.reader import NonSeekingReader, make_reader
from mcap.writer import IndexType, Writer
from support import bags, build

from sensor_noise_ros.bag.recording import open_recording
from sensor_noise_ros.errors import BagError

IMU = "sensor_msgs/msg/Imu"


def annotated(path, profile="ros2", **options):
    """Write IMU messages, two to a record time. Each one's number is its stamp's millisecond."""
    with path.open("wb") as stream:
        writer = Writer(stream, **options)
        writer.start(profile)
        is_ros1 = profile == "ros1"
        text = build.STORE.generate_msgdef(IMU, ros_version=1 if is_ros1 else 2)[0].encode()
        schema = writer.register_schema(IMU, f"{profile}msg", text)
        channels = [
            writer.register_channel(name, "ros1" if is_ros1 else "cdr", schema, {"bus": "can0"})
            for name in ("/imu", "/other")
        ]
        for number in range(1, 61):
            data = bytes(build.cdr(build.imu(build.SECOND + number * 10**6)))
            data = bytes(build.STORE.cdr_to_ros1(data, IMU)) if is_ros1 else data
            record_ns = build.SECOND + number // 2 * 2 * 10**6
            for channel in channels:
                writer.add_message(channel, record_ns, data, record_ns, number)
        writer.add_attachment(1, 2, "calibration.yaml", "text/yaml", b"focal: 500")
        writer.add_metadata("vehicle", {"vin": "7"})
        writer.finish()
    return path


def assert_has_extras(path):
    for reader in (make_reader, NonSeekingReader):
        with path.open("rb") as stream:
            (attachment,) = reader(stream).iter_attachments()
        with path.open("rb") as stream:
            records = [e.metadata for e in reader(stream).iter_metadata() if e.name != "rosbag2"]
        assert vars(attachment) == {
            "create_time": 1,
            "log_time": 2,
            "name": "calibration.yaml",
            "media_type": "text/yaml",
            "data": b"focal: 500",
        }
        assert records == [{"vin": "7"}]


@pytest.mark.parametrize(
    "options",
    [{}, {"index_types": IndexType.CHUNK}, {"use_chunking": False, "use_statistics": False}],
)
def test_attachments_and_metadata_are_kept(tmp_path, options):
    source = annotated(tmp_path / "in.mcap", **options)
    assert_has_extras(bags.degraded(source, bags.sensor("imu", "/imu"))[0] / "out_0.mcap")


def test_those_of_ros1_lie_beside_the_database(tmp_path):
    source = annotated(tmp_path / "in.mcap", "ros1")
    assert_has_extras(bags.degraded(source, bags.sensor("imu", "/imu"))[0] / "attachments.mcap")


def test_those_that_split_files_repeat_are_kept_once(tmp_path):
    first, _, _ = bags.degraded(annotated(tmp_path / "in.mcap"), bags.sensor("imu", "/imu"))
    split = first.rename(tmp_path / "split")
    shutil.copy(split / "out_0.mcap", split / "out_1.mcap")
    bags.redescribe(split, relative_file_paths=["out_0.mcap", "out_1.mcap"])
    assert_has_extras(bags.degraded(split, bags.sensor("imu", "/imu"))[0] / "out_0.mcap")


def test_a_damaged_attachment_is_named(tmp_path):
    path = annotated(tmp_path / "in.mcap")
    path.write_bytes(path.read_bytes().replace(b"focal: 500", b"focal: 900"))
    with pytest.raises(BagError, match=r"in.mcap is damaged .*'calibration.yaml'"):
        bags.degraded(path, bags.sensor("imu", "/imu"))
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("preset", ["ideal", "typical"])
def test_each_message_keeps_its_sequence_number(tmp_path, preset):
    faults = {"dropout.probability": 0.3, "stream.duplicate": 0.3}
    imu = bags.sensor("imu", "/imu", preset=preset, **faults)
    out, _, _ = bags.degraded(annotated(tmp_path / "in.mcap"), imu)
    numbers = {"/imu": [], "/other": []}
    with (out / "out_0.mcap").open("rb") as stream:
        for _, channel, message in make_reader(stream).iter_messages():
            stamp = build.STORE.deserialize_cdr(message.data, IMU).header.stamp
            assert message.sequence == round(stamp.nanosec / 10**6)
            assert channel.metadata["bus"] == "can0"
            numbers[channel.topic].append(message.sequence)
    assert numbers["/other"] == list(range(1, 61))
    assert len(set(numbers["/imu"])) < min(60, len(numbers["/imu"]))


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("missing", [1, 300, 4096, 5000])
def test_a_database_that_is_cut_short_is_refused(tmp_path, missing, is_packed):
    path = bags.write_bag(tmp_path / "in", bags.imu_records(200), "sqlite3") / "in.db3"
    rest = path.read_bytes()[:-missing]
    path.write_bytes(zstandard.compress(rest) if is_packed else rest)
    with pytest.raises(BagError, match=f"in.db3 is cut short by {missing} bytes"):
        bags.read_bytes(path)


def test_a_compressed_database_may_have_had_a_write_ahead_log(tmp_path):
    path = bags.write_bag(tmp_path / "in", bags.imu_records(), "sqlite3") / "in.db3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    path.write_bytes(zstandard.compress(path.read_bytes()))
    assert len(bags.read_bytes(path)) == 20


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can read a file without a name")
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_an_unpacked_copy_cannot_outlive_the_process(tmp_path, monkeypatch, storage):
    path = bags.write_bag(tmp_path / "in", bags.imu_records(), storage, compression="file")
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    with open_recording(path) as recording:
        assert not list((tmp_path / "temporary").iterdir())
        assert len(list(zip(recording.messages(), recording.messages(), strict=True))) == 20
