"""Stamps that are missing, stray, repeat, come in bursts, or change their clock."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import build
from support.build import SECOND, cdr, degrade_all

from sensor_noise_ros import degrader
from sensor_noise_ros.maths import rigid
from sensor_noise_ros.messages.header import stamp_of

START, WALL, STEP = 1000 * SECOND, 1_700_000_000 * SECOND, SECOND // 10
COUNT = 40
SCENARIO = """\
events:
  - {name: worse, at: 1, ramp: 2, set: {timing.clock_drift_ppm: 900}}
  - {name: tunnel, at: 1.5, duration: 0.4, optional: true, set: {environment.sky: tunnel}}
  - {name: spoof, at: 0.5, optional: true, set: {spoofing.speed: 1}}
"""
ANGLES = np.linspace(-3, 3, 60)
RING = 10 * np.c_[np.cos(ANGLES), np.sin(ANGLES), 0.1 * np.sin(5 * ANGLES)]
PIXELS = np.random.default_rng(0).integers(30, 220, (12, 16, 3), np.uint8)


def driving(stamp_ns, number):
    twist = np.array([10, 0, 0, 0, 0, 0.2])
    return build.odometry(stamp_ns, rigid.exp(twist, number / 10), twist[:3], twist[3:])


MAKERS = {
    "imu": lambda stamp_ns, _: build.imu(stamp_ns),
    "gnss": lambda stamp_ns, _: build.fix(stamp_ns),
    "ultrasonic": lambda stamp_ns, _: build.echo(stamp_ns),
    "topic": lambda stamp_ns, _: build.echo(stamp_ns),
    "lidar": lambda stamp_ns, _: build.xyz_cloud(stamp_ns, RING),
    "radar": lambda stamp_ns, _: build.xyz_cloud(stamp_ns, RING[25:35], velocity=np.zeros(10)),
    "camera": lambda stamp_ns, _: build.image(stamp_ns, PIXELS, "rgb8"),
    "odometry": driving,
}


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    path = tmp_path_factory.mktemp("scenario") / "scenario.yaml"
    path.write_text(SCENARIO)
    return str(path)


def outputs(kind, params, stamps):
    """Return each input's output or None, given (number, stamp) pairs that arrive steadily."""
    pipeline, found = degrader(kind, params), {}
    for number, stamp_ns in stamps:
        out = pipeline.process(MAKERS[kind](stamp_ns, number), number * STEP) + pipeline.flush()
        found[number] = out[0].message if out else None
    return found, pipeline.report


@st.composite
def one_bad_stamp(draw):
    """Return where the fault is, and the stream's (number, stamp) pairs."""
    stamps = [(number, START + number * STEP) for number in range(COUNT)]
    where = draw(st.integers(3, COUNT - 5))
    size_ns = round(10 ** draw(st.floats(7, 18)))
    own = stamps[where][1]
    faults = [[], [own, own], [own - STEP], [0], [own + size_ns], [max(own - size_ns, 1)]]
    stamps[where : where + 1] = [(where, each) for each in draw(st.sampled_from(faults))]
    return where, stamps


@pytest.mark.parametrize("kind", MAKERS)
@settings(max_examples=40)
@given(fault=one_bad_stamp())
def test_one_stray_repeated_or_lost_stamp_changes_only_its_neighbours(kind, scenario, fault):
    where, stamps = fault
    params = {"preset": "field", "scenario": scenario}
    expected, _ = outputs(kind, params, enumerate(range(START, START + COUNT * STEP, STEP)))
    found, _ = outputs(kind, params, stamps)
    # A stamp that is up to 3.5 intervals ahead passes for one after lost messages.
    far = [number for number in range(COUNT) if not where <= number <= where + 4]
    # If this message starts the spoofer or ends the tunnel, the next one does in its place.
    assume(kind != "gnss" or where not in (5, 19))
    for number in far:
        if kind != "odometry" or expected[number] is None:
            assert (found[number] and cdr(found[number])) == (
                expected[number] and cdr(expected[number])
            ), number
        else:
            # The pose adds up its noise, so it keeps the centimetres of the steps that differed.
            ours, theirs = (each[number].pose.pose.position for each in (found, expected))
            assert np.hypot(ours.x - theirs.x, ours.y - theirs.y) < 0.15
            assert found[number].twist.twist == expected[number].twist.twist


@pytest.mark.parametrize("start", [START, WALL])
@pytest.mark.parametrize("first", [0, 5 * SECOND, 2_000_000_000 * SECOND])
@pytest.mark.parametrize("kind", ["imu", "gnss"])
def test_a_first_stamp_that_is_missing_or_stray_sets_no_time_zero(kind, first, start, scenario):
    stamps = list(enumerate(range(start, start + COUNT * STEP, STEP)))
    found, _ = outputs(kind, {"scenario": scenario}, [(0, first), *stamps[1:]])
    # Only the third stamp shows that a gap after the first is no slow sensor's.
    true_start = 2 if 0 < first < start else 1
    expected, _ = outputs(kind, {"scenario": scenario}, stamps[true_start:])
    assert [cdr(found[number]) for number in expected] == list(map(cdr, expected.values()))


