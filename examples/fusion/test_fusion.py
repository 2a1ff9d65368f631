"""Fault-injection tests of the filter. Times are seconds of the simulation."""

import math
import subprocess
import sys
from pathlib import Path

import pytest

Odometry = pytest.importorskip("nav_msgs.msg").Odometry

HERE = Path(__file__).parent


class Car:
    """The rig between a simulator and the filter."""

    def __init__(self, rig):
        from drive import Drive, true_position

        self.rig, self._true_position = rig, true_position
        self._estimates = rig.listen("/estimate", Odometry)
        Drive(rig.node)
        # The filter is ready once it has had a few fixes.
        self._estimates.wait_for(lambda estimate: estimate.pose.covariance[0] < 0.5, timeout=60)

    def after(self, seconds):
        """Drive on, then return the estimate's true error and the standard deviation it claims."""
        end = self._estimates.wait_for(timeout=60).header.stamp.sec + seconds
        estimate = self._estimates.wait_for(lambda each: each.header.stamp.sec >= end, timeout=60)
        stamp, place = estimate.header.stamp, estimate.pose.pose.position
        truth = self._true_position(stamp.sec + stamp.nanosec * 1e-9)
        variance = estimate.pose.covariance[0] + estimate.pose.covariance[7]
        return math.dist((place.x, place.y), truth), math.sqrt(variance)


@pytest.fixture
def car(sensor_noise, monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    rig = sensor_noise(HERE / "rig.yaml")
    with subprocess.Popen([sys.executable, HERE / "fusion_node.py"]) as fusion:
        try:
            car = Car(rig)
            car.after(10)
            yield car
        finally:
            fusion.kill()


def test_it_reckons_through_a_tunnel_and_says_that_it_is_less_sure(car):
    _, before = car.after(1)
    with car.rig.fault({"environment.sky": "tunnel"}):
        error, claimed = car.after(10)
    assert error < 10
    assert claimed > 3 * before
    assert car.after(10)[1] < 2 * before


def test_it_rejects_a_sudden_jump_of_the_fix(car):
    with car.rig.fault({"gnss:bias.east": 60}):
        error, _ = car.after(5)
    assert error < 10


@pytest.mark.xfail(strict=True, raises=pytest.fail.Exception, reason="its gate lets a slow lie in")
def test_it_is_not_led_astray_by_slow_spoofing(car):
    with car.rig.fault({"spoofing.speed": 0.7}):
        error, claimed = car.after(35)
    if error > max(10, 5 * claimed):
        pytest.fail(f"The estimate is {error:.0f} m off, and claims {claimed:.1f} m.")
