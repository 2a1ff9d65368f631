"""Replays from a recording that is not the node's whole input."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from support import build
from support.bags import read_bag, sensor, write_bag
from support.build import SECOND, cdr

from sensor_noise_ros.bag.degrade import degrade_bag
from sensor_noise_ros.maths import rigid
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.tools.cli import main
from sensor_noise_ros.truth import manifest
from sensor_noise_ros.truth.alignment import Arrival, aligned

START, WALL, STEP = 1000 * SECOND, 1_700_000_000 * SECOND, SECOND // 50
TWIST = np.array([8.0, 0, 0, 0, 0, 0.3])
ANGLES = np.linspace(-3.1, 3.1, 90)
RING = 10 * np.c_[np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES]
SCENARIO = """\
events:
  - {name: spoof, at: 0.2, set: {spoofing.speed: 2, jamming.loss_db: 5}}
  - {name: stuck, at: 0.3, duration: 1, set: {gyroscope.stuck: x_axis}}
  - {name: tunnel, at: 0.5, duration: 0.5, sensors: [gnss], set: {environment.sky: tunnel}}
"""
TOPICS = ("/imu", "/fix", "/odom", "/points", "/image")


def drive(laps=2, steps=100):
    """Return records as Gazebo gives them: laps with equal stamps, and mounts once a second."""
    records = []
    for count in range(laps * steps):
        number = count % steps
        stamp, speed = START + number * STEP, 1 + count // steps
        odometry = build.odometry(stamp, rigid.exp(TWIST * speed, number / 50), TWIST[:3] * speed)
        odometry.twist.twist.angular.z = TWIST[5] * speed
        messages = {"/imu": build.imu(stamp, spin=(0, 0, count / 100)), "/odom": odometry}
        if number % 5 == 0:
            messages["/fix"] = build.fix(stamp)
            messages["/points"] = build.xyz_cloud(stamp, RING)
            messages["/image"] = build.image(stamp, np.full((8, 8, 3), 20 + count, "u1"), "rgb8")
        if number % 50 == 25:
            messages["/tf_static"] = build.tf(stamp, "base_link", "sensor", np.eye(4))
        records += [(WALL + count * STEP, topic, each) for topic, each in messages.items()]
    return records


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (folder / "scenario.yaml").write_text(SCENARIO)
    shared = {"preset": "field", "log": str(folder / "log"), "dropout.burst_length": 3}
    shared |= {"scenario": str(folder / "scenario.yaml"), "dropout.probability": 0.1}
    rig = [
        sensor("imu", "/imu", **shared),
        sensor("gnss", "/fix", outage={"mode": "frozen"}, motion={"odometry": "/odom"}, **shared),
        sensor("odometry", "/odom", **shared),
        sensor("lidar", "/points", motion={"odometry": "/odom"}, **shared),
        sensor("camera", "/image", auto_exposure={"enabled": True}, **shared),
    ]
    degrade_bag(rig, write_bag(folder / "in", drive()), folder / "out", log=print)
    return folder


def replayed(log, records, folder):
    source = write_bag(folder / "recorded", records)
    result = CliRunner().invoke(main, ["replay", *map(str, (log, source, folder / "again"))])
    assert result.exit_code == 0, result.output
    return result.output


def payloads(bag, topic):
    return [cdr(message) for _, _, message in read_bag(bag, [topic])]


def delivered_since(run, name, wall_ns):
    lines = map(json.loads, (run / f"log/{name}.jsonl").read_text().splitlines())
    return sum(line["delivered"] for line in lines if line["wall_ns"] >= wall_ns)


@pytest.mark.parametrize("first", [1, 33, 98, 104, 160])
def test_a_recorder_that_starts_late_replays_the_same_bytes(run, tmp_path, first):
    since_ns = WALL + first * STEP
    output = replayed(run / "log", [each for each in drive() if each[0] >= since_ns], tmp_path)
    assert f"/imu: {first} messages of the run are not in the recording" in output
    assert "may differ" not in output
    for topic, name in zip(TOPICS, ("imu", "gnss", "odometry", "lidar", "camera"), strict=True):
        again, count = payloads(tmp_path / "again", topic), delivered_since(run, name, since_ns)
        # The first sweep began before the recording did, and a fix needs the odometry before it.
        assert count - (name in ("lidar", "gnss")) <= len(again) <= count
        assert again == payloads(run / "out", topic)[-len(again) :]


def test_the_first_recorded_sweeps_wait_for_a_mount_that_is_sent_once_a_second(tmp_path):
    records = [each for each in drive(1, 150) if each[1] in ("/points", "/odom", "/tf_static")]
    # The recording begins with a sweep, 0.9 s before the next mount.
    records.sort(key=lambda each: (each[0], each[1] != "/points"))
    params = {"preset": "typical", "motion.odometry": "/odom", "log": str(tmp_path / "log")}
    rig = [sensor("lidar", "/points", **params)]
    degrade_bag(rig, write_bag(tmp_path / "in", records), tmp_path / "out", log=print)
    replayed(tmp_path / "log", [each for each in records if each[0] >= WALL + 80 * STEP], tmp_path)
    assert payloads(tmp_path / "again", "/points") == payloads(tmp_path / "out", "/points")[17:]


def test_a_message_that_the_recorder_lost_changes_no_other(run, tmp_path):
    def is_lost(record):
        return record[1] != "/tf_static" and record[0] == WALL + 60 * STEP

    replayed(run / "log", [each for each in drive() if not is_lost(each)], tmp_path)
    for topic in ("/imu", "/odom", "/image"):
        again, whole = payloads(tmp_path / "again", topic), payloads(run / "out", topic)
        assert len(again) >= len(whole) - 1
        assert set(again) <= set(whole)


def test_what_the_node_did_not_get_is_left_out(tmp_path):
    records = [each for each in drive(1) if each[1] == "/odom"]
    rig = [sensor("odometry", "/odom", log=str(tmp_path / "log"))]
    source = write_bag(tmp_path / "in", records[10:40] + records[45:90])
    degrade_bag(rig, source, tmp_path / "out", log=print)
    assert "25 recorded messages are left out" in replayed(tmp_path / "log", records, tmp_path)
    assert payloads(tmp_path / "again", "/odom") == payloads(tmp_path / "out", "/odom")


def test_without_its_lines_a_log_still_gives_time_zero(tmp_path):
    records = [each for each in drive(1) if each[1] == "/imu"]
    rig = [sensor("imu", "/imu", rate=50, log=str(tmp_path / "log"))]
    degrade_bag(rig, write_bag(tmp_path / "in", records), tmp_path / "out", log=print)
    (tmp_path / "log/imu.jsonl").unlink()
    replayed(tmp_path / "log", records[30:], tmp_path)
    assert payloads(tmp_path / "again", "/imu") == payloads(tmp_path / "out", "/imu")[30:]


def test_the_recording_of_another_run_is_refused(run, tmp_path):
    records = [(t, topic, build.imu(SECOND) if topic == "/imu" else m) for t, topic, m in drive()]
    source = write_bag(tmp_path / "other", records)
    result = CliRunner().invoke(main, ["replay", *map(str, (run / "log", source, tmp_path / "o"))])
    assert result.exit_code == 1
    assert "no stamp on '/imu' is in the log" in result.output
    assert not (tmp_path / "o").exists()


def test_a_log_of_the_first_release_replays_its_scenario_and_changes(tmp_path):
    log = shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "log")
    stamps = [START + number * SECOND // 10 for number in range(20)]
    replayed(log, [(stamp, "/imu", build.imu(stamp)) for stamp in stamps[3:]], tmp_path)
    lines = map(json.loads, (log / "imu.jsonl").read_text().splitlines()[3:])
    told = [line for line in lines if line["delivered"]]
    for line, (_, _, message) in zip(told, read_bag(tmp_path / "again"), strict=True):
        assert stamp_of(message) == line["stamp_ns"] + line["stamp_error_ns"]
        assert message.angular_velocity.z == pytest.approx(line["gyroscope_bias"][2], abs=1e-12)


@given(st.lists(st.integers(15, 40), min_size=1, max_size=4), st.integers(1, 3), st.data())
def test_a_recording_finds_its_place_among_laps_with_equal_stamps(lengths, repeats, data):
    stamps = [SECOND + n * SECOND // 10 for each in lengths for n in range(each)]
    stamps = [stamp for stamp in stamps for _ in range(repeats)]
    logged = [Arrival(stamp, WALL + number * STEP) for number, stamp in enumerate(stamps)]
    first = data.draw(st.integers(0, len(logged) - 10))
    last = data.draw(st.integers(first + 10, len(logged)))
    assert aligned(logged[first:last], logged) == list(range(first, last))


@pytest.mark.parametrize("processor", ["Another (avx2)", None])
def test_a_replay_says_if_the_processor_differs(run, tmp_path, processor):
    path = shutil.copytree(run / "log", tmp_path / "log") / manifest.FILE_NAME
    contents = json.loads(path.read_text())
    assert contents.pop("processor") == manifest.processor() != ""
    path.write_text(json.dumps(contents | ({"processor": processor} if processor else {})))
    output = replayed(tmp_path / "log", drive(1, 10), tmp_path)
    assert ("had the processor Another (avx2), and this is" in output) == bool(processor)
