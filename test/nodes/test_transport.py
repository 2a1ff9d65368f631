"""Nodes follow their publishers, and explain silence."""

import os
from pathlib import Path

import numpy as np
import pytest
from support import build
from support.build import SECOND, cdr

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes import transport

qos = pytest.importorskip("rclpy.qos")

IMU, IMAGE = "sensor_msgs/msg/Imu", "sensor_msgs/msg/Image"
RELIABLE, BEST_EFFORT = qos.ReliabilityPolicy.RELIABLE, qos.ReliabilityPolicy.BEST_EFFORT


def reliabilities(endpoints):
    return [each.qos_profile.reliability for each in endpoints]


def test_the_input_follows_a_publisher_that_starts_late_and_restarts(live):
    live.start(imu={"sensor": "imu", "input": "/imu"})
    live.listen("/degraded/imu", IMU)
    for number, kind in enumerate([BEST_EFFORT, RELIABLE, BEST_EFFORT], 1):
        live.offer("/imu", IMU, reliable=kind == RELIABLE)
        readers = live.probe.get_subscriptions_info_by_topic
        live.wait(lambda kind=kind, readers=readers: reliabilities(readers("/imu")) == [kind])
        live.settle()
        live.send("/imu", build.imu(number * SECOND))
        assert len(live.received("/degraded/imu", number)) == number
        live.withdraw("/imu")
    assert reliabilities(live.probe.get_publishers_info_by_topic("/degraded/imu")) == [RELIABLE]


def test_the_type_is_learnt_from_the_graph(live):
    live.start(
        lidar={"sensor": "lidar", "input": "/beams"},
        words={"sensor": "topic", "input": "/words"},
        pose={"sensor": "topic", "input": "/point", "timing.clock_offset": 2},
    )
    ranges = np.full(100, 5, np.float32)
    scan = build.make(
        "sensor_msgs/LaserScan", build.header(SECOND), 0, 1, 0.01, 0, 0, 0.1, 30, ranges, ranges
    )
    point = build.make(
        "geometry_msgs/Vector3Stamped", build.header(SECOND), build.vector((1, 2, 3))
    )
    words = build.make("std_msgs/String", "said once, before anyone listened")
    live.offer("/words", "std_msgs/msg/String", latched=True, readers=0)
    live.send("/words", words)
    live.connect("/beams", "sensor_msgs/msg/LaserScan")
    live.connect("/point", "geometry_msgs/msg/Vector3Stamped")
    live.send("/beams", scan)
    live.send("/point", point)

    assert (live.received("/degraded/beams", 1)[0].ranges != 5).any()
    assert stamp_of(live.received("/degraded/point", 1)[0]) == 3 * SECOND
    live.listen("/degraded/words", "std_msgs/msg/String", latched=True)
    assert cdr(live.received("/degraded/words", 1)[0]) == cdr(words)


def test_the_standard_qos_overrides_work(live):
    overrides = {
        "/imu": {"subscription": {"reliability": "best_effort"}},
        "/degraded/imu": {"publisher": {"reliability": "best_effort", "depth": 3}},
    }
    live.start(imu={"sensor": "imu", "input": "/imu", "qos_overrides": overrides})
    live.offer("/imu", IMU)
    live.listen("/degraded/imu", IMU, reliable=False)
    assert reliabilities(live.probe.get_subscriptions_info_by_topic("/imu")) == [BEST_EFFORT]
    assert reliabilities(live.probe.get_publishers_info_by_topic("/degraded/imu")) == [BEST_EFFORT]


def test_silence_is_explained(live):
    live.start(
        typo={"sensor": "imu", "input": "/vehicle/imu_rwa"},
        wrong={"sensor": "gnss", "input": "/vehicle/imu_raw"},
        idle={"sensor": "imu", "input": "/vehicle/imu_raw", "output": "/elsewhere"},
    )
    live.offer("/vehicle/imu_raw", IMU)
    expected = {
        "/typo": (1, "Nothing publishes /vehicle/imu_rwa. Did you mean '/vehicle/imu_raw'?"),
        "/wrong": (2, "carries sensor_msgs/msg/Imu, but must be sensor_msgs/msg/NavSatFix"),
        "/idle": (1, "has a publisher, but no message arrives"),
    }
    for node, (level, text) in expected.items():
        assert (
            live.status(node, lambda status, text=text: text in status["message"])["level"] == level
        )
        assert live.log.count(text) == 1


@pytest.mark.parametrize("reliable", [True, False])
def test_full_hd_frames_get_through(live, reliable):
    if not transport.environment():
        pytest.skip("/dev/shm has no room for the profile")
    live.start(camera={"sensor": "camera", "input": "/camera/image"})
    live.connect("/camera/image", IMAGE, reliable=reliable)
    pixels = np.full((1080, 1920, 4), 100, np.uint8)
    for number in range(1, 6):
        live.send("/camera/image", build.image(number * SECOND, pixels, "bgra8"))
        assert stamp_of(live.received("/degraded/camera/image", number)[-1]) == number * SECOND


def test_the_profile_yields_to_the_users_own(monkeypatch):
    ((variable, path),) = transport.environment().items()
    assert "UDP</type>" not in Path(path).read_text().replace("v4", "")
    for name in ("ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"):
        monkeypatch.delenv(name, raising=False)
    assert "<type>UDPv4</type>" in Path(transport.environment()[variable]).read_text()
    monkeypatch.setenv(variable, os.devnull)
    assert transport.environment() == {}
