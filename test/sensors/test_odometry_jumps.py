"""Respawns, resets, stray stamps and second publishers on the odometry are no motion."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import build
from support.build import SECOND, cdr, degrade_all

from sensor_noise_ros import degrader
from sensor_noise_ros.maths import rigid
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.messages.geometry import odometry_sample
from sensor_noise_ros.messages.header import with_frame, with_stamp

START, STEP = 1000 * SECOND, SECOND // 50
TWIST = np.array([8.0, 0, 0, 0, 0, 0.3])
COUNT = 60
ANGLES = np.linspace(-3.1, 3.1, 90)
RING = 10 * np.c_[np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES]
MOUNT = rigid.pose_from((1, 0, 1.5), (0, 0, 0, 1))


def pose(number, moved=None, *, reports=True):
    world_from_body = rigid.exp(TWIST, number / 50)
    world_from_body = world_from_body if moved is None else moved @ world_from_body
    twist = TWIST * reports
    return build.odometry(START + number * STEP, world_from_body, twist[:3], twist[3:])


def sweeps(steps, mounts=(0,), expects_mount=False):
    """Return the points of a sweep at every fifth step, given each step's odometry messages."""
    lidar = degrader("lidar", {"preset": "ideal", "scan.period": 0.1, "motion.odometry": "/odom"})
    if expects_mount:
        lidar.expect("tf_static")
    out = []
    for number, messages in steps:
        if number in mounts:
            out += lidar.observe("tf_static", build.tf(0, "base_link", "sensor", MOUNT))
        if number and number % 5 == 0:
            out += lidar.process(build.xyz_cloud(START + number * STEP, RING))
        for message in messages:
            out += lidar.observe("odometry", message)
    return np.array([Cloud(each.message).xyz() for each in out + lidar.flush()])


@cache
def undisturbed():
    points = sweeps((number, [pose(number)]) for number in range(COUNT))
    assert np.abs(points - RING.T).max() > 0.5
    return points


places = st.builds(
    lambda metres, way, yaw: rigid.pose_from_degrees(
        (metres * np.cos(way), metres * np.sin(way), 0), 0, 0, yaw
    ),
    st.floats(0.5, 1000),
    st.floats(0, 7),
    st.sampled_from([0, 20, 180]),
)


def jumping(where, moved, lasts, reports):
    """Return a drive that is moved by a rigid step at one pose, and back after some more."""
    there = rigid.exp(TWIST, where / 50)
    moved = there @ moved @ rigid.inverse(there)
    return [
        pose(number, moved if where <= number < where + lasts else None, reports=reports)
        for number in range(COUNT)
    ]


@settings(max_examples=40)
@given(st.integers(3, COUNT - 1), places, st.sampled_from([1, COUNT]), st.booleans())
def test_a_teleport_or_one_wild_pose_smears_no_sweep(where, moved, lasts, reports):
    found = sweeps(enumerate([each] for each in jumping(where, moved, lasts, reports)))
    assert found == pytest.approx(undisturbed(), abs=1e-4)


def test_a_teleport_that_shows_in_the_reported_twist_is_no_motion_either():
    drive = jumping(23, rigid.pose_from((5, 0, 0), (0, 0, 0, 1)), COUNT, reports=True)
    drive[23].twist.twist.linear.x = 500.0
    assert sweeps(enumerate([each] for each in drive)) == pytest.approx(undisturbed(), abs=1e-4)


@settings(max_examples=60)
@given(st.integers(3, COUNT - 5), st.floats(6, 18), st.sampled_from([-1, 0, 1, None]))
def test_one_bad_stamp_of_the_odometry_changes_only_the_sweeps_next_to_it(where, power, way):
    steps = {number: [pose(number)] for number in range(COUNT)}
    stamp_ns = max(START + where * STEP + way * round(10**power), 0) if way else 0
    steps[where] = [] if way is None else [with_stamp(pose(where), stamp_ns)]
    errors = np.abs(sweeps(steps.items()) - undisturbed()).max(axis=(1, 2))
    numbers = np.arange(5, COUNT, 5)
    assert errors[np.abs(numbers - where) > 8].max() < 1e-4
    assert errors.max() < 1


