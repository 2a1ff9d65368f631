"""Start one node for each sensor of a rig."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from sensor_noise_ros.tools.launching import LAUNCH_ARGUMENTS, launched_rig, node_arguments


def nodes(context: LaunchContext) -> list[Node]:
    """Return the rig's nodes."""
    given = context.launch_configurations
    return [Node(**each) for each in node_arguments(launched_rig(given), given)]


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments."""
    return LaunchDescription(
        [
            DeclareLaunchArgument("rig", description="The rig file."),
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in LAUNCH_ARGUMENTS.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )
