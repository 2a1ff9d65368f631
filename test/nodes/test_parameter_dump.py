"""A node's parameters, dumped and loaded as the `ros2 param` commands do it."""

import subprocess
import sys

import pytest
import yaml
from support import build

from sensor_noise_ros.nodes import transport
from sensor_noise_ros.params.declaration import EMPTY_TEXT
from sensor_noise_ros.params.rig import load_rig

pytest.importorskip("rclpy")
from rcl_interfaces.srv import GetParameters, ListParameters, SetParameters
from rclpy.parameter import Parameter

FIX = "sensor_msgs/msg/NavSatFix"
GNSS = {"sensor": "gnss", "input": "/fix", "preset": "field"}


def dump(live):
    names = live.call(ListParameters, "/gnss/list_parameters").result.names
    values = live.call(GetParameters, "/gnss/get_parameters", names=names).values
    fields = (None, "bool_value", "integer_value", "double_value", "string_value")
    return {name: getattr(v, fields[v.type]) for name, v in zip(names, values, strict=True)}


def saved(path, values):
    nested = {}
    for name, value in values.items():
        *groups, last = name.split(".")
        inner = nested
        for group in groups:
            inner = inner.setdefault(group, {})
        inner[last] = value
    path.write_text(yaml.safe_dump({"/gnss": {"ros__parameters": nested}}))
    return path


def test_a_dump_is_a_rig_and_undoes_later_changes(live, tmp_path):
    live.start(gnss=GNSS | {"qos_overrides./fix.subscription.depth": 7})
    assert not live.set("/gnss", "bias.up", 3)
    values = dump(live)
    (sensor,) = load_rig(saved(tmp_path / "dump.yaml", values))
    assert sensor.demanded(*sensor.active) == ["bias.up"]
    empty = EMPTY_TEXT if transport.is_humble() else ""
    assert {k: empty if v == "" else v for k, v in sensor.values.items()}.items() <= values.items()

    for key, value in {"model": "constellation", "street.height": 9, "preset": "ideal"}.items():
        assert not live.set("/gnss", key, value)
    sent = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    results = live.call(SetParameters, "/gnss/set_parameters", parameters=sent).results
    assert [each.reason for each in results if not each.successful] == []
    assert dump(live) == values

    live.nodes.stop()
    live.nodes = None
    live.wait(lambda: not live.probe.count_subscribers("/fix"), "the node to go")
    live.spawn_node("gnss", "--params-file", tmp_path / "dump.yaml", "-r", "__node:=gnss")
    live.connect("/fix", FIX)
    live.send("/fix", *(build.fix(n * build.SECOND) for n in range(1, 6)))
    assert live.received("/degraded/fix", 3)


def test_set_judges_a_change_by_what_the_node_has_now(live):
    def change(key, value):
        command = [sys.executable, "-m", "sensor_noise_ros", "set", live.rig, key, value]
        return subprocess.run(
            [*command, "--timeout", "60"], capture_output=True, text=True, check=False
        )

    live.start(gnss=GNSS)
    assert "Set 'model: constellation'" in live.set("/gnss", "street.height", 20)
    assert "Set 'model: constellation'" in change("street.height", "20").stderr
    assert not live.set("/gnss", "model", "constellation")
    assert change("street.height", "20").returncode == 0


def test_a_dump_keeps_its_scenario_running_and_may_lack_the_scenario_s_other_sensors(
    live, tmp_path
):
    scenario = tmp_path / "scenario.yaml"
    scenario.write_text(
        "events:\n- {at: 0, duration: 2, sensors: [gnss], set: {bias.up: 500}}\n"
        "- {at: 0, sensors: [imu], set: {severity: 2}}"
    )
    live.start(
        everyone={"scenario": str(scenario)},
        gnss=GNSS | {"preset": "ideal"},
        imu={"sensor": "imu", "input": "/imu"},
    )
    live.connect("/fix", FIX)
    live.send("/fix", build.fix(build.SECOND))
    live.received("/degraded/fix", 1)
    values = dump(live)
    assert len(load_rig(saved(tmp_path / "dump.yaml", values))) == 1

    sent = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    live.call(SetParameters, "/gnss/set_parameters", parameters=sent)
    live.send("/fix", build.fix(4 * build.SECOND))
    assert [round(each.altitude) for each in live.received("/degraded/fix", 2)] == [600, 100]
