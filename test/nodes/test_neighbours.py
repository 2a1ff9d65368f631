"""Nodes beside other rigs, and beside the other nodes of their own."""

import sys
from collections import Counter

import numpy as np
import pytest
from support import build
from support.build import SECOND
from support.live import PATIENCE, write_rig

from sensor_noise_ros.messages.header import stamp_of

IMU, IMAGE, INFO = (f"sensor_msgs/msg/{name}" for name in ("Imu", "Image", "CameraInfo"))
TF = "tf2_msgs/msg/TFMessage"
STEP = SECOND // 10


def run(live, rig):
    return live.spawn(sys.executable, "-m", "sensor_noise_ros", "run", rig)


def test_a_second_rig_has_a_time_zero_of_its_own(live, tmp_path):
    scenario = tmp_path / "step.yaml"
    scenario.write_text("events: [{at: 0.5, duration: 0.2, set: {gyroscope.bias_z: 1}}]")
    shared = {"sensor": "imu", "preset": "ideal", "scenario": str(scenario)}
    live.start(first={"input": "/a", **shared})
    run(live, write_rig(tmp_path / "second.yaml", second={"input": "/b", **shared}))
    live.connect("/a", IMU)
    live.connect("/b", IMU)
    live.let_nodes_meet()
    for topic, start_ns in (("/a", 100 * SECOND), ("/b", 103 * SECOND)):
        live.send(topic, *(build.imu(start_ns + step * STEP) for step in range(10)))
        spins = [each.angular_velocity.z for each in live.received(f"/degraded{topic}", 10)]
        assert spins == [0, 0, 0, 0, 0, 1, 1, 0, 0, 0]


def test_a_rig_that_is_started_twice_stops_the_second_time(live):
    live.start(imu={"sensor": "imu", "input": "/imu"})
    live.status("/imu")
    second = run(live, live.rig)
    assert second.wait(PATIENCE) == 1
    assert "already degrades /imu to /degraded/imu" in live.log
    live.connect("/imu", IMU)
    live.send("/imu", build.imu(SECOND), build.imu(SECOND + STEP))
    assert list(map(stamp_of, live.received("/degraded/imu", 2))) == [SECOND, SECOND + STEP]


@pytest.mark.parametrize("latched", [False, True])
def test_the_first_scans_wait_for_a_mount_that_is_sent_once_a_second(live, latched):
    pytest.importorskip("tf2_msgs.msg")
    params = {"motion.odometry": "/odom", "scan.period": 0.1, "companions.timeout": 2.0}
    live.start(lidar={"sensor": "lidar", "input": "/points", "preset": "ideal", **params})
    live.offer("/tf_static", TF, latched=latched)
    live.offer("/odom", "nav_msgs/msg/Odometry")
    live.connect("/points", "sensor_msgs/msg/PointCloud2")
    live.status("/lidar")
    for stamp_ns in range(SECOND, SECOND + 9 * STEP, STEP):
        live.send("/odom", build.odometry(stamp_ns, np.eye(4)))
        live.send("/points", build.xyz_cloud(stamp_ns, [(5, 1, 0), (-5, 1, 0)]))
    live.probe.spin_for(2.5)
    live.send("/tf_static", build.tf(0, "base_link", "sensor", np.eye(4)))
    assert live.status("/lidar", lambda status: status["published"] == "9")["unaccompanied"] == "0"


@pytest.mark.parametrize("separate", [False, True])
def test_colour_and_depth_share_one_camera_info(live, separate):
    shared = {"sensor": "camera", "timing.clock_offset": 0.001, "preset": "ideal"}
    shared |= {"companions.timeout": 10.0}
    live.start(
        separate=separate,
        colour={"input": "/rgbd/image", **shared},
        depth={"input": "/rgbd/depth", **shared},
    )
    live.listen("/degraded/rgbd/camera_info", INFO, wait=False)
    live.offer("/rgbd/camera_info", INFO, readers=2)
    live.connect("/rgbd/image", IMAGE)
    live.connect("/rgbd/depth", IMAGE)
    live.let_nodes_meet()
    stamps = range(SECOND, SECOND + 20 * STEP, STEP)
    for count, stamp_ns in enumerate(stamps, 1):
        live.send("/rgbd/camera_info", build.camera_info(stamp_ns, 6, 4, 5.0))
        live.send("/rgbd/image", build.image(stamp_ns, np.zeros((4, 6), np.uint8), "mono8"))
        live.received("/degraded/rgbd/camera_info", count)
        live.probe.spin_for(0.05)
        live.send("/rgbd/depth", build.image(stamp_ns, np.ones((4, 6), np.float32), "32FC1"))
        live.received("/degraded/rgbd/depth", count)
    live.status("/depth", lambda status: (status["published"], status["held"]) == ("20", "0"))
    infos = Counter(map(stamp_of, live.received("/degraded/rgbd/camera_info")))
    assert infos == {stamp_ns + 1_000_000: 1 for stamp_ns in stamps}
