"""The seven promises, for every sensor, on the demo drive."""

import copy
from functools import cache

import numpy as np
import pytest
from support import build
from support.build import SECOND, STORE, as_rclpy, cdr, from_rclpy

from sensor_noise_ros import MalformedMessageError, MissingCompanionError, SettingsError, degrader
from sensor_noise_ros.messages.header import stamp_of, with_stamp
from sensor_noise_ros.pipeline.delivery import Outbox
from sensor_noise_ros.tools import scene

INPUTS = {
    "camera": "/sim/camera/image",
    "lidar": "/sim/lidar/points",
    "radar": "/sim/radar/points",
    "imu": "/sim/imu",
    "gnss": "/sim/gnss",
    "ultrasonic": "/sim/ultrasonic",
    "odometry": "/sim/odometry",
    "topic": "/sim/gnss",
}
ROLES = {"/sim/odometry": "odometry", "/tf_static": "tf_static"}
every_sensor = pytest.mark.parametrize("kind", INPUTS)


@cache
def drive():
    return list(scene.drive(STORE, 0.5, (96, 54), start=1.0))


def events(kind):
    """Return the (role, message) pairs that a sensor takes from the drive."""
    roles = {} if kind in ("topic", "odometry") else dict(ROLES)
    roles |= {"/sim/camera/camera_info": "camera_info"} if kind == "camera" else {}
    roles[INPUTS[kind]] = "data"
    return [(roles[topic], message) for _, topic, message in drive() if topic in roles]


def make(kind, params, name=None):
    moves = {} if kind in ("topic", "odometry") else {"motion.odometry": "/odometry"}
    rate = {"rate": 200} if kind == "imu" else {}
    return degrader(
        kind, {"preset": "field", "dropout.probability": 0, **moves, **rate, **params}, name
    )


def feed(pipeline, pairs):
    deliveries = []
    for role, message in pairs:
        is_data = role == "data"
        deliveries += pipeline.process(message) if is_data else pipeline.observe(role, message)
    return deliveries + pipeline.flush()


def output(pipeline, pairs, role="data"):
    return [cdr(each.message) for each in feed(pipeline, pairs) if each.role == role]


def clean(kind, role="data"):
    return [cdr(message) for each, message in events(kind) if each == role]


@every_sensor
@pytest.mark.parametrize("off", [{"preset": "ideal"}, {"severity": 0}, {"enabled": False}], ids=str)
def test_1_ideal_is_identical(kind, off):
    weather = (
        {}
        if "preset" in off or kind in ("topic", "odometry")
        else {"environment": {"visibility": 30, "rain": 20, "temperature": -20, "sky": "tunnel"}}
    )
    for role in ("data", "camera_info"):
        assert output(make(kind, off | weather), events(kind), role) == clean(kind, role)
    assert {each.delay_ns for each in feed(make(kind, off), events(kind))} == {0}


@every_sensor
def test_2_only_the_measurement_changes(kind):
    kept = {
        "camera": ("height", "width", "encoding", "step", "is_bigendian"),
        "lidar": ("height", "is_bigendian"),
        "radar": ("height", "fields", "point_step"),
        "imu": (),
        "gnss": ("status",),
        "ultrasonic": ("radiation_type", "field_of_view", "min_range", "max_range"),
        "odometry": ("child_frame_id",),
        "topic": ("status", "latitude", "longitude", "altitude"),
    }[kind]
    before, inputs = clean(kind), [message for role, message in events(kind) if role == "data"]
    outputs = [each.message for each in feed(make(kind, {}), events(kind)) if each.role == "data"]
    assert clean(kind) == before
    for given, degraded in zip(inputs, outputs, strict=True):
        assert cdr(degraded) != cdr(given)
        assert degraded.header.frame_id == given.header.frame_id
        assert all(getattr(degraded, name) == getattr(given, name) for name in kept)
        if kind == "lidar":
            assert degraded.fields[:-1] == given.fields
            assert degraded.fields[-1].name == "time"


