"""One node at a time, through real topics."""

import signal
import sys

import numpy as np
import pytest
from support import build
from support.build import SECOND, cdr, degrade_all

from sensor_noise_ros import degrader
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes import transport
from sensor_noise_ros.params.declaration import EMPTY_TEXT
from sensor_noise_ros.params.kinds import parameters_of

srv = pytest.importorskip("rcl_interfaces.srv")

IMU, CLOUD = "sensor_msgs/msg/Imu", "sensor_msgs/msg/PointCloud2"
OK, WARN, ERROR = range(3)


def imu_stream(count, first=0):
    return [build.imu(SECOND + number * 5_000_000) for number in range(first, first + count)]


def test_a_node_gives_what_python_gives_and_counts_it(live):
    params = {"preset": "field", "seed": 3, "dropout.probability": 0.2}
    live.start(imu={"sensor": "imu", "input": "/imu", **params})
    live.connect("/imu", IMU)
    live.send("/imu", *imu_stream(200))

    expected = degrade_all(degrader("imu", params), imu_stream(200))
    assert list(map(cdr, live.received("/degraded/imu", len(expected)))) == list(map(cdr, expected))
    status = live.status("/imu", lambda status: status["published"] == str(len(expected)))
    assert status["received"] == "200"
    assert status["lost_injected"] == str(200 - len(expected))
    assert status["lost_overload"] == "0"


def test_parameters_are_described_effective_and_live(live):
    live.start(imu={"sensor": "imu", "input": "/imu", "gyroscope": {"bias_stddev": 1}})
    names = list(parameters_of("imu"))

    def values():
        answer = live.call(srv.GetParameters, "/imu/get_parameters", names=names).values
        fields = {1: "bool_value", 2: "integer_value", 3: "double_value", 4: "string_value"}
        shown = [getattr(each, fields[each.type]) for each in answer]
        empty = EMPTY_TEXT if transport.is_humble() else ""
        return {
            name: "" if each == empty else each for name, each in zip(names, shown, strict=True)
        }

    described = live.call(srv.DescribeParameters, "/imu/describe_parameters", names=names)
    descriptors = {each.name: each for each in described.descriptors}
    assert all(descriptors[name].description for name in names if name != "use_sim_time")
    assert "[rad/s/√Hz]" in descriptors["gyroscope.noise_density"].description
    assert descriptors["dropout.probability"].floating_point_range[0].to_value == 1
    assert descriptors["input"].read_only
    assert (
        values()
        == degrader("imu", {"input": "/imu", "gyroscope.bias_stddev": 1}).configuration.values
    )

    assert live.set("/imu", "timing.latency", 1) is None
    assert live.set("/imu", "timing.clock_offset", "1e-3") is None
    assert live.set("/imu", "preset", "ideal") is None
    assert "must be from 0 to 1" in live.set("/imu", "dropout.probability", 2.0)
    assert "must be a number" in live.set("/imu", "severity", float("nan"))
    assert "Did you mean 'severity'" in live.set("/imu", "severety", 1.0)
    assert "cannot change" in live.set("/imu", "input", "/other")
    shown = values()
    assert (shown["gyroscope.noise_density"], shown["gyroscope.bias_stddev"]) == (0, 1)
    assert (shown["timing.latency"], shown["timing.clock_offset"]) == (1, 0.001)
    assert isinstance(shown["timing.latency"], float)
    assert (shown["dropout.probability"], shown["input"]) == (0, "/imu")


def test_a_live_change_applies_after_its_reply_and_loses_nothing(live):
    live.start(imu={"sensor": "imu", "input": "/imu", "timing.latency": 0.5, "rate": 200})
    live.connect("/imu", IMU)
    sent_ns = live.send("/imu", *imu_stream(20))
    live.status("/imu", lambda status: status["received"] == "20")
    assert live.set("/imu", "enabled", False) is None
    hastened_ns = live.send("/imu", *imu_stream(20, first=20))

    out = live.received("/degraded/imu", 40)
    # What is still held comes forward, but only once a message without latency is behind it.
    assert live.probe.heard["/degraded/imu"][0].wall_ns > min(sent_ns + 0.49 * SECOND, hastened_ns)
    assert list(map(stamp_of, out)) == list(map(stamp_of, imu_stream(40)))
    assert all(message.angular_velocity.z for message in out[:20])
    assert list(map(cdr, out[20:])) == list(map(cdr, imu_stream(20, first=20)))


def test_bad_messages_are_named_and_the_node_lives_on(live):
    live.start(lidar={"sensor": "lidar", "input": "/points"})
    live.connect("/points", CLOUD)
    short = build.xyz_cloud(SECOND, np.ones((10, 3)))
    short.data = short.data[:50]
    flat = build.cloud(SECOND, np.zeros(3, [("x", "f4"), ("y", "f4")]))
    ordinary = [
        build.xyz_cloud(0, np.empty((0, 3))),
        build.xyz_cloud(SECOND, np.full((4, 3), np.nan)),
        build.xyz_cloud(SECOND, np.ones((100, 3))),
    ]
    live.send("/points", ordinary[0], short, flat, *ordinary[1:])

    assert list(map(stamp_of, live.received("/degraded/points", 3))) == [0, SECOND, SECOND]
    assert live.status("/lidar", lambda status: status["received"] == "5")["malformed"] == "2"
    assert "50" in live.log
    assert "'z'" in live.log or " z" in live.log
    status = live.status("/lidar", lambda status: status["level"] != ERROR)
    assert "Left out motion distortion" in status["message"]
    assert "motion.odometry" in live.set("/lidar", "scan.period", 0.1)


