"""Degrade the sensors of a carla_ros_bridge vehicle, and start the bridge too if asked."""

import tempfile
from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
)
from launch.conditions import IfCondition
from launch.event_handlers import OnShutdown
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import Action, LaunchContext, LaunchDescription
from sensor_noise_ros.nodes import transport
from sensor_noise_ros.tools.launching import (
    LAUNCH_ARGUMENTS,
    STOCK_VEHICLE,
    launched_rig,
    node_arguments,
    objects_for_vehicle,
)


def share(package: str, *parts: str) -> PathJoinSubstitution:
    """Return the path of a package's file."""
    return PathJoinSubstitution([FindPackageShare(package), *parts])


def nodes(context: LaunchContext) -> list[Action]:
    """Return the rig's nodes."""
    given = context.launch_configurations
    return [Node(**each) for each in node_arguments(launched_rig(given, given["vehicle"]), given)]


def bridge(context: LaunchContext) -> list[Action]:
    """Return the bridge and its vehicle. The bridge's own arguments, such as `town`, reach it."""
    given = context.launch_configurations
    folder = tempfile.TemporaryDirectory(prefix="sensor_noise_")
    objects = Path(folder.name, "objects.json")
    objects.write_text(objects_for_vehicle(Path(given["objects"]), given["vehicle"], given))
    spawn = IncludeLaunchDescription(
        share("carla_spawn_objects", "carla_spawn_objects.launch.py"),
        launch_arguments={"objects_definition_file": str(objects)}.items(),
    )
    start = IncludeLaunchDescription(
        share("carla_ros_bridge", "carla_ros_bridge.launch.py"),
        launch_arguments=[
            ("ego_vehicle_role_name", given.get("ego_vehicle_role_name", given["vehicle"]))
        ],
    )
    profile = [SetEnvironmentVariable(*variable) for variable in transport.environment().items()]
    clean_up = RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup()))
    return [clean_up, GroupAction([*profile, start, spawn])]


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments."""
    arguments = {
        "vehicle": (STOCK_VEHICLE, "The role name of the vehicle."),
        "rig": (share("sensor_noise_ros", "config", "carla_bridge.yaml"), "The rig file."),
        **{name: ("", description) for name, description in LAUNCH_ARGUMENTS.items()},
        "bridge": ("false", "Also start the bridge, and spawn the vehicle."),
        "objects": (share("sensor_noise_ros", "config", "objects.json"), "What to spawn."),
        "spawn_point": ("", "The vehicle's x,y,z,roll,pitch,yaw, in metres and degrees."),
        "timeout": ("10", "Seconds for which the bridge waits for the CARLA server."),
    }
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in arguments.items()
            ),
            OpaqueFunction(function=bridge, condition=IfCondition(LaunchConfiguration("bridge"))),
            OpaqueFunction(function=nodes),
        ]
    )
