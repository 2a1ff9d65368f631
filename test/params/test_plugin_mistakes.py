"""The first mistakes of a plug-in's author are named, and a bug is no reason to end a rig."""

from dataclasses import dataclass

import pytest
from support import build

from sensor_noise_ros import SettingsError, StreamSettings, degrader, setting
from sensor_noise_ros.params.declaration import declared
from sensor_noise_ros.sensors.imu import effects


def test_a_plain_field_is_named():
    @dataclass(frozen=True)
    class Plain:
        gain: float = 0.0

    with pytest.raises(SettingsError, match=r"Plain\.gain must be declared with setting"):
        declared(Plain)


def test_a_missing_decorator_is_named():
    class Bare(StreamSettings):
        gain: float = setting(0.0, "A gain.", bounds=(0, 1))

    with pytest.raises(SettingsError, match="Bare lacks the line @dataclass"):
        declared(Bare)


def test_a_change_that_reaches_a_bug_meets_an_objection(monkeypatch):
    imu = degrader("imu")
    imu.process(build.imu(build.SECOND))
    monkeypatch.setattr(effects, "STUCK_AXES", {})
    objection = imu.objection(imu.configuration.updated({"gyroscope.stuck": "all"}))
    assert "KeyError('all')" in objection
    assert "effects.py" in objection
