"""Fault-injection tests of robot_localization's EKF. Times are seconds of the simulation."""

import math
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

try:
    from ament_index_python import get_package_prefix

    PROGRAMS = Path(get_package_prefix("robot_localization"), "lib", "robot_localization")
except (ImportError, LookupError, OSError):
    pytest.skip("The EKF example needs robot_localization, sourced", allow_module_level=True)

from nav_msgs.msg import Odometry

HERE = Path(__file__).parent
# Seconds of wall time.
PATIENCE = 120


class Robot:
    """The rig between a simulator and the filter."""

    def __init__(self, rig):
        from slalom import Slalom

        self.rig, self._slalom = rig, Slalom(rig.node)
        self._estimates = rig.listen("/odometry/filtered", Odometry)
        rig.listen("/odometry/gps", Odometry).wait_for(timeout=PATIENCE)

    def after(self, seconds):
        """Drive on, then return the estimate's true error and the standard deviation it claims."""
        end = self._estimates.wait_for(timeout=PATIENCE).header.stamp.sec + seconds
        estimate = self._estimates.wait_for(lambda each: each.header.stamp.sec >= end, PATIENCE)
        error = self._slalom.error_of(estimate)
        claimed = math.sqrt(estimate.pose.covariance[0] + estimate.pose.covariance[7])
        print(f"At {end} s the estimate is {error:.1f} m off, and claims {claimed:.1f} m.")  # noqa: T201
        return error, claimed


@pytest.fixture
def robot(sensor_noise, monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    rig = sensor_noise(HERE / "rig.yaml")
    with ExitStack() as stack:
        for program in ("ekf_node", "navsat_transform_node"):
            command = [PROGRAMS / program, "--ros-args", "--params-file", HERE / "ekf.yaml"]
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        robot = Robot(rig)
        assert robot.after(15)[0] < 5
        yield robot


def test_it_reckons_through_a_tunnel_and_says_that_it_is_less_sure(robot):
    _, before = robot.after(1)
    with robot.rig.fault({"environment.sky": "tunnel"}):
        error, claimed = robot.after(10)
    assert error < 3 * claimed
    assert claimed > 3 * before
    error, claimed = robot.after(15)
    assert error < 5
    assert claimed < 2 * before


def test_gnss_holds_it_while_the_gyroscope_is_biased(robot):
    with robot.rig.fault({"gyroscope:gyroscope.bias_z": 0.02}):
        error, _ = robot.after(20)
    assert error < 5


@pytest.mark.xfail(strict=True, raises=pytest.fail.Exception, reason="it trusts a frozen fix")
def test_it_is_not_held_back_by_a_frozen_fix(robot):
    with robot.rig.fault({"gnss:stream.freeze": True}):
        error, claimed = robot.after(15)
    if error > max(10, 5 * claimed):
        pytest.fail(f"The estimate is {error:.0f} m off, and claims {claimed:.1f} m.")
