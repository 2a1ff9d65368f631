"""A cloud in the frame of the world or the vehicle gets what it would in the sensor's own."""

import numpy as np
import pytest
from support import build
from support.clouds import STAMP_NS, degraded, read, scattered, xyz_of
from support.recorded import recorded

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.maths import rigid

XYZ = scattered(2000, azimuths=(-3, 3))[0]
PLACE = {"x": 1.5, "y": -0.4, "z": 1.9, "pitch_deg": 5, "yaw_deg": 40}
MOUNT = rigid.pose_from_degrees((1.5, -0.4, 1.9), 0, 5, 40)
VEHICLE = rigid.pose_from_degrees((400, -250, 12), 1, -2, 130)
EARTH = rigid.pose_from_degrees((-30, 8, 1), 180, 0, 90)
POSES = {"base_link": MOUNT, "map": VEHICLE @ MOUNT, "site": EARTH @ VEHICLE @ MOUNT}
TWIST = np.array([10, 0, 0, 0, 0, 0.5])
BAD_DAY = {"preset": "field", "dropout.probability": 0, "labels": True, "device": "roof"}
BAD_DAY |= {"environment": {"visibility": 80, "rain": 10}}


def moved(pose, xyz):
    return xyz @ pose[:3, :3].T + pose[:3, 3]


def deliveries(kind, message, params, frames=("front",), steps=range(-8, 1)):
    sensor = degrader(kind, {"input": "/front/points", "motion.odometry": "/odom", **params})
    sensor.observe("tf_static", build.tf(0, "site", "map", EARTH))
    for number, frame in enumerate(frames):
        mount = np.eye(4) if number else MOUNT
        sensor.observe("tf_static", build.tf(0, "base_link", frame, mount))
    for step in steps:
        pose = VEHICLE @ rigid.exp(TWIST, step * 0.02)
        sensor.observe("odometry", build.odometry(STAMP_NS + step * 20_000_000, pose))
    return [each.message for each in sensor.process(message) + sensor.flush()]


def cloud_in(frame, xyz=XYZ):
    pose = POSES.get(frame, np.eye(4))
    velocity = xyz / 20 @ pose[:3, :3].T
    fields = dict(zip(("vx", "vy", "vz"), velocity.T, strict=True))
    fields |= {"intensity": 0.5, "range": np.linalg.norm(xyz, axis=1)}
    return build.xyz_cloud(STAMP_NS, moved(pose, xyz), frame, **fields)


@pytest.mark.parametrize("kind", ["lidar", "radar"])
@pytest.mark.parametrize(
    ("frame", "mount"),
    [("base_link", {}), ("base_link", PLACE), ("map", {}), ("map", PLACE), ("site", {})],
)
def test_the_errors_are_those_of_the_sensors_own_frame(kind, frame, mount):
    (own,) = deliveries(kind, cloud_in("front"), BAD_DAY)
    frames = () if mount else ("front", "rear_lidar", "rear_radar")
    (output,) = deliveries(kind, cloud_in(frame), {**BAD_DAY, "mount": mount}, frames)
    expected, points = read(own), read(output)
    assert output.header.frame_id == frame
    assert np.array_equal(points["label"], expected["label"])
    assert np.allclose(xyz_of(points), moved(POSES[frame], xyz_of(expected)), 0, 1e-3)
    assert np.allclose(points["range"], expected["range"], 0, 1e-3)
    vectors = [np.c_[each["vx"], each["vy"], each["vz"]] for each in (points, expected)]
    assert np.allclose(vectors[0], vectors[1] @ POSES[frame][:3, :3].T, 0, 1e-3)


def test_the_one_frame_that_is_named_as_a_lidar_is_its_place():
    params = {"preset": "ideal", "noise.range_bias": 1.0}
    (output,) = deliveries("lidar", cloud_in("map"), params, ("velodyne", "imu"))
    ranges = np.linalg.norm(xyz_of(read(output)) - POSES["map"][:3, 3], axis=1)
    assert np.allclose(ranges, np.linalg.norm(XYZ, axis=1) + 1, 0, 1e-3)


def test_without_a_mount_the_vehicles_origin_stands_in_and_that_is_reported():
    lidar = degrader("lidar", {"preset": "ideal", "noise.range_bias": 1.0})
    lidar.observe("odometry", build.odometry(STAMP_NS, VEHICLE))
    (output,) = build.degrade_all(lidar, [build.xyz_cloud(STAMP_NS, moved(VEHICLE, XYZ), "map")])
    ranges = np.linalg.norm(xyz_of(read(output)) - VEHICLE[:3, 3], axis=1)
    assert np.allclose(ranges, np.linalg.norm(XYZ, axis=1) + 1, 0, 1e-3)
    assert "vehicle's origin" in str(lidar.report.left_out)


