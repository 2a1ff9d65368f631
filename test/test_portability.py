"""The package installs and runs on the systems that users have."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.bags import imu_records, write_bag

from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.tools.launching import objects_for_vehicle

ROOT = Path(__file__).parents[1]
WITHOUT_POSIX = """
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
import sensor_noise_ros.tools.sweep as sweep
for module in pkgutil.iter_modules(sweep.__path__, f"{sweep.__name__}."):
    importlib.import_module(module.name)
from sensor_noise_ros.tools.cli import main
main()
"""


def test_offline_commands_need_none_of_the_modules_that_windows_lacks(tmp_path):
    write_bag(tmp_path / "in", imu_records())
    (tmp_path / "rig.yaml").write_text(
        "imu: {ros__parameters: {sensor: imu, input: /imu, log: log}}"
    )
    for words in ("bag rig.yaml in out", "replay log in again"):
        command = [sys.executable, "-c", WITHOUT_POSIX, *words.split()]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=300)
    assert (tmp_path / "again/metadata.yaml").exists()


def test_rosdep_is_asked_for_numba_only_where_ubuntu_has_it():
    needs = {each.text: each for each in ElementTree.parse(ROOT / "package.xml").iter()}
    assert needs["python3-numba"].get("condition") == "$ROS_DISTRO == humble"


@pytest.mark.parametrize("name", ["spawn_point", "spawn_point_hero", "spawn_point_ego_vehicle"])
def test_a_renamed_carla_vehicle_keeps_its_spawn_point(name):
    objects = ROOT / "config/objects.json"
    given = {"spawn_point_ego_vehicle": "None"} | {name: "1,2,3.5,0,0,-90"}
    (vehicle,) = json.loads(objects_for_vehicle(objects, "hero", given))["objects"]
    assert vehicle["spawn_point"] == {"x": 1, "y": 2, "z": 3.5, "roll": 0, "pitch": 0, "yaw": -90}
    with pytest.raises(SettingsError, match="must be x,y,z,roll,pitch,yaw"):
        objects_for_vehicle(objects, "hero", {name: "1,2,3"})
