"""Start Gazebo, its bridge and the rig. `seed`, `severity`, `scenario` and `log` reach the rig."""

from pathlib import Path

from launch.actions import ExecuteProcess, IncludeLaunchDescription, Shutdown
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription
from sensor_noise_ros.nodes import transport

HERE = Path(__file__).resolve().parent


def generate_launch_description() -> LaunchDescription:
    """Return the three parts. Gazebo has no window: `gz sim -g` opens one."""
    gazebo = ExecuteProcess(
        cmd=["gz", "sim", "-r", "-s", "--headless-rendering", str(HERE / "yard.sdf")],
        output="screen",
        on_exit=Shutdown(),
    )
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        parameters=[
            {
                "config_file": str(HERE / "bridge.yaml"),
                # The stack's tf2 listeners take static transforms only from a latched publisher.
                "qos_overrides./tf_static.publisher.durability": "transient_local",
            }
        ],
        additional_env=transport.environment(),
        on_exit=Shutdown(),
    )
    share = FindPackageShare("sensor_noise_ros")
    rig = IncludeLaunchDescription(
        PathJoinSubstitution([share, "launch", "sensor_noise.launch.py"]),
        launch_arguments={"rig": str(HERE / "rig.yaml")}.items(),
    )
    # The rig goes first, so that a mistake in it starts nothing.
    return LaunchDescription([rig, gazebo, bridge])
