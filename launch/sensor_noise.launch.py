"""Start one node for each sensor of a rig."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from sensor_noise_ros.tools.launching import SHARED_ARGUMENTS, launched_rig, node_arguments


def nodes(context: LaunchContext) -> list[Node]:
    """Return the rig's nodes."""
    return [Node(**each) for each in node_arguments(launched_rig(context.launch_configurations))]


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments."""
    return LaunchDescription(
        [
            DeclareLaunchArgument("rig", description="The rig file."),
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in SHARED_ARGUMENTS.items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )
