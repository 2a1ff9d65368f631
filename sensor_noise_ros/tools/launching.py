"""What the launch files do, in terms that need no `launch` to be tested."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sensor_noise_ros.nodes.main import RIG_VARIABLE
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.rig import as_typed, read_rig, ready_to_run, with_changes
from sensor_noise_ros.params.yaml_node import typed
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


def launched_rig(arguments: Mapping[str, str], vehicle: str = STOCK_VEHICLE) -> list[Configuration]:
    """Return the sensors that a launch file's arguments ask for, on a CARLA vehicle."""
    rig = [_on_vehicle(each, vehicle) for each in read_rig(Path(arguments["rig"]).expanduser())]
    given = {
        key: as_typed(rig, key, text) for key in SHARED_ARGUMENTS if (text := arguments.get(key))
    }
    rig = ready_to_run(with_changes(rig, given))
    for sensor in rig:
        refuse_existing_log(sensor)
    return rig


def node_arguments(rig: Sequence[Configuration]) -> list[dict[str, Any]]:
    """Return the arguments of a `launch_ros.actions.Node` for each of a rig's sensors."""
    environment = {RIG_VARIABLE: " ".join(sensor.name for sensor in rig)}
    return [_arguments(sensor) | {"additional_env": environment} for sensor in rig]


def _arguments(sensor: Configuration) -> dict[str, Any]:
    namespace, _, name = sensor.name.rpartition("/")
    # launch_ros writes text without quotes wherever PyYAML would, and ROS reads 1e3 as a number.
    quoted = {
        key: json.dumps(value)
        for key, value in sensor.chosen.items()
        if isinstance(value, str) and typed(value) != value
    }
    return {
        "package": "sensor_noise_ros",
        "executable": "sensor_node",
        "arguments": [sensor.kind],
        "namespace": namespace or "/",
        "name": name,
        "parameters": [{key: value for key, value in sensor.chosen.items() if key not in quoted}],
        "ros_arguments": [word for item in quoted.items() for word in ("-p", ":=".join(item))],
        "output": "screen",
    }


def objects_for_vehicle(objects: Path, vehicle: str) -> str:
    """Return the text of a CARLA objects file, with the stock vehicle renamed."""
    contents = json.loads(objects.read_bytes())
    for entry in contents["objects"]:
        if entry.get("id") == STOCK_VEHICLE:
            entry["id"] = vehicle
    return json.dumps(contents, indent=2)


def _on_vehicle(sensor: Configuration, vehicle: str) -> Configuration:
    return sensor.overlaid(
        {
            key: value.replace(f"/carla/{STOCK_VEHICLE}/", f"/carla/{vehicle}/")
            for key, value in sensor.chosen.items()
            if isinstance(value, str)
        }
    )
