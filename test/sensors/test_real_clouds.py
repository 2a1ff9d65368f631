"""Recorded lidar and radar messages."""

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from support import build
from support.clouds import assert_normal, degraded, layout, message_of, polar_of, read, xyz_of

FIELD = {"preset": "field", "dropout.probability": 0}


def recorded(bag, topic):
    with AnyReader([build.shared_data(bag)], default_typestore=build.STORE) as reader:
        chosen = [each for each in reader.connections if each.topic == topic]
        messages = list(reader.messages(chosen))[:20]
        return [reader.deserialize(raw, each.msgtype) for each, _, raw in messages]


@pytest.mark.parametrize(
    ("kind", "bag", "topic"),
    [
        ("lidar", "sick_radar_lidar.bag", "/cloud"),
        ("radar", "sick_radar_lidar.bag", "/cloud_radar_rawtarget"),
        ("radar", "sick_radar_lidar.bag", "/cloud_radar_track"),
    ],
)
def test_clouds_get_their_noise_and_keep_their_markers(kind, bag, topic):
    errors = []
    for seed, clean in enumerate(recorded(f"bags_ros1/{bag}", topic)):
        noise = {"seed": seed, "noise.range_stddev": 0.004}
        before = polar_of(xyz_of(read(clean)))[0]
        after = polar_of(xyz_of(read(degraded(kind, clean, noise))))[0]
        errors += (after - before)[before > 0].tolist()
        xyz = xyz_of(read(degraded(kind, clean, FIELD, (1, 0, 0, 0, 0, 0.3))))
        assert np.isfinite(xyz).all()
        assert (~xyz.any(axis=1)).sum() == (before == 0).sum()
        assert kind == "lidar" or not xyz[:, 2].any()
    assert_normal(np.array(errors), 0.004)


@pytest.mark.parametrize(
    ("bag", "topic"),
    [
        ("bags_ros1/sick_radar_lidar.bag", "/sick_lms_1xx/scan"),
        ("bags_ros2/gazebo_turtlebot3", "/scan"),
    ],
)
def test_a_tiny_mounting_error_barely_changes_a_scan(bag, topic):
    for clean in recorded(bag, topic):
        output = degraded("lidar", clean, {"extrinsics.yaw_deg": 1e-3})
        off_limit = ~np.isclose(clean.ranges, clean.range_min)
        assert np.allclose(output.ranges[off_limit], clean.ranges[off_limit], 0, 2e-3)


def test_an_ouster_keeps_its_range_field_true():
    reader = pytest.importorskip("mcap.reader")
    with build.shared_data("bags_ros1/ouster_os1_ros1_profile.mcap").open("rb") as file:
        *_, record = next(reader.make_reader(file).iter_messages(["/os1_cloud_node/points"]))
    store = get_typestore(Stores.ROS1_NOETIC)
    clean = store.deserialize_ros1(record.data, "sensor_msgs/msg/PointCloud2")
    before, after = read(clean), read(degraded("lidar", clean, FIELD))
    seen = after["range"] > 0
    change = polar_of(xyz_of(after))[0] - polar_of(xyz_of(before))[0]
    assert np.allclose(
        (after["range"] - before["range"].astype(float))[seen], change[seen] * 1000, 0, 0.51
    )
    assert np.isnan(after["x"][~seen & (before["range"] > 0)]).all()
    assert np.array_equal(after["t"], before["t"])


def test_a_velodyne_keeps_its_clockwise_azimuth_true():
    content = build.shared_data("point_clouds/velodyne_vlp16.pcd").read_bytes()
    fields = layout(32, "intensity:u1@12 azimuth@16 elevation@20 distance@24 time_stamp:u4@28")
    clean = np.frombuffer(content.partition(b"DATA binary\n")[2], fields, 14_831)
    points = read(degraded("lidar", message_of(clean), {**FIELD, "extrinsics.yaw_deg": 5}))
    ranges, azimuths, _ = polar_of(xyz_of(points))
    assert np.allclose(points["distance"], ranges, 0, 1e-3)
    assert np.allclose(np.exp(1j * points["azimuth"]), np.exp(-1j * azimuths), 0, 1e-3)
    assert 0 <= points["azimuth"].min() < points["azimuth"].max() <= 2 * np.pi


def test_a_real_velodynes_rings_and_edges_are_found():
    content = build.shared_data("point_clouds/velodyne_vlp16.pcd").read_bytes()
    clean = np.frombuffer(content.partition(b"DATA binary\n")[2], layout(32), 14_831)
    params = {"preset": "velodyne_vlp16", "layout": "velodyne", "labels": True}
    points = read(degraded("lidar", message_of(clean), params))
    elevations = np.degrees(polar_of(xyz_of(points))[2])
    assert np.allclose(elevations - elevations.min(), 2.0 * points["ring"], 0, 0.01)
    assert 0 < np.mean(points["label"] != 0) < 0.1