def test_an_effect_that_cannot_be_applied_is_an_error_and_nothing_passes_clean(live):
    live.start(
        lidar={
            "sensor": "lidar",
            "input": "/points",
            "scan.period": 0.1,
            "motion.odometry": "/odom",
        }
    )
    live.connect("/points", CLOUD)
    live.send("/points", build.xyz_cloud(SECOND, np.ones((10, 3))))

    status = live.status("/lidar", lambda status: status["unaccompanied"] == "1")
    assert status["level"] == ERROR
    assert "no odometry has arrived on /odom" in status["message"]
    assert "scan.period" in live.log
    assert not live.received("/degraded/points")


def has_sequence_numbers():
    return not (transport.is_humble() or transport.is_cyclone())


def stall(live, count, seconds=0.0):
    """Start an IMU, and send it `count` messages, all but the first while it cannot run."""
    live.start(imu={"sensor": "imu", "input": "/imu", "preset": "ideal", "queue.max_age": 0.5})
    live.connect("/imu", IMU)
    process = live.nodes.processes["/imu"]
    live.send("/imu", *imu_stream(1))
    live.received("/degraded/imu", 1)
    process.send_signal(signal.SIGSTOP)
    try:
        live.send("/imu", *imu_stream(count - 1, first=1))
        live.probe.spin_for(seconds)
    finally:
        process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("count", [300, 3000], ids=["within the queue of DDS", "beyond it"])
def test_overload_sheds_old_messages_and_is_counted_apart(live, count):
    if count == 300 and not transport.is_cyclone():
        pytest.skip("only on Cyclone DDS does a message age while the whole process is stopped")
    if count == 3000 and not has_sequence_numbers():
        pytest.skip("this middleware gives no sequence numbers to count its own losses by")
    stall(live, count, seconds=1 if count == 300 else 0)

    def accounted(status):
        return int(status["published"]) + int(status["lost_overload"]) == count

    status = live.status("/imu", accounted)
    assert int(status["lost_overload"]) > 0
    assert status["lost_injected"] == "0"
    assert stamp_of(live.received("/degraded/imu", 2)[-1]) == stamp_of(imu_stream(count)[-1])


def test_losses_that_dds_does_not_count_are_warned_of(live):
    if has_sequence_numbers():
        pytest.skip("this middleware's losses are counted")
    stall(live, 3000, seconds=1)
    live.wait(lambda: "queue in DDS ran full" in live.log, "the warning")


def test_tf_mode_publishes_a_latched_child_frame(live):
    pytest.importorskip("tf2_msgs.msg")
    error = {"extrinsics.mode": "tf", "extrinsics.x": 0.5}
    live.start(imu={"sensor": "imu", "input": "/imu", "preset": "ideal", **error})
    live.connect("/imu", IMU)
    live.send("/imu", *imu_stream(1))
    (message,) = live.received("/degraded/imu", 1)

    live.listen("/tf_static", "tf2_msgs/msg/TFMessage", latched=True)
    (transform,) = live.received("/tf_static", 1)[0].transforms
    assert (transform.header.frame_id, transform.child_frame_id) == (
        "sensor",
        message.header.frame_id,
    )
    assert transform.transform.translation.x == pytest.approx(-0.5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_node_cleanly(live, number):
    process = live.spawn_node("ultrasonic", "-p", "input:=/echo", "-p", "timing.latency:=30")
    live.connect("/echo", "sensor_msgs/msg/Range")
    live.send("/echo", build.echo(SECOND))
    live.status("/ultrasonic_node", lambda status: status["held"] == "1")
    process.send_signal(number)
    assert process.wait(20) == 0
    assert "Traceback" not in live.log


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["-p", "input:=/imu", "-p", "timing.latncy:=1"], "Did you mean 'timing.latency'"),
        (["-p", "input:=/imu", "-p", "severity:=-1"], "'severity' is -1"),
        (["-p", "input:=/imu", "-p", "sensor:=lidar"], "'sensor' is 'lidar'"),
        (["-p", "input:=/imu", "-r", "/degraded/imu:=/imu"], "would feed this sensor's own input"),
        (["--params-file", "/no/such.yaml"], "/no/such.yaml"),
        ([], "'input' names no topic"),
    ],
)
def test_a_node_that_cannot_start_says_why(live, arguments, named):
    assert live.spawn_node("imu", *arguments).wait(60) == 1
    assert named in live.log
    assert "Traceback" not in live.log


def test_small_sensors_import_nothing_that_only_large_ones_need(live):
    code = (
        "import sys, sensor_noise_ros as s, sensor_noise_ros.nodes.sensor_node\n"
        "for kind in ('imu', 'gnss', 'ultrasonic'): s.degrader(kind).warm_up()\n"
        "print(sorted({'numba', 'cv2', 'scipy', 'rosbags'} & sys.modules.keys()))"
    )
    assert live.spawn(sys.executable, "-c", code).wait(60) == 0
    assert live.log.splitlines()[-1] == "[]"
