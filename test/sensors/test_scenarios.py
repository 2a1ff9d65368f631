"""Scenarios, through the pipelines and through `bag`."""

import json

import numpy as np
import pytest
from support import build
from support.bags import read_bag, sensor, write_bag
from support.build import SECOND, STORE, cdr

from sensor_noise_ros import SensorNoiseError, SettingsError, degrader
from sensor_noise_ros.bag.degrade import degrade_bag
from sensor_noise_ros.messages.header import stamp_of, with_stamp
from sensor_noise_ros.params.rig import with_changes
from sensor_noise_ros.params.scenario import library
from sensor_noise_ros.tools import scene

START = 1_700_000_000 * SECOND + 123
STEP = SECOND // 4


@pytest.fixture
def write(tmp_path):
    def write(*events):
        path = tmp_path / "scenario.yaml"
        path.write_text("events:\n" + "".join(f"  - {{{event}}}\n" for event in events))
        return str(path)

    return write


def run(path, key="timing.clock_offset", steps=20, kind="imu", name=None, **params):
    """Return the value that the scenario gives a parameter at each quarter of a second."""
    pipeline, values = degrader(kind, {"preset": "ideal", "scenario": path, **params}, name), []
    for step in range(steps):
        pipeline.process((build.imu if kind == "imu" else build.fix)(START + step * STEP))
        values.append(pipeline.report.event_values.get(key))
    return values


def test_an_event_covers_its_half_open_span_and_reaches_the_messages(write):
    imu = degrader(
        "imu",
        {
            "preset": "ideal",
            "scenario": write("at: 1, duration: 0.5, set: {timing.clock_offset: 2}"),
        },
    )
    stamps = [
        START + offset for offset in (0, SECOND - 1, SECOND, SECOND * 3 // 2 - 1, SECOND * 3 // 2)
    ]
    errors = [stamp_of(imu.process(build.imu(stamp))[0].message) - stamp for stamp in stamps]
    assert errors == [0, 0, 2 * SECOND, 2 * SECOND, 0]
    assert imu.configuration.values["timing.clock_offset"] == 0


def test_ramps_repeats_and_overlaps(write):
    ramped = write("at: 0.5, duration: 2, ramp: 1, ramp_out: 0.5, set: {timing.clock_offset: 5}")
    expected = [None, None, 1, 2, 3, 4, 5, 5, 5, 3, None]
    assert run(ramped, steps=11, **{"timing.clock_offset": 1}) == expected
    repeated = write(
        "at: 0.25, duration: 0.25, every: 0.75, count: 2, set: {timing.clock_offset: 1}"
    )
    assert run(repeated, steps=9) == [None, 1, None, None, 1, None, None, None, None]
    stacked = write(
        "at: 0, set: {timing.clock_offset: 2}",
        "at: 0.25, duration: 0.75, ramp: 0.5, set: {timing.clock_offset: 4}",
    )
    assert run(stacked, steps=5) == [2, 2, 3, 4, 2]


def test_visibility_ramps_by_its_reciprocal_from_clear_air(write):
    fog = write("at: 0, ramp: 1, set: {environment.visibility: 50}")
    assert run(fog, "environment.visibility", 5) == pytest.approx([0, 200, 100, 200 / 3, 50])


def test_no_ramp_leads_through_the_small_numbers_next_to_an_automatic_zero(write):
    faster = write("at: 0, ramp: 1, set: {rate: 200}")
    assert run(faster, "rate", 3) == [200, 200, 200]
    assert run(faster, "rate", 3, rate=100) == [100, 125, 150]


def test_ranges_are_drawn_by_seed_anew_each_time_and_alike_for_all_sensors(write):
    path = write("at: [0, 0], duration: 0.25, every: 0.25, set: {timing.clock_offset: [1, 3]}")
    drawn = np.array(run(path, steps=300))
    assert 1 <= drawn.min() < drawn.max() <= 3
    assert drawn.mean() == pytest.approx(2, abs=5 * 2 / (12 * 300) ** 0.5)
    assert run(path, kind="gnss", name="other") == list(drawn[:20]) != run(path, seed=1)


def test_a_held_scenario_starts_when_released_and_redraws_no_drift(write):
    path = write("at: 0.5, set: {timing.clock_offset: 1}")
    held, plain = degrader("imu", {"scenario": path, "scenario_held": True}), degrader("imu")
    for step in range(12):
        if step == 6:
            held.update({"scenario_held": False})
        ours, theirs = (
            each.process(build.imu(START + step * STEP))[0].message for each in (held, plain)
        )
        assert stamp_of(ours) - stamp_of(theirs) == (SECOND if step >= 8 else 0)
        assert ours.angular_velocity == theirs.angular_velocity


def test_an_event_lies_over_a_live_change_and_under_severity(write):
    imu = degrader(
        "imu",
        {"preset": "ideal", "scenario": write("at: 0, duration: 1, set: {timing.latency: 0.2}")},
    )
    imu.update({"timing.latency": 0.1, "severity": 2})
    delays = [imu.process(build.imu(START + step * SECOND))[0].delay_ns for step in range(2)]
    assert delays == [0.4 * SECOND, 0.2 * SECOND]


def test_in_a_bag_all_sensors_share_the_earliest_stamp(write, tmp_path):
    records = [(step * STEP, "/imu", build.imu(START + step * STEP)) for step in range(12)]
    records += [(step * STEP + 1, "/fix", build.fix(START + step * STEP)) for step in range(6, 12)]
    source = write_bag(tmp_path / "in", sorted(records, key=lambda record: record[0]))
    scenario = {
        "scenario": write(
            "at: 2, sensors: [gnss], set: {environment.sky: tunnel, outage.mode: silent}"
        )
    }
    rig = with_changes([sensor("imu", "/imu"), sensor("gnss", "/fix")], scenario)
    degrade_bag(rig, source, tmp_path / "out", log=print)
    fixes = [stamp_of(message) for _, _, message in read_bag(tmp_path / "out", ["/fix"])]
    assert fixes == [START + 6 * STEP, START + 7 * STEP]


def test_clocks_that_plainly_disagree_need_a_time_zero_each(write, tmp_path):
    source = write_bag(
        tmp_path / "in", [(1, "/imu", build.imu(START)), (2, "/fix", build.fix(SECOND))]
    )
    rig = with_changes(
        [sensor("imu", "/imu"), sensor("gnss", "/fix")],
        {"scenario": write("at: 0, set: {timing.clock_offset: 1}")},
    )
    with pytest.raises(SensorNoiseError, match=r"'/fix' and '/imu' disagree.*'time_zero'"):
        degrade_bag(rig, source, tmp_path / "out", log=print)
    degrade_bag(
        with_changes(rig, {"imu:time_zero": 1.7e9, "gnss:time_zero": 1}),
        source,
        tmp_path / "out",
        log=print,
    )
    assert [stamp_of(each) for _, _, each in read_bag(tmp_path / "out")] == [
        START + SECOND,
        2 * SECOND,
    ]


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("at: 1, set: {timing.latncy: 1}", "scenario.yaml:2: .*Did you mean 'timing.latency'"),
        ("at: 1, set: {dropout.probability: [0, 2]}", "scenario.yaml:2: .*must be from 0 to 1"),
        ("at: 1, set: {noise.read: 1}", "None of the rig's sensors has 'noise.read'"),
        ("at: 1, sensors: [imu], set: {bias.east: 1}", "None of the event's sensors has"),
        ("at: 1, sensors: [gnns], set: {bias.east: 1}", "no sensor 'gnns'. Did you mean 'gnss'"),
        ("at: 1, optional: true, set: {noise.read: 1}", "No event concerns"),
        ("at: 1, set: {input: /other}", "cannot set 'input'"),
        ("at: 1, set: {seed: 3}", "cannot set 'seed'"),
        ("at: 1, durration: 2, set: {severity: 1}", "Did you mean 'duration'"),
        ("at: 1, at: 2, set: {severity: 1}", "'at' is given twice"),
        ("set: {severity: 1}", "lacks 'at'"),
        ("at: 20s, set: {severity: 1}", "'at' is '20s', but must be a number"),
        ("at: -1, set: {severity: 1}", "'at' is -1"),
        ("at: [3, 2], set: {severity: 1}", r"\[least, most\]"),
        ("at: 1, duration: 0, set: {severity: 1}", "above zero"),
        ("at: 1, every: 2, set: {severity: 1}", "needs a 'duration'"),
        ("at: 1, duration: 3, every: 2, set: {severity: 1}", "'every' is 2, but must be from 3"),
        ("at: 1, set: {}", "'set' is empty"),
    ],
)
def test_a_mistake_is_named_with_its_place_before_anything_runs(write, event, message):
    with pytest.raises(SettingsError, match=message):
        with_changes([sensor("imu", "/imu"), sensor("gnss", "/fix")], {"scenario": write(event)})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "---\r\nevents:\r\n- name: é\r\n  at: 5e-1  # s\r\n  duration: '1'\r\n"
    text += "  sensors: imu\r\n  set:\r\n    timing:\r\n      clock_offset: 1\r\n"
    (tmp_path / "saved.yaml").write_bytes(text.encode(encoding))
    assert run(str(tmp_path / "saved.yaml"), steps=7) == [None, None, 1, 1, 1, 1, None]


