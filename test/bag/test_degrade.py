"""A rig on a recording: routes, timing, companions and bad input."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import bags, build
from support.bags import degraded, imu_records, read_bag, read_bytes, sensor, write_bag

from sensor_noise_ros.bag.recording import open_recording
from sensor_noise_ros.errors import BagError
from sensor_noise_ros.pipeline.degrader import Degrader

SECOND, MS = build.SECOND, 1_000_000
SWEEP = {"scan": {"period": 0.01}, "motion": {"odometry": "/odom"}}


def in_order(*streams):
    return sorted((record for stream in streams for record in stream), key=lambda each: each[0])


def odometry_records(lag_ns=0):
    records = []
    for ns in range(SECOND - 20 * MS, SECOND + 200 * MS, 10 * MS):
        seconds, pose = ns / SECOND, np.eye(4)
        pose[0, 3] = 5 * seconds**2
        records.append((ns + lag_ns, "/odom", build.odometry(ns, pose, (10 * seconds, 0, 0))))
    return records


def cloud_records():
    points = [[5, 1, 0], [-5, 1, 0], [0, -5, 0]]
    return [(ns, "/lidar", build.xyz_cloud(ns, points)) for ns, _, _ in imu_records()]


def mount_record(record_ns=1, child="sensor"):
    return record_ns, "/tf_static", build.tf(0, "base_link", child, np.eye(4))


def camera_records(*topics):
    pixels = np.full((12, 16), 100, np.uint8)
    return [
        record
        for ns in range(SECOND, 2 * SECOND, 50 * MS)
        for record in (
            *((ns, topic, build.image(ns, pixels, "mono8")) for topic in topics),
            (ns + MS, "/cam/camera_info", build.camera_info(ns, 16, 12, 10.0)),
        )
    ]


def test_the_stream_is_what_the_pipeline_gives(tmp_path):
    records = imu_records(200)
    imu = sensor("imu", "/imu", preset="field", dropout={"probability": 0.2})
    out, reports, _ = degraded(write_bag(tmp_path / "in", records), imu)
    pipeline = Degrader(imu)
    expected = [
        (ns + delivery.delay_ns, "/imu", build.cdr(delivery.message))
        for ns, _, message in records
        for delivery in pipeline.process(message, ns)
    ]
    assert read_bytes(out) == expected
    assert reports == {"/imu": pipeline.report}


def test_keep_clean_lets_two_sensors_share_an_input(tmp_path):
    path = write_bag(tmp_path / "in", imu_records())
    rig = [sensor("imu", "/imu", preset="typical"), sensor("topic", "/imu", output="/copy")]
    out, _, _ = degraded(path, *rig, keep_clean=True)
    clean, noisy, copy = (
        [data for _, _, data in read_bytes(out, [topic])]
        for topic in ("/imu", "/degraded/imu", "/copy")
    )
    assert clean == copy == [data for _, _, data in read_bytes(path)]
    assert len(noisy) == 20
    assert set(noisy).isdisjoint(clean)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.integers(0, 300), st.integers(0, 50), st.integers(0, 400), st.booleans())
def test_the_file_is_in_time_order(tmp_path_factory, latency_ms, jitter_ms, lag_ms, reorders):
    streams = (cloud_records(), imu_records(60, "/other"), odometry_records(lag_ms * MS))
    path = write_bag(
        tmp_path_factory.mktemp("bag") / "in", in_order(*streams, [mount_record()]), "sqlite3"
    )
    timing = {"latency": latency_ms / 1e3, "latency_jitter": jitter_ms / 1e3}
    timing["allow_reorder"] = reorders
    lidar = sensor("lidar", "/lidar", timing=timing, companions={"timeout": 0.5}, **SWEEP)
    out, reports, _ = degraded(path, lidar, sensor("topic", "/other", timing=timing))
    times = bags.query(out, "SELECT timestamp FROM messages ORDER BY id")
    assert times == sorted(times)
    assert (len(times), reports["/lidar"].degraded) == (103, 20)


def test_waiting_for_odometry_changes_neither_data_nor_time(tmp_path):
    outputs = []
    for lag_ns in (-1, 25 * MS):
        records = in_order(cloud_records(), odometry_records(lag_ns), [mount_record()])
        path = write_bag(tmp_path / str(lag_ns) / "in", records)
        out, _, log = degraded(path, sensor("lidar", "/lidar", timing={"latency": 0.002}, **SWEEP))
        outputs.append(read_bytes(out, ["/lidar"]))
        assert not log
    assert outputs[0] == outputs[1]
    assert [each[0] for each in outputs[0]] == [each[0] + 2 * MS for each in imu_records()]


def test_a_reset_of_time_delivers_what_is_held(tmp_path):
    records = [(SECOND + n, "/imu", build.imu(s * SECOND)) for n, s in enumerate((8, 9, 1))]
    out, _, _ = degraded(
        write_bag(tmp_path / "in", records), sensor("imu", "/imu", timing={"latency": 5})
    )
    assert [each[0] for each in read_bag(out)] == [SECOND + 2, SECOND + 2, 6 * SECOND + 2]


@pytest.mark.parametrize("keep_clean", [False, True])
def test_camera_info_shares_the_fate_of_its_image(tmp_path, keep_clean):
    path = write_bag(tmp_path / "in", camera_records("/cam/image"))
    camera = sensor(
        "camera", "/cam/image", timing={"clock_offset": 1}, dropout={"probability": 0.5}
    )
    out, reports, _ = degraded(path, camera, keep_clean=keep_clean)
    images, infos = (
        [
            (ns, message.header)
            for ns, _, message in read_bag(out, ["/degraded" * keep_clean + name])
        ]
        for name in ("/cam/image", "/cam/camera_info")
    )
    assert list(map(repr, images)) == list(map(repr, infos))
    assert 0 < len(images) == reports["/camera"].degraded < 20


def test_a_field_of_view_brings_the_info_that_the_bag_lacks(tmp_path):
    path = write_bag(tmp_path / "in", camera_records("/cam/image")[::2])
    camera = sensor("camera", "/cam/image", source={"field_of_view_deg": 90}, lens={"k1": -0.1})
    infos = read_bag(degraded(path, camera)[0], ["/cam/camera_info"])
    assert len(infos) == 20
    assert (infos[0][2].k[0], infos[0][2].d[0]) == pytest.approx((8, -0.1))


@pytest.mark.parametrize("latency", [0, 0.01])
def test_cameras_that_share_an_info_write_it_once(tmp_path, latency):
    path = write_bag(tmp_path / "in", camera_records("/cam/a", "/cam/b"))
    rig = [sensor("camera", f"/cam/{name}", name, timing={"latency": latency}) for name in "ab"]
    out, _, _ = degraded(path, *rig)
    before, after = (read_bytes(each, ["/cam/camera_info"]) for each in (path, out))
    assert {each[2] for each in after} <= {each[2] for each in before}
    assert len(after) == len({each[2] for each in after}) >= 19
    assert latency or read_bytes(out) == read_bytes(path)


@pytest.mark.parametrize("recorded", [[], [mount_record(), mount_record(3 * SECOND, "late")]])
def test_the_latest_static_message_holds_every_transform(tmp_path, recorded):
    path = write_bag(tmp_path / "in", in_order(imu_records(), recorded))
    out, _, _ = degraded(path, sensor("imu", "/imu", extrinsics={"yaw_deg": 1, "mode": "tf"}))
    child = read_bag(out, ["/imu"])[0][2].header.frame_id
    latest = read_bag(out, ["/tf_static"])[-1][2]
    children = {child} | {message.transforms[0].child_frame_id for _, _, message in recorded}
    assert child != "sensor"
    assert {each.child_frame_id for each in latest.transforms} == children
    assert set(read_bytes(path)) - set(read_bytes(path, ["/imu"])) <= set(read_bytes(out))
    with open_recording(out) as recording:
        assert recording.topics["/tf_static"].qos[0]["durability"] == "transient_local"


def test_an_undefined_type_gets_latency_but_no_stamp_errors(tmp_path):
    topics, records = [("/x", "acme/msg/X", "")], [(n, 0, bytes([n])) for n in range(1, 4)]
    path = bags.write_bare_db3(tmp_path / "in.db3", topics, records)
    with pytest.raises(BagError, match=r"'timing.clock_offset' cannot .* does not define acme"):
        degraded(path, sensor("topic", "/x", timing={"clock_offset": 1}))
    out, _, _ = degraded(path, sensor("topic", "/x", timing={"latency": 1}))
    assert read_bytes(out) == [(SECOND + n, "/x", data) for n, _, data in records]


@pytest.mark.parametrize(
    ("rig", "keep_clean", "words"),
    [
        ([sensor("imu", "/imo")], False, "/imu: .* no topic '/imo'. Did you mean '/imu'"),
        ([sensor("imu", "")], False, "'input' names no topic"),
        ([sensor("gnss", "/imu")], False, "is a sensor_msgs/msg/Imu, .* sensor_msgs/msg/NavSatFix"),
        ([sensor("imu", "/imu", motion={"odometry": "/odo"})], False, "Did you mean '/odom'"),
        ([sensor("imu", "/imu", motion={"odometry": "/cam/a"})], False, "'motion.odometry' of"),
        ([sensor("camera", "/cam/a", camera_info="/info")], False, "no topic '/info'"),
        ([sensor("camera", "/cam/a", shutter={"readout_time": 0.01})], False, "needs the ego"),
        ([sensor("imu", "/imu"), sensor("topic", "/imu")], False, "both write .* --keep-clean"),
        ([sensor("imu", "/imu"), sensor("topic", "/imu")], True, "both write '/degraded/imu'"),
        ([sensor("imu", "/imu", output="/odom")], True, "the bag already has"),
        ([sensor("imu", "/imu"), sensor("topic", "/degraded/imu")], True, "which /imu writes"),
        (
            [sensor("camera", "/cam/a", "a", lens={"k1": 0.1}), sensor("camera", "/cam/b", "b")],
            False,
            "different messages",
        ),
        (
            [sensor("lidar", "/lidar", **SWEEP)],
            False,
            "no message on '/lidar' could be degraded.*TF",
        ),
    ],
)
def test_mistakes_stop_the_run_and_leave_nothing(tmp_path, rig, keep_clean, words):
    records = in_order(
        imu_records(), cloud_records(), odometry_records(), camera_records("/cam/a", "/cam/b")
    )
    path = write_bag(tmp_path / "in", records)
    with pytest.raises(BagError, match=words):
        degraded(path, *rig, keep_clean=keep_clean)
    assert list(tmp_path.iterdir()) == [path]


def test_malformed_messages_are_counted_and_the_first_are_named(tmp_path):
    broken = [(SECOND + n, "/imu", b"\0\1\0\0short") for n in range(1, 11)]
    path = write_bag(tmp_path / "in", in_order(imu_records(), broken))
    out, reports, log = degraded(path, sensor("imu", "/imu", preset="typical"))
    assert (reports["/imu"].received, reports["/imu"].malformed, len(read_bag(out))) == (30, 10, 20)
    assert log[0].startswith("'/imu', recorded at 1.000000001 s: Its bytes do not form")
    assert len(log) == 4
    assert "10 messages" in log[-1]


def test_a_message_that_waited_is_named_by_its_own_time(tmp_path):
    records = camera_records("/cam/image")
    record_ns, _, image = records[10]
    image.encoding = "nonsense"
    camera = sensor("camera", "/cam/image", noise={"read": 3})
    _, reports, (line,) = degraded(write_bag(tmp_path / "in", records), camera)
    assert f"recorded at {record_ns / SECOND:.9f} s" in line
    assert "nonsense" in line
    assert reports["/camera"].degraded == 19


def test_a_stream_of_only_malformed_messages_stops_the_run(tmp_path):
    path = write_bag(tmp_path / "in", [(1, "/imu", b"?")], types={"/imu": "sensor_msgs/msg/Imu"})
    with pytest.raises(BagError, match=r"no message on '/imu' could be degraded. Its bytes"):
        degraded(path, sensor("imu", "/imu", preset="typical"))
    assert list(tmp_path.iterdir()) == [path]


def test_a_bad_companion_is_named_and_copied(tmp_path):
    bad = [(SECOND + 1, "/odom", b"?")]
    records = in_order(cloud_records(), odometry_records(), [mount_record()], bad)
    out, reports, log = degraded(
        write_bag(tmp_path / "in", records), sensor("lidar", "/lidar", **SWEEP)
    )
    assert [line.split(",")[0] for line in log] == ["'/odom'"]
    assert reports["/lidar"].degraded == 20
    assert bad[0] in read_bytes(out)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_without_messages(tmp_path, storage):
    path = write_bag(tmp_path / "in", [], storage, types={"/imu": "sensor_msgs/msg/Imu"})
    out, _, log = degraded(path, sensor("imu", "/imu", preset="typical"))
    assert (read_bag(out, ["/imu"]), log) == ([], ["/imu: '/imu' has no messages."])
