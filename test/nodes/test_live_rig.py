"""The helpers for users' own fault tests."""

import time
from itertools import count

import pytest
from support import build
from support.build import SECOND, cdr

from sensor_noise_ros import SettingsError
from sensor_noise_ros.messages.header import stamp_of

Imu = pytest.importorskip("sensor_msgs.msg").Imu


def test_faults_nest_and_are_undone_and_the_scenario_waits_for_its_start(tmp_path):
    from sensor_noise_ros.testing.live_rig import LiveRig

    (tmp_path / "rig.yaml").write_text(
        "imu:\n  ros__parameters: {sensor: imu, input: /imu, preset: ideal}"
    )
    (tmp_path / "late.yaml").write_text("events: [{at: 0, set: {timing.clock_offset: 0.25}}]")
    with LiveRig(
        tmp_path / "rig.yaml", {"gyroscope.bias_x": 1}, scenario=tmp_path / "late.yaml"
    ) as rig:
        publisher, seconds = rig.node.create_publisher(Imu, "/imu", 10), count(1)
        rig.node.create_timer(
            0.01, lambda: publisher.publish(cdr(build.imu(next(seconds) * SECOND)))
        )
        out = rig.listen("/degraded/imu", Imu)

        def spin_becomes(x, y):
            return out.wait_for(
                lambda imu: (imu.angular_velocity.x, imu.angular_velocity.y) == (x, y), 60
            )

        assert spin_becomes(1, 0)
        with rig.fault({"gyroscope": {"bias_x": 2, "bias_y": 3}}):
            with rig.fault({"imu:gyroscope.bias_y": 4}):
                assert spin_becomes(2, 4)
            assert spin_becomes(2, 3)
        assert spin_becomes(1, 0)
        with pytest.raises(SettingsError, match="Did you mean"), rig.fault({"gyroscope.bais": 1}):
            pass
        with pytest.raises(AssertionError, match="on /degraded/imu"):
            out.wait_for(lambda _: False, timeout=0.1)

        assert not any(stamp_of(imu) % SECOND for imu in out.messages)
        rig.start_scenario()
        assert out.wait_for(lambda imu: stamp_of(imu) % SECOND == SECOND // 4, 60)


def test_a_timer_that_is_always_due_starves_neither_listeners_nor_changes(tmp_path):
    from sensor_noise_ros.testing.live_rig import LiveRig

    (tmp_path / "rig.yaml").write_text(
        "imu:\n  ros__parameters: {sensor: imu, input: /imu, preset: ideal}"
    )
    with LiveRig(tmp_path / "rig.yaml") as rig:
        publisher, seconds = rig.node.create_publisher(Imu, "/imu", 10), count(1)

        def step():
            publisher.publish(cdr(build.imu(next(seconds) * SECOND)))
            time.sleep(0.01)

        rig.node.create_timer(0.001, step)
        out = rig.listen("/degraded/imu", Imu)
        with rig.fault({"gyroscope.bias_x": 2}):
            assert out.wait_for(lambda imu: imu.angular_velocity.x == 2, 60)


def test_an_error_in_a_timer_of_the_test_reaches_the_test(live):
    live.probe.create_timer(0.001, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        live.wait(lambda: False)
