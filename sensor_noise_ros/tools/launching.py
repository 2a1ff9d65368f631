"""What the launch files do, in terms that need no `launch` to be tested."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.nodes.main import RIG_VARIABLE
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.rig import as_typed, read_rig, ready_to_run, with_changes
from sensor_noise_ros.params.yaml_node import typed
from sensor_noise_ros.tools.composition import processes_of, remapping_pairs
from sensor_noise_ros.truth.log import refuse_existing_log

# The vehicle's name in the shipped CARLA rig and objects.
STOCK_VEHICLE = "ego_vehicle"

# The launch arguments that, if given, are parameters of every sensor.
SHARED_ARGUMENTS = {
    "seed": "Replaces the rig's seed.",
    "severity": "Replaces the rig's severity.",
    "scenario": "A scenario's file, or its name in the library.",
    "log": "A new folder for the truth log.",
}
LAUNCH_ARGUMENTS = SHARED_ARGUMENTS | {
    "namespace": "A namespace for the nodes. With commas between several, the rig runs in each.",
    "remap": "Remappings of topics, FROM:=TO, with commas between them.",
    "separate": "true gives each node a process of its own.",
}


def launched_rig(arguments: Mapping[str, str], vehicle: str = STOCK_VEHICLE) -> list[Configuration]:
    """Return the sensors that a launch file's arguments ask for, on a CARLA vehicle."""
    path, namespaces = Path(arguments["rig"]).expanduser(), _words(arguments.get("namespace", ""))
    rig = [_on_vehicle(each, vehicle) for each in read_rig(path, namespaces=namespaces)]
    given = {
        key: as_typed(rig, key, text) for key in SHARED_ARGUMENTS if (text := arguments.get(key))
    }
    rig = ready_to_run(with_changes(rig, given))
    for sensor in rig:
        refuse_existing_log(sensor)
    return rig


def node_arguments(
    rig: Sequence[Configuration], arguments: Mapping[str, str] | None = None
) -> list[dict[str, Any]]:
    """Return the arguments of a `launch_ros.actions.Node` for each of a rig's processes."""
    arguments = arguments or {}
    separate = typed(arguments.get("separate") or "false") is True
    return [
        {
            "package": "sensor_noise_ros",
            "executable": "sensor_node",
            "exec_name": process.names[0].rpartition("/")[2]
            if len(process.names) == 1
            else "sensors",
            "arguments": process.arguments,
            "remappings": remapping_pairs(_words(arguments.get("remap", ""))),
            "additional_env": {RIG_VARIABLE: " ".join(sensor.name for sensor in rig)},
            "output": "screen",
        }
        for process in processes_of(rig, separate=separate)
    ]


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def objects_for_vehicle(
    objects: Path, vehicle: str, arguments: Mapping[str, str] | None = None
) -> str:
    """Return the text of a CARLA objects file, with the stock vehicle renamed and placed.

    The bridge's launch file passes on a spawn point only for a vehicle with the stock name.
    """
    names = ("spawn_point", f"spawn_point_{vehicle}", f"spawn_point_{STOCK_VEHICLE}")
    given = [
        text for name in names if (text := (arguments or {}).get(name, "")) not in ("", "None")
    ]
    contents = json.loads(objects.read_bytes())
    for entry in contents["objects"]:
        if entry.get("id") in (STOCK_VEHICLE, vehicle):
            entry["id"] = vehicle
            if given:
                entry["spawn_point"] = _spawn_point(given[0])
    return json.dumps(contents, indent=2)


def _spawn_point(text: str) -> dict[str, float]:
    axes = ("x", "y", "z", "roll", "pitch", "yaw")
    try:
        return dict(zip(axes, map(float, text.split(",")), strict=True))
    except ValueError as error:
        raise SettingsError(
            f"The spawn point is '{text}', but must be {','.join(axes)}."
        ) from error


def _on_vehicle(sensor: Configuration, vehicle: str) -> Configuration:
    return sensor.overlaid(
        {
            key: value.replace(f"/carla/{STOCK_VEHICLE}/", f"/carla/{vehicle}/")
            for key, value in sensor.chosen.items()
            if isinstance(value, str)
        }
    )
