"""Nodes follow their publishers, and explain silence."""

import os
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner
from support import build
from support.build import SECOND, cdr

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes import transport
from sensor_noise_ros.tools.cli import main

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
    limit = int(Path("/proc/sys/net/core/rmem_max").read_text()) if transport.is_cyclone() else None
    if not reliable and limit and limit < 16 << 20:
        pytest.skip("Cyclone DDS can lose a best-effort frame that net.core.rmem_max does not hold")
    live.start(camera={"sensor": "camera", "input": "/camera/image"})
    live.connect("/camera/image", IMAGE, reliable=reliable)
    pixels = np.full((1080, 1920, 4), 100, np.uint8)
    for number in range(1, 6):
        live.send("/camera/image", build.image(number * SECOND, pixels, "bgra8"))
        assert stamp_of(live.received("/degraded/camera/image", number)[-1]) == number * SECOND


def test_the_fast_dds_profile_yields_to_the_users_own(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_fastrtps_cpp")
    (variable, path), other = transport.environment().items()
    assert {variable, other[0]} == {f"FAST{name}_DEFAULT_PROFILES_FILE" for name in ("DDS", "RTPS")}
    assert other[1] == path
    assert "UDP</type>" not in Path(path).read_text().replace("v4", "")
    for name in ("ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"):
        monkeypatch.delenv(name, raising=False)
    assert "<type>UDPv4</type>" in Path(transport.environment()[variable]).read_text()
    monkeypatch.setenv(variable, os.devnull)
    assert transport.environment() == {}


def test_the_cyclone_profile_goes_under_the_users_own(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    monkeypatch.setenv("CYCLONEDDS_URI", "file:///theirs.xml")
    with transport.profiled():
        *ours, theirs = os.environ["CYCLONEDDS_URI"].split(",")
        assert transport.environment() == {"CYCLONEDDS_URI": os.environ["CYCLONEDDS_URI"]}
    assert theirs == os.environ["CYCLONEDDS_URI"] == "file:///theirs.xml"
    assert [Path(each.removeprefix("file://")).exists() for each in ours] == [True, True]


@pytest.mark.parametrize(
    ("middleware", "count", "word"),
    [
        ("fastrtps", 2, "_PROFILES_FILE="),
        ("cyclonedds", 1, "CYCLONEDDS_URI="),
        ("zenoh", 0, "none"),
    ],
)
def test_the_profile_command_suits_the_middleware(monkeypatch, middleware, count, word):
    monkeypatch.setenv("RMW_IMPLEMENTATION", f"rmw_{middleware}_cpp")
    plain, shell = (CliRunner().invoke(main, ["profile", *more]) for more in ([], ["--shell"]))
    assert plain.exit_code == shell.exit_code == (count == 0)
    assert plain.output.count(word) == 1
    assert shell.output.count("export ") == count


def test_a_small_socket_is_named_only_for_large_messages_on_cyclone(monkeypatch, tmp_path):
    monkeypatch.setattr(transport, "_SOCKET_LIMIT", limit := tmp_path / "rmem_max")
    limit.write_text("212992\n")
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_fastrtps_cpp")
    assert not transport.socket_advice(10**7)
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    assert "208 KiB" in transport.socket_advice(10**7)
    assert not transport.socket_advice(10**5)
    limit.write_text("4194304\n")
    assert not transport.socket_advice(10**7)


def test_isolation_drops_every_setting_that_can_name_another_host():
    reaching = ["CYCLONEDDS_URI", "ZENOH_SESSION_CONFIG_URI", "ZENOH_CONFIG_OVERRIDE"]
    reaching += ["ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS", "FASTRTPS_DEFAULT_PROFILES_FILE"]
    variables = transport.isolated(dict.fromkeys(reaching, "theirs") | {"HOME": "/home"}, 60)
    assert not any("theirs" in value for value in variables.values())
    assert (variables["HOME"], variables["ROS_DOMAIN_ID"]) == ("/home", "60")


def test_twelve_isolated_processes_meet_whatever_the_users_cyclone_settings(live, monkeypatch):
    if not transport.is_cyclone():
        pytest.skip("only Cyclone DDS limits the processes on a host")
    # As Autoware's settings do. ROS selects this interface too.
    lo = "<General><Interfaces><NetworkInterface name='lo'/></Interfaces></General>"
    monkeypatch.setenv("CYCLONEDDS_URI", f"<CycloneDDS><Domain>{lo}</Domain></CycloneDDS>")
    domain = os.environ["ROS_DOMAIN_ID"]
    with mock.patch.dict(os.environ):
        transport.isolate()
        os.environ["ROS_DOMAIN_ID"] = domain
        imus = {
            f"imu{n}": {"sensor": "imu", "input": "/imu", "output": f"/o{n}"} for n in range(12)
        }
        live.start(separate=True, **imus)
    live.offer("/imu", IMU, readers=12)


def test_a_name_that_ros_rejects_is_explained(live, monkeypatch):
    from sensor_noise_ros.nodes.subscription import AdaptiveSubscription

    # No ROS publisher can have this name.
    topics = [("/carla//actor107/image", [IMAGE]), ("/carla//actor108/imu", [IMU])]
    monkeypatch.setattr(live.probe, "get_topic_names_and_types", lambda: topics)
    subscription = AdaptiveSubscription(live.probe, "/carla/hero/image", [IMAGE], None, print)
    assert "'/carla//actor107/image' is on the graph, but ROS" in subscription.explain_silence()
    assert "role_name is 'hero'" in subscription.explain_silence()
