"""The general launch file, under launch_testing. Needs the package built and sourced."""

import tempfile
import unittest
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
from support import build
from support.build import SECOND, cdr, degrade_all
from support.installed import launch_file

from sensor_noise_ros import degrader

launch_testing = pytest.importorskip("launch_testing")
LAUNCH_FILE = launch_file("sensor_noise.launch.py")

RIG = """\
/**:
  ros__parameters: {preset: field, device: "1e3", timing.latency: 1e-2}
car/imu:
  ros__parameters: {sensor: imu, input: /imu}
gnss:
  ros__parameters: {sensor: gnss, input: /fix}
"""


@pytest.mark.launch_test
def generate_test_description():
    from launch.actions import IncludeLaunchDescription
    from launch_testing.actions import ReadyToTest

    from launch import LaunchDescription

    folder = tempfile.TemporaryDirectory()
    rig = Path(folder.name, "rig.yaml")
    rig.write_text(RIG)
    arguments = {"rig": str(rig), "seed": "5"}.items()
    actions = [
        IncludeLaunchDescription(str(LAUNCH_FILE), launch_arguments=arguments),
        ReadyToTest(),
    ]
    return LaunchDescription(actions), {"folder": folder}


class TestRunning(unittest.TestCase):
    def test_the_nodes_degrade_as_python_does(self, folder):
        import rclpy
        from support.live import Live

        from sensor_noise_ros.nodes.context import ros_context

        fixes = [build.fix(SECOND * number) for number in range(1, 30)]
        params = {"preset": "field", "device": "1e3", "seed": 5}
        expected = list(map(cdr, degrade_all(degrader("gnss", params), fixes)))
        with nullcontext() if rclpy.ok() else ros_context(), ExitStack() as stack:
            live = Live(stack, Path(folder.name))
            live.connect("/imu", "sensor_msgs/msg/Imu")
            live.connect("/fix", "sensor_msgs/msg/NavSatFix")
            live.send("/fix", *fixes)
            assert list(map(cdr, live.received("/degraded/fix", len(expected)))) == expected
            assert live.set("/car/imu", "severity", 2) is None


@launch_testing.post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        # The two share a process.
        assert [process.returncode for process in proc_info] == [0]
