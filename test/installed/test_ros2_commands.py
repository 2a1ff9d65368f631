"""`ros2 launch`, `ros2 run` and `ros2 param`. Needs the package built and sourced."""

import shutil
import subprocess

import pytest
from support import build, carla
from support.build import SECOND
from support.installed import launch_file

if not shutil.which("ros2"):
    pytest.skip("the ros2 command is not installed", allow_module_level=True)
launch_file("carla_bridge.launch.py")


def ros2_param(*words):
    command = ["ros2", "param", words[0], "--no-daemon", "--spin-time", "2", *words[1:]]
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    return result.stdout + result.stderr


def test_the_carla_launch_file_serves_a_free_running_and_a_lockstep_bridge(live):
    live.spawn(
        "ros2",
        "launch",
        "sensor_noise_ros",
        "carla_bridge.launch.py",
        "vehicle:=hero",
        "seed:=3",
        "severity:=1.5",
    )
    bridge = carla.Bridge(live, "hero")
    nodes = ("rgb_front", "depth_front", "lidar", "radar_front", "imu", "gnss")
    for node in nodes:
        # A busy machine makes the messages late, and loses none.
        assert live.set(f"/{node}", "queue.max_age", 30) is None
    bridge.free_run(range(40))
    for topic in bridge.outputs:
        assert len(live.received(topic, 35)) <= 40
    assert live.received("/degraded/carla/hero/lidar")[-1].fields[-1].name == "time"

    for node in nodes:
        assert live.set(f"/{node}", "dropout.probability", 0) is None
    bridge.lockstep(range(40, 60))
    assert "Double value is: 1.5" in ros2_param("get", "/lidar", "severity")
    assert "[ERROR]" not in live.log


def test_ros2_run_takes_the_rig_and_ros2_param_changes_it(live, tmp_path):
    from ament_index_python import get_package_prefix

    rig = tmp_path / "rig.yaml"
    rig.write_text(
        "/**:\n  ros__parameters: {noise.read: 4}\n"
        "front:\n  ros__parameters: {sensor: imu, input: /imu}"
    )
    listed = subprocess.check_output(["ros2", "pkg", "executables", "sensor_noise_ros"], text=True)
    assert "sensor_noise_ros imu_node" in listed
    # `ros2 run` starts this very file, but would not pass a signal on to it.
    executable = f"{get_package_prefix('sensor_noise_ros')}/lib/sensor_noise_ros/imu_node"
    live.spawn(executable, "--ros-args", "--params-file", rig, "-r", "__node:=front")
    live.connect("/imu", "sensor_msgs/msg/Imu")

    assert "successful" in ros2_param("set", "/front", "timing.clock_offset", "2")
    assert "must be from 0 to 1" in ros2_param("set", "/front", "dropout.probability", "2")
    assert "Max value: 60" in ros2_param("describe", "/front", "timing.latency")
    live.send("/imu", build.imu(SECOND))
    assert live.received("/degraded/imu", 1)[0].header.stamp.sec == 3


def test_ros2_param_loads_what_it_dumped(live, tmp_path):
    live.start(gnss={"sensor": "gnss", "input": "/fix", "device": "12", "timing.latency": 1e-5})
    live.connect("/fix", "sensor_msgs/msg/NavSatFix")

    def dumped():
        text = ros2_param("dump", "/gnss")
        return text[text.index("/gnss:") : text.index("\n\n")]

    (dump := tmp_path / "dump.yaml").write_text(dumped())
    for key, value in {"preset": "field", "bias.up": 3, "scenario": "tunnel"}.items():
        assert live.set("/gnss", key, value) is None
    assert dumped() != dump.read_text()
    answer = ros2_param("load", "/gnss", str(dump))
    assert "Set parameter scenario successful" in answer
    assert "failed" not in answer
    assert dumped() == dump.read_text()
