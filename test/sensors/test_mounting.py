"""Mounting error in both modes, and the rigid motions beneath it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.spatial.transform import Rotation
from support import build
from support.build import SECOND

from sensor_noise_ros import degrader
from sensor_noise_ros.maths import rigid
from sensor_noise_ros.maths.frame_tree import FrameTree
from sensor_noise_ros.maths.trajectory import Sample
from sensor_noise_ros.messages.geometry import transforms_in

POINTS = np.array([[10.0, 0, 0], [0, 20, 1], [-5, -5, -2], [3, 4, 5]])
FIXED = {"x": 0.1, "y": -0.2, "z": 0.3, "roll_deg": 1, "pitch_deg": -2, "yaw_deg": 3}


def pose(position, angles_deg):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", angles_deg, degrees=True).as_matrix()
    matrix[:3, 3] = position
    return matrix


def moved(transform, points):
    return points @ transform[:3, :3].T + transform[:3, 3]


def degraded(params, points=POINTS, name=None):
    lidar = degrader("lidar", {"preset": "ideal", **params}, name)
    return {each.role: each.message for each in lidar.process(build.xyz_cloud(SECOND, points))}


def xyz(cloud):
    return cloud.data.view(np.float32).reshape(-1, 3)


def carried(deliveries):
    ((_, _, _, sample),) = transforms_in(deliveries["tf_static"])
    return sample.pose()


def test_data_mode_gives_what_the_misplaced_sensor_sees():
    error = pose((0.1, -0.2, 0.3), (1, -2, 3))
    out = degraded({"extrinsics": FIXED})
    assert moved(error, xyz(out["data"])) == pytest.approx(POINTS, abs=1e-5)
    assert list(out) == ["data"]


def test_tf_mode_gives_the_stack_the_same_error_and_leaves_the_data():
    extrinsics = FIXED | {"translation_stddev": 0.05, "rotation_stddev_deg": 1}
    out = degraded({"extrinsics": extrinsics | {"mode": "tf"}})
    assert (xyz(out["data"]) == POINTS).all()
    assert out["tf_static"].header.frame_id == "sensor"
    assert out["tf_static"].child_frame_id == out["data"].header.frame_id != "sensor"
    in_data = xyz(degraded({"extrinsics": extrinsics})["data"])
    assert moved(carried(out), POINTS) == pytest.approx(in_data, abs=1e-5)


def test_the_drawn_error_has_its_size():
    extrinsics, seeds = {"translation_stddev": 0.03, "rotation_stddev_deg": 0.3, "mode": "tf"}, 300
    errors = np.array(
        [carried(degraded({"extrinsics": extrinsics, "seed": seed})) for seed in range(seeds)]
    )
    turns = Rotation.from_matrix(errors[:, :3, :3]).as_rotvec()
    tolerance = 5 / (2 * seeds) ** 0.5
    assert errors[:, :3, 3].std(0) == pytest.approx([0.03] * 3, rel=tolerance)
    assert np.degrees(turns.std(0)) == pytest.approx([0.3] * 3, rel=tolerance)


def test_a_device_moves_as_one_rigid_body():
    """Two lidars still agree with one another through their nominal mounts."""
    seen = []
    for name, position, yaw in (("left", (1, 1, 2), 90), ("right", (1, -1, 2), -90)):
        mount = pose(position, (0, 0, yaw))
        params = {
            "device": "bar",
            "extrinsics": {"translation_stddev": 0.1, "rotation_stddev_deg": 2},
        }
        params["mount"] = dict(zip("xyz", position, strict=True), yaw_deg=yaw)
        out = degraded(params, moved(np.linalg.inv(mount), POINTS), name)
        seen.append(moved(mount, xyz(out["data"])))
    assert seen[0] == pytest.approx(seen[1], abs=1e-5)
    assert np.abs(seen[0] - POINTS).max() > 0.1


@given(st.lists(st.floats(-1.7, 1.7), min_size=6, max_size=6), st.sampled_from([1, 1e-3, 1e-7]))
def test_screws_agree_with_the_matrix_exponential(twist, size):
    twist = np.array(twist) * [1, 1, 1, size, size, size]
    generator = np.zeros((4, 4))
    generator[:3, :3], generator[:3, 3] = np.cross(np.eye(3), twist[3:]), twist[:3]
    assert rigid.exp(twist, 1.0) == pytest.approx(expm(generator), abs=1e-9)
    start = rigid.pose_from_degrees((1, -2, 3), 40, -70, 150)
    end = start @ expm(generator)
    # Quaternions may have any length, and either sign.
    first, last = np.multiply(rigid.quaternion_of(start), 2), np.negative(rigid.quaternion_of(end))
    assert rigid.log(start[:3, 3], first, end[:3, 3], last) == pytest.approx(twist, abs=1e-8)


def test_a_mount_is_found_through_moving_frames_at_its_own_time():
    """CARLA's asynchronous mode hangs both the vehicle and its sensors from the map."""
    tree, mount = FrameTree(), pose((2, 0, 1.5), (0, 10, 0))
    for child, offset, stamps in (
        ("vehicle", np.eye(4), (0, 100, 200)),
        ("lidar", mount, (30, 150)),
    ):
        for stamp in stamps:
            world = (
                pose((4000, 0, 0), (0, 0, 0))
                @ rigid.exp(np.array([9, 0, 0, 0, 0, 0.5]), stamp / 1e3)
                @ offset
            )
            sample = Sample(world[:3, 3].tolist(), rigid.quaternion_of(world))
            tree.add("map", child, stamp * 10**6, sample, static=False)
    assert tree.lookup("vehicle", "lidar", 120 * 10**6) == pytest.approx(mount, abs=1e-6)
    assert tree.known_until("vehicle", "lidar", 180 * 10**6) == 150 * 10**6
    assert tree.lookup("vehicle", "radar", 0) is None


def test_a_creeping_mount_moves_at_its_rate():
    extrinsics = {"creep": 0.001, "creep_deg": 0.02, "mode": "tf"}
    lidar = degrader("lidar", {"preset": "ideal", "extrinsics": extrinsics})
    for seconds in (0, 10, 50):
        deliveries = lidar.process(build.xyz_cloud((1 + seconds) * SECOND, POINTS))
        error = carried({each.role: each.message for each in deliveries})
        turn = Rotation.from_matrix(error[:3, :3]).magnitude()
        sizes = np.linalg.norm(error[:3, 3]), np.degrees(turn)
        assert sizes == pytest.approx((0.001 * seconds, 0.02 * seconds), abs=1e-9)