def test_a_planar_radar_stays_planar_in_the_world():
    (output,) = deliveries("radar", cloud_in("map", XYZ * (1, 1, 0)), {})
    assert np.abs(moved(rigid.inverse(POSES["map"]), xyz_of(read(output)))[:, 2]).max() < 1e-3


def test_points_with_no_data_and_the_digits_of_a_large_world_survive():
    utm = rigid.pose_from_degrees((4e5, 5e6, 100), 0, 0, 0)
    points = np.zeros(3, [(name, "f8") for name in "xyz"])
    points[0], points[1] = (4e5 + 10.001, 5e6, 100), (np.nan,) * 3
    lidar = degrader("lidar", {"preset": "ideal", "noise.range_bias": 0.002})
    lidar.observe("odometry", build.odometry(STAMP_NS, utm))
    output = read(*build.degrade_all(lidar, [build.cloud(STAMP_NS, points, "map")]))
    assert output["x"][0] == pytest.approx(4e5 + 10.003, abs=1e-5)
    assert output[1:].tobytes() == points[1:].tobytes()


@pytest.mark.parametrize("kind", ["lidar", "radar"])
def test_an_unknown_pose_is_refused_if_an_effect_needs_it(kind):
    for frame in ("map", "world_ned", "drone_1/odom_local_ned"):
        with pytest.raises(MissingCompanionError, match=r"world frame.*motion\.odometry"):
            degraded(kind, build.xyz_cloud(STAMP_NS, XYZ, frame), {"noise.range_stddev": 0.1})
    with pytest.raises(MissingCompanionError, match="no odometry reaches"):
        deliveries(kind, cloud_in("map"), {}, steps=range(-30, -20))
    assert 0 < degraded(kind, cloud_in("map"), {"points.dropout": 0.5}).width < len(XYZ)


def test_a_recorded_cloud_far_from_its_origin_is_refused():
    ((_, clean),) = recorded("bags_ros1/velodyne_layout_cloud.bag", "/pointcloud2")
    with pytest.raises(MissingCompanionError, match="'near_field' is not the sensor's"):
        degraded("lidar", clean, {"environment.rain": 1})


def test_a_sensor_that_stands_still_is_placed_by_its_mount():
    clean = build.xyz_cloud(STAMP_NS, moved(MOUNT, XYZ), "world")
    output = degraded("lidar", clean, {"mount": PLACE, "noise.range_bias": 1.0})
    ranges = np.linalg.norm(xyz_of(read(output)) - MOUNT[:3, 3], axis=1)
    assert np.allclose(ranges, np.linalg.norm(XYZ, axis=1) + 1, 0, 1e-4)


def test_an_error_in_tf_turns_about_the_sensor():
    params = {"preset": "ideal", "extrinsics.yaw_deg": 3}
    (expected,) = deliveries("lidar", cloud_in("base_link"), params)
    params |= {"extrinsics.mode": "tf"}
    stamped, output = deliveries("lidar", cloud_in("base_link"), params)
    shift, turn = stamped.transform.translation, stamped.transform.rotation
    pose = rigid.pose_from((shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))
    assert np.allclose(moved(pose, xyz_of(read(output))), xyz_of(read(expected)), 0, 1e-4)
    with pytest.raises(MissingCompanionError, match="world frame"):
        deliveries("lidar", cloud_in("map"), params)


@pytest.mark.parametrize(
    ("frame", "reference"),
    [("map", "input"), ("map", "vehicle"), ("site", "vehicle"), ("base_link", "vehicle")],
)
@pytest.mark.parametrize("mount", [{}, PLACE])
def test_a_cone_hears_the_same_in_any_frame(frame, reference, mount):
    cone = {"reference": reference, "x": 0.5, "z": 0.6, "max_range": 50}
    params = {"preset": "ideal", "cone": cone, "mount": mount, "ground.height": 1.0}
    (expected,) = deliveries("ultrasonic", cloud_in("front"), params)
    (output,) = deliveries("ultrasonic", cloud_in(frame), params)
    assert expected.range < 50
    assert output.range == pytest.approx(expected.range, abs=1e-3)


@pytest.mark.parametrize("optical", [False, True])
def test_a_default_cone_hears_the_wall_and_not_the_floor(optical):
    x, y = (each.ravel() for each in np.meshgrid(np.linspace(1, 4, 40), np.linspace(-1, 1, 41)))
    xyz = np.r_[np.c_[x, y, 0 * x - 0.5], np.c_[0 * x + 4, y, (x - 1) / 1.5 - 0.5]]
    xyz = np.c_[-xyz[:, 1], -xyz[:, 2], xyz[:, 0]] if optical else xyz
    output = degraded("ultrasonic", build.xyz_cloud(STAMP_NS, xyz), {})
    assert output.range == pytest.approx(4, abs=1e-3)
