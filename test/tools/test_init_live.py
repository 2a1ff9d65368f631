import subprocess
import sys
import time

import numpy as np
import pytest
from support import build
from support.printed_rig import checked_rig

from sensor_noise_ros.params.parameter_file import read_parameter_file
from sensor_noise_ros.tools.rig_text import Block, render

rclpy = pytest.importorskip("rclpy")


@pytest.fixture
def make_node(ros):  # noqa: ARG001
    nodes = []

    def make(name, **options):
        nodes.append(rclpy.create_node(name, **options))
        return nodes[-1]

    yield make
    for node in nodes:
        node.destroy_node()


@pytest.fixture
def start():
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "sensor_noise_ros", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        processes.append(subprocess.Popen(command, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
            process.terminate()
            process.communicate(timeout=30)


def test_the_live_graph_is_sampled_whatever_its_qos(make_node, start, tmp_path):
    pytest.importorskip("tf2_msgs")
    qos, node = rclpy.qos, make_node("simulator")
    latched = qos.QoSProfile(depth=1, durability=qos.DurabilityPolicy.TRANSIENT_LOCAL)
    publishers = {}

    def publish(topic, message, profile=10):
        message = build.as_rclpy(message)
        if topic not in publishers:
            publishers[topic] = node.create_publisher(type(message), topic, profile)
        publishers[topic].publish(message)

    def play(is_over):
        deadline = time.monotonic() + 90
        while not is_over():
            assert time.monotonic() < deadline
            stamp = next(stamps)
            publish("/clock", build.make("rosgraph_msgs/Clock", build.header(stamp).stamp))
            publish("/odom", build.odometry(stamp, np.eye(4)))
            publish("/lidar", build.xyz_cloud(stamp, [1, 2, 3]), qos.qos_profile_sensor_data)
            publish("/imu", build.imu(stamp))
            publish("/degraded/fix", build.fix(stamp))
            if stamp % build.SECOND == 0:
                mounts.publish(build.as_rclpy(build.tf(stamp, "mast", "sensor", np.eye(4))))
            time.sleep(0.05)

    stamps = iter(range(10**9, 10**13, 50_000_000))
    publish("/tf_static", build.tf(0, "base_link", "mast", np.eye(4)), latched)
    # As Gazebo's bridge does, beside a robot_state_publisher.
    mounts = node.create_publisher(
        type(build.as_rclpy(build.tf(0, "a", "b", np.eye(4)))), "/tf_static", 10
    )
    node.create_publisher(type(build.as_rclpy(build.header(0))), "/livox/lidar", 10)
    node.create_publisher(type(build.as_rclpy(build.echo(0))), "/silent", 10)
    running = tmp_path / "running.yaml"
    running.write_text("noisy: {ros__parameters: {sensor: imu, input: /imu, output: /noisy}}")
    start("run", running)
    play(lambda: node.count_publishers("/noisy"))
    init = start("init")
    play(lambda: init.poll() is not None)

    rig = checked_rig(tmp_path, *init.communicate())
    assert list(rig.sensors) == ["imu", "lidar"]
    expected = {"use_sim_time": True, "motion.odometry": "/odom", "scan.rate": 20}
    assert expected.items() <= rig.sensors["lidar"].items()
    assert "No TF joins" not in rig.comments
    assert "/livox/lidar is left out" in rig.messages
    assert "/silent has a publisher, but no message arrives" in rig.comments


@pytest.mark.usefixtures("ros")
def test_an_empty_graph_is_an_error(start):
    init = start("init", "--seconds", 0.3)
    output, messages = init.communicate(timeout=60)
    assert (init.returncode, output) == (1, "")
    assert "No sensor was found in the live graph" in messages


def test_a_name_that_ros_rejects_is_left_out_with_its_cause():
    # No ROS publisher can have this name. A process of its own has a fresh rclpy.
    script = (
        "from rclpy.node import Node; from sensor_noise_ros.tools.cli import main\n"
        "topics = [('/carla//actor107/image', ['sensor_msgs/msg/Image'])]\n"
        "Node.get_topic_names_and_types = lambda _: topics\n"
        "main(['init', '--seconds', '0.5'])"
    )
    init = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False
    )
    assert "/carla//actor107/image is left out" in init.stderr
    assert "role_name is 'hero'" in init.stderr


def test_ros_reads_our_text_as_we_do(make_node, tmp_path):
    values = [
        "on",
        "Y",
        "1e3",
        "0x1F",
        "infinity",
        "",
        "~",
        "a: #b",
        '"\\',
        "é\n\u2028\x85",
        "/a/b",
    ]
    values += [1e-5, 1e22, -0.25, 200.0, 7, True]
    block = Block("on", remarks=["a\rb: 1"])
    for index, value in enumerate(values):
        block.set(f"group.key{index}", value, "\nb: 1")
    path = tmp_path / "rig.yaml"
    path.write_text(render([block]), "utf-8")

    node = make_node(
        "on",
        cli_args=["--ros-args", "--params-file", str(path)],
        automatically_declare_parameters_from_overrides=True,
    )
    theirs = [node.get_parameter(key).value for key in block.lines]
    ours = [entry.value for entry in read_parameter_file(path)["on"].entries.values()]
    assert repr(theirs) == repr(ours) == repr(values)