def test_a_simulator_s_first_stamp_of_zero_is_time_zero_in_every_lap():
    lap = [build.echo(number * STEP) for number in range(30)]
    out = degrade_all(degrader("topic", {"timing.clock_drift_ppm": 1000}), lap * 2)
    assert list(map(stamp_of, out)) == [number * STEP * 1001 // 1000 for number in range(30)] * 2


def test_drifts_and_the_scenario_run_on_across_a_change_of_clock(scenario):
    stamps = list(enumerate(range(START, START + COUNT * STEP, STEP)))
    switched = stamps[:10] + [(number, stamp + WALL) for number, stamp in stamps[10:]]
    params = {"scenario": scenario, "gyroscope.noise_density": 0}
    (expected, _), (found, report) = (outputs("imu", params, each) for each in (stamps, switched))
    for number, stamp_ns in switched:
        assert found[number].angular_velocity == expected[number].angular_velocity
        assert abs(stamp_of(found[number]) - stamp_ns) < STEP / 10
    assert "changes of clock: 1" in report.summary()

    params = {"preset": "ideal", "speed.scale_error": 0.1}
    (expected, _), (found, _) = (outputs("odometry", params, each) for each in (stamps, switched))
    assert found[COUNT - 1].pose.pose == expected[COUNT - 1].pose.pose


def test_a_time_zero_on_another_clock_gives_way_to_the_first_stamp():
    messages = [build.imu(WALL + number * STEP) for number in range(5)]
    with_zero, without = (degrade_all(degrader("imu", p), messages) for p in ({"time_zero": 0}, {}))
    assert list(map(cdr, with_zero)) == list(map(cdr, without))


def test_the_summary_tells_strays_from_resets():
    stamps = [START + number * STEP for number in range(30)]
    stamps[10] = 5
    _, report = outputs("imu", {}, enumerate(stamps * 2))
    assert report.summary()[1:] == ["resets of time: 1", "stray stamps: 2"]


def test_a_reset_by_under_a_second_starts_the_odometry_afresh():
    pipeline = degrader("odometry", {"preset": "ideal", "speed.scale_error": 0.1})
    lap = [driving(START + number * STEP, number) for number in range(9)]
    assert degrade_all(pipeline, lap * 2)[10].pose.pose == lap[1].pose.pose


BURSTS = {
    "4 at once, 20 µs apart": lambda n: n // 4 * 40_000_000 + n % 4 * 20_000,
    "8 at once, 1 ms apart": lambda n: n // 8 * 80_000_000 + n % 8 * 1_000_000,
    "pairs": lambda n: n // 2 * 20_000_000 + n % 2 * 300_000,
    "10 with one stamp": lambda n: n // 10 * 100_000_000,
    "100 with one stamp": lambda n: n // 100 * SECOND,
}


@pytest.mark.parametrize("offset_of", BURSTS.values(), ids=BURSTS)
def test_stamps_in_bursts_give_the_noise_of_the_mean_rate(offset_of):
    count, stamps = 1000, [START + offset_of(number) for number in range(1200)]
    tolerance = 5 / np.sqrt(2 * count)

    params = {"preset": "ideal", "gyroscope.noise_density": 1e-3, "extrinsics.x": 1}
    turning = [build.imu(stamp, spin=(0, 0, n / 1000)) for n, stamp in enumerate(stamps)]
    out = degrade_all(degrader("imu", params), turning)[-count:]
    assert np.std([each.angular_velocity.x for each in out]) == pytest.approx(0.01, rel=tolerance)
    # 0.1 rad/s² on an arm of 1 m.
    assert [each.linear_acceleration.y for each in out] == pytest.approx([0.1] * count)

    params = {"preset": "ideal", "speed": {"noise_density": 0.005, "scale_error": 0.1}}
    rolling = [
        build.odometry(stamp, rigid.pose_from((n / 10, 0, 0), (0, 0, 0, 1)), (10, 0, 0))
        for n, stamp in enumerate(stamps)
    ]
    out = degrade_all(degrader("odometry", params), rolling)[-count:]
    speeds = [each.twist.twist.linear.x for each in out]
    assert np.std(speeds) == pytest.approx(0.05, rel=tolerance)
    driven = out[-1].pose.pose.position.x - out[0].pose.pose.position.x
    assert driven == pytest.approx(1.1 * 99.9, abs=5 * 0.005 * np.sqrt(10))