@every_sensor
def test_3_a_run_can_be_replayed(kind, monkeypatch):
    first = output(make(kind, {"seed": 5}), events(kind))
    monkeypatch.setenv("SENSOR_NOISE_THREADS", "1")
    assert output(make(kind, {"seed": 5}), events(kind)) == first
    assert not set(output(make(kind, {"seed": 6}), events(kind))) & set(first)
    assert not set(output(make(kind, {"seed": 5}, "twin"), events(kind))) & set(first)
    survivors = output(make(kind, {"seed": 5, "dropout.probability": 0.4}), events(kind))
    assert set(survivors) <= set(first)


@every_sensor
def test_3_rclpy_and_rosbags_messages_give_the_same(kind):
    pytest.importorskip("tf2_msgs.msg")
    converted = [(role, as_rclpy(message)) for role, message in events(kind)]
    deliveries = [each for each in feed(make(kind, {}), converted) if each.role == "data"]
    assert [cdr(from_rclpy(each.message)) for each in deliveries] == output(
        make(kind, {}), events(kind)
    )


@pytest.mark.parametrize("kind", INPUTS.keys() - {"odometry"})
def test_3_a_message_lost_upstream_changes_no_other(kind):
    params = {"time_zero": 1000, "timing.allow_reorder": True}
    params |= {"scan.rate": 10} if kind == "lidar" else {}
    whole = output(make(kind, params), events(kind))
    data = [number for number, (role, _) in enumerate(events(kind)) if role == "data"]
    thinned = [pair for number, pair in enumerate(events(kind)) if number not in data[0:3:2]]
    assert output(make(kind, params), thinned) == [whole[1], *whole[3:]]


@pytest.mark.parametrize("kind", ["camera", "lidar", "gnss"])
def test_3_the_order_of_arrival_does_not_matter(kind):
    params = {"companions.timeout": 10}
    data_first = sorted(events(kind), key=lambda pair: pair[0] != "data")
    data_last = sorted(events(kind), key=lambda pair: pair[0] == "data")
    expected = output(make(kind, params), events(kind))
    assert (
        output(make(kind, params), data_first) == output(make(kind, params), data_last) == expected
    )


@every_sensor
def test_4_a_live_change_is_atomic_and_redraws_nothing(kind):
    pairs, pipeline = events(kind), make(kind, {})
    half = len(pairs) // 2
    deliveries = feed(pipeline, pairs[:half])
    with pytest.raises(SettingsError, match=r"dropout\.probability"):
        pipeline.update({"severity": 0, "dropout.probability": 7})
    pipeline.update({"severity": 2})
    pipeline.update({"severity": 1})
    deliveries += feed(pipeline, pairs[half:])
    out = [cdr(each.message) for each in deliveries if each.role == "data"]
    assert out == output(make(kind, {}), pairs)

    pipeline.update({"enabled": False})
    late = with_stamp(next(message for role, message in pairs if role == "data"), 2000 * SECOND)
    assert pipeline.process(late)[0].message is late


@pytest.mark.parametrize(
    ("kind", "params", "without", "reason"),
    [
        ("lidar", {"scan.period": 0.1}, "odometry", "no odometry has arrived on /odometry"),
        ("lidar", {"scan.period": 0.1}, "tf_static", "no TF joins 'base_link' to 'lidar'"),
        ("camera", {"lens.k1": -0.1}, "camera_info", "CameraInfo|camera info"),
        ("camera", {"shutter.readout_time": 0.02}, "odometry", "no odometry"),
        ("gnss", {"extrinsics.x": 1}, "odometry", "no odometry"),
    ],
)
def test_5_nothing_fails_silently(kind, params, without, reason):
    pairs = [pair for pair in events(kind) if pair[0] != without]
    pipeline = make(kind, params)
    with pytest.raises(MissingCompanionError, match=reason):
        feed(pipeline, pairs)
    assert (pipeline.report.degraded, pipeline.report.unaccompanied) == (0, 1)

    by_preset = make(kind, {})
    assert len(output(by_preset, pairs)) == len(clean(kind))
    assert len(by_preset.report.summary()) > 1


def test_4_a_shorter_latency_applies_at_once_and_keeps_the_order():
    imu, outbox = degrader("imu", {"preset": "ideal", "timing.latency": 60}), Outbox()
    outbox.add(*imu.process(build.imu(SECOND)))
    imu.update({"timing.latency": 1})
    outbox.add(*imu.process(build.imu(2 * SECOND)))
    popped = [outbox.pop() for _ in range(2)]
    assert [(due, stamp_of(each.message)) for due, each in popped] == [
        (3 * SECOND, SECOND),
        (3 * SECOND, 2 * SECOND),
    ]


def test_5_a_malformed_message_is_never_passed_on():
    camera = degrader("camera")
    image = build.image(SECOND, np.zeros((4, 4, 3), np.uint8), "rgb8")
    broken = copy.copy(image)
    broken.encoding = "rgb9"
    with pytest.raises(MalformedMessageError, match="rgb9"):
        camera.process(broken)
    with pytest.raises(MalformedMessageError, match="sensor_msgs/msg/Imu"):
        camera.process(build.imu(SECOND))
    assert len(camera.process(image)) == 1
    assert camera.report.summary()[0] == "3 in, 1 out, 2 malformed"


def test_5_a_ragged_start_is_no_error():
    pairs = [
        (role, message)
        for role, message in events("lidar")
        if role != "odometry" or stamp_of(message) >= scene.stamp_at(1.04)
    ]
    assert len(output(make("lidar", {"scan.period": 0.1}), pairs)) == len(clean("lidar"))


@every_sensor
def test_6_a_looping_stream_starts_afresh(kind):
    ends_later = [
        (role, with_stamp(message, 1010 * SECOND)) for role, message in events(kind)[-30:]
    ]
    pipeline = make(kind, {"dropout": {"probability": 0.3, "burst_length": 2}})
    first = output(pipeline, events(kind))
    feed(pipeline, ends_later)
    assert output(pipeline, events(kind)) == first


def test_6_a_reset_delivers_what_is_held_and_a_small_step_does_not():
    pipeline, outbox = degrader("imu", {"preset": "ideal", "timing.latency": 30}), Outbox()
    for arrival, stamp in enumerate([100.0, 99.5, 5.0]):
        assert arrival == 0 or outbox.next_due_ns == 30 * SECOND
        outbox.add(*pipeline.process(build.imu(round(stamp * SECOND)), arrival * SECOND))
    assert [outbox.pop()[0] // SECOND for _ in range(3)] == [2, 2, 32]


@every_sensor
def test_6_zero_repeated_and_distant_stamps_are_ordinary(kind):
    message = next(message for role, message in events(kind) if role == "data")
    pipeline = degrader(kind, {"preset": "field", "dropout.probability": 0})
    stamps = [0, 0, 5 * SECOND, 5 * SECOND, 2_000_000_000 * SECOND]
    out = [
        pipeline.process(with_stamp(message, stamp), 10**18 + number) + pipeline.flush()
        for number, stamp in enumerate(stamps)
    ]
    stamped = [stamp_of(deliveries[0].message) for deliveries in out]
    assert stamped[:2] == [0, 0]
    assert stamped[2] == stamped[3] != 5 * SECOND
    # The clock's drift of 20 ppm does not count the decades between two clocks.
    assert abs(stamped[4] - stamps[4]) < SECOND // 100


def test_7_a_wait_for_companions_is_bounded_and_not_repeated_in_vain():
    lidar = make("lidar", {"companions.timeout": 0.25})
    first, second, *_ = [message for role, message in events("lidar") if role == "data"]
    assert lidar.process(first, arrival_ns=0, wall_ns=10 * SECOND) == []
    assert lidar.deadline_ns == 10.25 * SECOND
    assert lidar.expire(lidar.deadline_ns - 1) == []
    assert len(lidar.expire(lidar.deadline_ns)) == 1
    assert len(lidar.process(second, arrival_ns=0, wall_ns=11 * SECOND)) == 1
