"""The summary, the diagnostics and the truth log agree with what subscribers got."""

import json
from importlib.metadata import version

import pytest
from support import build
from support.build import SECOND

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes import transport

IMU = "sensor_msgs/msg/Imu"


def stream(numbers):
    return [build.imu(SECOND + number * 10_000_000) for number in numbers]


def lines_of(folder):
    return list(map(json.loads, (folder / "imu.jsonl").read_text().splitlines()))


def test_a_live_change_and_what_it_holds_at_the_end_are_told(live, tmp_path):
    live.start(imu={"sensor": "imu", "input": "/imu", "preset": "ideal", "log": f"{tmp_path}/log"})
    live.connect("/imu", IMU)
    live.send("/imu", *stream(range(10)))
    live.received("/degraded/imu", 10)
    assert live.set("/imu", "timing.latency", 60.0) is None
    live.send("/imu", *stream(range(10, 15)))
    live.status("/imu", lambda status: status["held"] == "5")
    assert live.set("/imu", "timing.latency", 60.0) is None
    live.send("/imu", *stream([15]))
    status = live.status("/imu", lambda status: status["held"] == "6")
    assert "timing.latency" in status["latest_change"]
    assert "1.1" in status["latest_change"]
    live.nodes.stop()

    lines = lines_of(tmp_path / "log")
    delivered = [line["stamp_ns"] for line in lines if line["delivered"]]
    assert delivered == list(map(stamp_of, live.received("/degraded/imu")))
    assert [line["fate"] for line in lines] == ["degraded"] * 10 + ["unsent"] * 6
    changes = {line["stamp_ns"]: line["changes"] for line in lines if "changes" in line}
    assert changes == {1_100_000_000: {"timing.latency": 60.0}}
    assert "16 in, 10 out, 6 still held at the end" in live.log


def test_a_best_effort_publisher_is_heard_from_its_first_message(live):
    live.start(imu={"sensor": "imu", "input": "/imu", "preset": "ideal"})
    live.listen("/degraded/imu", IMU)
    live.status("/imu")
    live.offer("/imu", IMU, reliable=False)
    live.settle()
    live.send("/imu", *stream(range(30)))
    status = live.status(
        "/imu", lambda status: int(status["received"]) + int(status["lost_overload"]) == 30
    )
    assert len(live.received("/degraded/imu", int(status["received"]))) == int(status["received"])


def test_what_is_missed_while_a_second_kind_of_publisher_is_followed_is_counted(live):
    live.start(imu={"sensor": "imu", "input": "/imu", "preset": "ideal"})
    live.connect("/imu", IMU)
    live.send("/imu", *stream([0]))
    live.received("/degraded/imu", 1)
    reliable, numbers = live.probe.outlets["/imu"], []
    live.offer("/imu", IMU, reliable=False, readers=0)

    def send():
        numbers.append(len(numbers) + 1)
        live.send("/imu", *stream(numbers[-1:]))
        live.probe.spin_for(0.005)
        return len(live.probe.heard["/degraded/imu"]) > 10

    live.wait(send, "the second publisher's messages")
    last_ns = stamp_of(stream(numbers[-1:])[0])
    live.wait(lambda: stamp_of(live.received("/degraded/imu")[-1]) == last_ns)
    status = live.status("/imu")
    missed = len(numbers) + 1 - int(status["received"])
    assert 0 <= int(status["lost_overload"]) <= missed
    assert reliable.get_subscription_count() == 1
    if not transport.is_fast_dds() or int(version("rclpy").partition(".")[0]) < 9:
        pytest.skip("only Fast DDS from Kilted on tells two publishers' sequence numbers apart")
    assert int(status["lost_overload"]) >= min(missed, 1)


def test_a_late_subscriber_of_a_latched_output_gets_only_what_the_input_would_give(live):
    live.start(imu={"sensor": "imu", "input": "/imu", "preset": "ideal"})
    live.offer("/imu", IMU, latched=True, depth=1)
    live.status("/imu")
    for count, message in enumerate(stream(range(3)), 1):
        live.send("/imu", message)
        live.status("/imu", lambda status, count=count: status["published"] == str(count))
    live.listen("/degraded/imu", IMU, latched=True)
    assert stamp_of(live.received("/degraded/imu", 1)[0]) == 1_020_000_000


def test_a_change_that_would_silence_the_topic_is_refused(live):
    live.start(lidar={"sensor": "lidar", "input": "/points", "environment.rain": 5})
    live.connect("/points", "sensor_msgs/msg/PointCloud2")
    live.send("/points", build.xyz_cloud(SECOND, [(5, 0, 0)] * 50))
    live.received("/degraded/points", 1)
    assert "intensity" in live.set("/lidar", "signal.intensity", "power")
    live.send("/points", build.xyz_cloud(2 * SECOND, [(5, 0, 0)] * 50))
    assert len(live.received("/degraded/points", 2)) == 2
