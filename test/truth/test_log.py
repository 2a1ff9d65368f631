"""The truth log, and replays from its manifest."""

import json
import os
import resource
import signal
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import build
from support.bags import read_bag, read_bytes, sensor, write_bag
from support.build import SECOND

from sensor_noise_ros import SensorNoiseError
from sensor_noise_ros.bag.degrade import degrade_bag
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.pipeline.degrader import Degrader
from sensor_noise_ros.tools.cli import main
from sensor_noise_ros.truth.log import TruthLog
from sensor_noise_ros.truth.replay import load_replays

STAMPS = range(SECOND, 3 * SECOND, 10**7)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def source(tmp_path):
    return write_bag(tmp_path / "in", [(stamp, "/imu", build.imu(stamp)) for stamp in STAMPS])


@contextmanager
def files_limited_to(size):
    """Make the disk look full, with the system's own limit on the size of a file."""
    handler, limits = (
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_each_line_tells_the_truth_about_its_message(source, tmp_path):
    params = {"log": str(tmp_path / "log"), "dropout.probability": 0.2, "extrinsics.yaw_deg": 90}
    params |= {"timing": {"latency": 0.05, "latency_jitter": 0.01, "stamp_jitter": 0.001}}
    params |= {"gyroscope": {"bias_stddev": 0.1, "random_walk": 0.1}}
    degrade_bag([sensor("imu", "/imu", "car/imu", **params)], source, tmp_path / "out", log=print)

    told = lines(tmp_path / "log/car.imu.jsonl")
    assert [line["stamp_ns"] for line in told] == list(STAMPS)
    assert {line["reason"] for line in told} == {None, "dropout"}
    delivered = [line for line in told if line["delivered"]]
    for line, (record_ns, _, message) in zip(delivered, read_bag(tmp_path / "out"), strict=True):
        assert record_ns - line["stamp_ns"] == line["delay_ns"]
        assert stamp_of(message) - line["stamp_ns"] == line["stamp_error_ns"]
        assert message.angular_velocity.x == pytest.approx(line["gyroscope_bias"][0], abs=1e-12)
        assert line["mounting_error"]["rotation"] == pytest.approx(np.sqrt([0, 0, 0.5, 0.5]))


def test_a_bag_run_is_replayed_from_its_manifest_alone(source, tmp_path):
    rig, scenario, log = tmp_path / "rig.yaml", tmp_path / "scenario.yaml", tmp_path / "log"
    rig.write_text("imu:\n  ros__parameters: {sensor: imu, input: /imu, preset: field}")
    name = '<b>"=1"\\n</b>'
    scenario.write_text(
        f"events: [{{name: '{name}', at: 1, ramp: 0.5, set: {{severity: [2, 9]}}}}]"
    )
    options = ["--seed", "4", "--scenario", scenario, "--log", log, "--set", "imu:rate=100"]

    def invoke(*words):
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    assert invoke("bag", rig, source, tmp_path / "first", *options).exit_code == 0
    assert "exists already" in invoke("bag", rig, source, tmp_path / "second", *options).output
    assert lines(log / "imu.jsonl")[-1]["events"] == [name]
    rig.unlink()
    scenario.unlink()
    assert invoke("replay", log, source, tmp_path / "again").exit_code == 0
    assert read_bytes(tmp_path / "again") == read_bytes(tmp_path / "first")

    manifest = json.loads((log / "manifest.json").read_text())
    assert manifest["sensors"]["/imu"]["start"] == {"stamp_ns": SECOND, "time_zero_ns": SECOND}
    (log / "manifest.json").write_text(json.dumps(manifest | {"format": 2}))
    assert "has format 2" in invoke("replay", log, source, tmp_path / "third").output
    (log / "manifest.json").write_text(json.dumps(manifest | {"sensors": {"/imu": {}}}))
    assert "is damaged" in invoke("replay", log, source, tmp_path / "third").output


def test_changes_go_to_a_journal_that_serves_a_killed_run_and_is_folded_in_at_the_end(tmp_path):
    folder, severities = tmp_path / "log", [number / 10 for number in range(1, 31)]
    configuration = sensor("imu", "/imu", log=str(folder))
    log = TruthLog(configuration, waits=True)
    imu = Degrader(configuration, log.note)
    for stamp, severity in zip(STAMPS, severities, strict=False):
        imu.update({"severity": severity})
        imu.process(build.imu(stamp))

    def replayed():
        (replay,), _ = load_replays(folder, Path(tempfile.mkdtemp(dir=tmp_path)))
        return [each.settings.severity for each in replay.later[1:]]

    journal, deadline = folder / "imu.changes", time.monotonic() + 30
    while replayed() != severities and time.monotonic() < deadline:
        time.sleep(0.05)
    assert json.loads((folder / "manifest.json").read_text())["sensors"]["/imu"]["changes"] == []
    with journal.open("a") as stream:
        stream.write('{"epoch": 0, "stamp')
    assert replayed() == severities
    log.close()
    assert not journal.exists()
    assert replayed() == severities


def test_a_sensor_that_got_nothing_needs_no_topic_to_be_replayed(source, tmp_path):
    log = str(tmp_path / "log")
    TruthLog(sensor("gnss", "/fix", log=log), waits=True).close()
    degrade_bag([sensor("imu", "/imu", log=log)], source, tmp_path / "first", log=print)
    result = CliRunner().invoke(main, ["replay", log, str(source), str(tmp_path / "again")])
    assert result.exit_code == 0, result.output
    assert read_bytes(tmp_path / "again") == read_bytes(tmp_path / "first")


def test_a_failed_bag_run_leaves_no_log(source, tmp_path):
    rig = [sensor("imu", "/imu", log=str(tmp_path / "log"), preset="field")]
    with files_limited_to(100_000), pytest.raises(SensorNoiseError, match="too large"):
        degrade_bag(rig, source, tmp_path / "out", log=print)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_full_disk_is_reported_and_leaves_whole_lines(tmp_path):
    log = TruthLog(sensor("imu", "/imu", log=str(tmp_path)), waits=False)
    with files_limited_to(1000):
        for number in range(500):
            log.add(json.dumps({"number": number}))
        log.close()
    assert "Cannot write the truth log" in log.failure
    assert len(lines(log.path)) + log.lost == 500 > len(lines(log.path))


def test_a_stalled_disk_costs_lines_and_never_holds_up_the_stream(tmp_path):
    log = TruthLog(sensor("imu", "/imu", log=str(tmp_path)), waits=False)
    # A pipe that nobody reads stands in for the file.
    reader, writer = os.pipe()
    os.dup2(writer, log._file.stream.fileno())
    os.close(writer)
    for _ in range(100_000):
        log.add("x" * 100)
    assert log.lost > 0

    with os.fdopen(reader) as pipe:
        closing = threading.Thread(target=log.close)
        closing.start()
        assert len(pipe.readlines()) + log.lost == 100_000
        closing.join()