@pytest.mark.parametrize("frame", ["map", "odom"])
@pytest.mark.parametrize("lag_ns", [0, 1_000_000])
def test_a_second_publisher_on_the_topic_is_no_motion(frame, lag_ns):
    elsewhere = rigid.pose_from_degrees((50, 20, 0), 0, 0, 90)

    def other(number):
        return with_frame(
            with_stamp(pose(number, elsewhere), START + number * STEP + lag_ns), frame
        )

    found = sweeps((number, [pose(number), other(number)]) for number in range(COUNT))
    assert found == pytest.approx(undisturbed(), abs=1e-3)


def test_of_two_vehicles_on_one_topic_the_sensor_s_own_counts():
    def parked(number):
        message = build.odometry(START + number * STEP, np.eye(4))
        message.child_frame_id = "another_robot"
        return message

    found = sweeps((number, [parked(number), pose(number)]) for number in range(COUNT))
    assert found == pytest.approx(undisturbed(), abs=1e-4)


@pytest.mark.parametrize("length", [16, 41, COUNT])
def test_a_short_reset_with_a_respawn_smears_no_sweep(length):
    elsewhere = rigid.pose_from_degrees((100, 0, 0), 0, 0, 0)
    laps = [(n, [pose(n, moved)]) for moved in (None, elsewhere) for n in range(length)]
    assert np.abs(sweeps(laps) - undisturbed()[0]).max() < 1e-4


def test_a_mount_that_is_sent_once_a_second_costs_no_sweep():
    steps = [(number, [pose(number)]) for number in range(COUNT)]
    assert (sweeps(steps, mounts=[49], expects_mount=True) == undisturbed()).all()


@settings(max_examples=25)
@given(st.integers(3, COUNT - 2), places, st.sampled_from([1, COUNT]), st.booleans())
def test_wheel_odometry_takes_its_error_along_through_a_teleport(where, moved, lasts, reports):
    def errors(drive):
        out = degrade_all(degrader("odometry", {"severity": 10}), drive)
        poses = [[odometry_sample(each).pose() for each in messages] for messages in (drive, out)]
        return rigid.inverse(np.array(poses[0])) @ poses[1]

    expected = errors([pose(number, reports=reports) for number in range(COUNT)])
    assert np.abs(expected[-1] - np.eye(4)).max() > 0.05
    assert errors(jumping(where, moved, lasts, reports)) == pytest.approx(expected, abs=1e-6)


def test_a_camera_and_a_radar_feel_no_teleport_either():
    pixels = np.random.default_rng(0).integers(30, 220, (24, 32, 3), np.uint8)
    makers = {
        "camera": lambda stamp: build.image(stamp, pixels, "rgb8"),
        "radar": lambda stamp: build.xyz_cloud(stamp, RING[40:50], velocity=np.zeros(10)),
    }
    far = rigid.pose_from((200, 0, 0), (0, 0, 0, 1))
    for kind, make in makers.items():
        results = []
        for drive in (jumping(20, np.eye(4), 1, True), jumping(20, far, COUNT, True)):
            params = {"motion.odometry": "/odom", "mount.z": 1.5}
            sensor = degrader(
                kind, params | {"source.field_of_view_deg": 90} if kind == "camera" else params
            )
            for message in drive[:21]:
                sensor.observe("odometry", message)
            (out,) = degrade_all(sensor, [make(START + 20 * STEP)])
            assert not any("odometry" in each for each in sensor.report.left_out)
            results.append(
                np.frombuffer(out.data, "u1" if kind == "camera" else "f4").astype(float)
            )
        assert results[1] == pytest.approx(results[0], abs=1 if kind == "camera" else 1e-3)
        assert cdr(out) != cdr(make(START + 20 * STEP))