@pytest.fixture(scope="module")
def sparse_drive(tmp_path_factory):
    """Return the demo's vehicle as a rig, and a bag of it standing still for 45 seconds."""
    simulator = scene.Simulator(STORE, (64, 36))
    still = {topic: getattr(simulator, each.method)(1.0) for topic, each in scene.TOPICS.items()}
    stamps = range(SECOND, 46 * SECOND, SECOND)
    records = [
        (stamp, topic, with_stamp(each, stamp)) for stamp in stamps for topic, each in still.items()
    ]
    inputs = {
        "camera": "/sim/camera/image",
        "lidar": "/sim/lidar/points",
        "radar": "/sim/radar/points",
    }
    inputs |= {"imu": "/sim/imu", "gnss": "/sim/gnss", "ultrasonic": "/sim/ultrasonic"}
    rig = [
        sensor(kind, topic, **{"motion.odometry": "/sim/odometry"})
        for kind, topic in inputs.items()
    ]
    return rig, write_bag(tmp_path_factory.mktemp("drive") / "in", records)


@pytest.mark.parametrize("name", library())
def test_each_scenario_of_the_library_acts_and_only_while_it_says_so(sparse_drive, tmp_path, name):
    rig, source = sparse_drive
    rig = with_changes(rig, {"scenario": name, "log": str(tmp_path / "log")})
    reports = degrade_bag(rig, source, tmp_path / "out", log=print)
    assert not any(report.malformed + report.unaccompanied for report in reports.values())

    changed = 0
    for each in rig:
        lines = map(json.loads, (tmp_path / "log" / f"{each.kind}.jsonl").read_text().splitlines())
        out = {cdr(message) for _, _, message in read_bag(tmp_path / "out", [each.inputs["data"]])}
        for line, (_, _, message) in zip(
            lines, read_bag(source, [each.inputs["data"]]), strict=True
        ):
            assert line["events"] or cdr(message) in out or each.kind == "gnss"
            changed += cdr(message) not in out
    assert changed >= 5
