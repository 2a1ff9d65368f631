"""A camera gives the same image whether its frame looks along x or along z."""

import numpy as np
import pytest
from support import build
from support.camera import STAMP, pixels_of

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.maths import rigid
from sensor_noise_ros.pipeline.mounting import BODY_FROM_OPTICAL

PIXELS = np.kron(np.random.default_rng(0).integers(30, 225, (12, 16)), np.ones((4, 4)))
MOVING = {"motion.odometry": "/odom", "shutter.readout_time": 0.03, "exposure.time": 0.02}
LEFT = {"body": {"extrinsics.yaw_deg": 3}, "optical": {"extrinsics.pitch_deg": -3}}


def mount(axes, roll=0, pitch=0, yaw=0):
    body = rigid.pose_from_degrees((1, 0, 1.5), roll, pitch, yaw)
    return body @ BODY_FROM_OPTICAL if axes == "optical" else body


def ideal(params):
    return degrader("camera", {"preset": "ideal", "source.field_of_view_deg": 70, **params})


def seen(camera, frame, pose=None, parent="base_link", stamp=STAMP):
    if pose is not None:
        camera.observe("tf_static", build.tf(stamp, parent, frame, pose))
    if parent != "base_link":
        camera.observe("tf_static", build.tf(stamp, "base_link", parent, np.eye(4)))
    if "odometry" in camera.configuration.inputs:
        camera.observe("odometry", build.odometry(stamp, np.eye(4), (10, 0, 0), (0, 0, 0.5)))
    image = build.image(stamp, PIXELS.astype(np.uint8), "mono8", frame)
    return pixels_of(build.degrade_all(camera, [image])[0]).astype(int)


def assert_found(axes, frame, pose, params, parent="base_link"):
    found, told = (
        seen(ideal(params | {"source.axes": each}), frame, pose, parent) for each in ("auto", axes)
    )
    assert np.array_equal(found, told)
    assert np.abs(found[..., 0] - PIXELS).mean() > 1


@pytest.mark.parametrize("params", [MOVING, LEFT["body"]], ids=["motion", "no odometry"])
@pytest.mark.parametrize("pitch", [-70, -40, 0, 40, 50, 90])
@pytest.mark.parametrize("roll", [-4, 0, 4])
@pytest.mark.parametrize("axes", ["body", "optical"])
def test_the_pose_tells_the_axes_at_any_pitch(axes, roll, pitch, params):
    assert_found(axes, "sensor", mount(axes, roll, pitch, yaw=120), params)


@pytest.mark.parametrize(
    ("axes", "frame", "roll", "pitch"),
    [
        ("optical", "camera_optical_frame", 0, -90),
        ("optical", "camera_optical_frame", 90, 0),
        ("optical", "camera_link", 0, 0),
        ("optical", "sensor", 180, 0),
        ("body", "camera_link", 180, 0),
        ("body", "camera_link", 45, 20),
        ("body", "sensor", 0, -90),
    ],
)
def test_the_name_settles_what_the_pose_leaves_open(axes, frame, roll, pitch):
    assert_found(axes, frame, mount(axes, roll, pitch), MOVING | LEFT[axes])


def test_a_gazebo_sensors_frame_looks_along_x_in_any_pose_and_without_tf():
    assert_found("body", "robot/mast/camera", mount("body", roll=90), MOVING, "robot/mast")
    assert_found("body", "robot/mast/camera", None, LEFT["body"])


def test_yaw_turns_a_body_frame_to_the_left():
    body, optical = (seen(ideal(LEFT[axes]), "sensor", mount(axes)) for axes in LEFT)
    assert np.abs(body - optical).max() <= 1


def test_a_frame_of_which_nothing_is_known_is_optical_and_waits_for_nothing():
    assert_found("optical", "sensor", None, LEFT["optical"])
    camera = ideal(LEFT["optical"])
    assert {"tf", "tf_static"} <= camera.wants
    assert camera.process(build.image(STAMP, PIXELS.astype(np.uint8), "mono8"))


def test_an_image_waits_for_the_tf_that_tells_its_axes():
    camera = ideal(LEFT["body"])
    camera.expect("tf_static")
    assert not camera.process(build.image(STAMP, PIXELS.astype(np.uint8), "mono8"))
    out = camera.observe("tf_static", build.tf(0, "base_link", "sensor", mount("body")))
    told = seen(ideal(LEFT["body"] | {"source.axes": "body"}), "sensor")
    assert np.array_equal(pixels_of(out[0].message), told)


@pytest.mark.parametrize("pitch", [0, 60, 90])
def test_a_typed_mount_places_the_body_of_a_camera_with_an_optical_frame(pitch):
    params = MOVING | LEFT["optical"] | {"device": "head", "extrinsics.rotation_stddev_deg": 2}
    typed = seen(ideal(params | {"mount": {"x": 1, "z": 1.5, "pitch_deg": pitch}}), "optical")
    from_tf = seen(ideal(params), "optical", mount("optical", pitch=pitch))
    assert np.abs(typed - from_tf).max() <= 1


def test_the_axes_stay_while_a_gimbal_turns():
    camera = ideal(LEFT["optical"])
    level = seen(camera, "sensor", mount("optical"))
    upwards = seen(camera, "sensor", mount("optical", pitch=-90), stamp=STAMP + 10**8)
    assert np.array_equal(level, upwards)


@pytest.mark.parametrize("params", [MOVING, LEFT["body"]])
def test_axes_that_nothing_tells_are_refused(params):
    with pytest.raises(MissingCompanionError, match=r"'sensor'.*rolled.*source\.axes"):
        seen(ideal(params), "sensor", mount("body", roll=-50, pitch=30))
