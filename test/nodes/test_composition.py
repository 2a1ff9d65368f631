"""A rig's nodes in few processes, and one rig on several robots."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import build
from support.bags import read_bytes, write_bag
from support.build import SECOND, cdr, degrade_all
from support.live import PATIENCE, write_rig

from sensor_noise_ros import SensorNoiseError, degrader
from sensor_noise_ros.maths import rigid
from sensor_noise_ros.nodes import shared_memory
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.rig import for_robots
from sensor_noise_ros.tools.composition import processes_of

IMU, CLOUD = "sensor_msgs/msg/Imu", "sensor_msgs/msg/PointCloud2"
TF, ODOMETRY = "tf2_msgs/msg/TFMessage", "nav_msgs/msg/Odometry"
STAMPS = range(SECOND, 2 * SECOND, SECOND // 10)
TWIST = np.array([8.0, 0, 0, 0, 0, 0.3])
RUN = (sys.executable, "-m", "sensor_noise_ros", "run")


def sweep(stamp_ns):
    return build.xyz_cloud(stamp_ns, [(9, 1, 0), (1, 9, 0), (-9, 1, 0), (1, -9, 0)])


def pose(stamp_ns):
    return build.odometry(stamp_ns, rigid.exp(TWIST, stamp_ns * 1e-9), TWIST[:3], TWIST[3:])


def test_slow_work_never_shares_a_process_with_a_small_sensor():
    kinds = ("camera", "imu", "lidar", "gnss", "topic", "radar", "ultrasonic")
    rig = [Configuration(kind, kind, {"input": f"/{kind}"}) for kind in kinds]
    rig.append(Configuration("ultrasonic", "derived", {"input": "/lidar", "output": "/range"}))
    small, relays, *slow = (set(each.names) for each in processes_of(rig))
    assert (small, relays) == ({"/imu", "/gnss", "/ultrasonic"}, {"/topic"})
    assert set().union(*slow) == {"/camera", "/lidar", "/radar", "/derived"}


@pytest.mark.parametrize("separate", [False, True])
def test_composed_and_separate_nodes_give_what_python_gives(live, separate):
    pytest.importorskip("tf2_msgs.msg")
    shared = {"preset": "field", "dropout.probability": 0, "use_sim_time": True}
    shared |= {"motion.odometry": "/odom", "companions.timeout": 10.0}
    kinds = {"front": "lidar", "rear": "lidar", "imu": "imu", "spare": "imu"}
    blocks = {name: {"sensor": kind, "input": f"/{name}"} for name, kind in kinds.items()}
    live.start(separate=separate, everyone=shared, **blocks)
    mount = build.tf(0, "base_link", "sensor", rigid.pose_from((1, 0, 2), (0, 0, 0, 1)))
    live.offer("/tf_static", TF, latched=True)
    live.send("/tf_static", mount)
    live.offer("/odom", ODOMETRY, readers=2 if separate else 1)
    for name, kind in kinds.items():
        live.connect(f"/{name}", CLOUD if kind == "lidar" else IMU)
    assert len(set(live.nodes.processes.values())) == (4 if separate else 2)
    assert live.probe.count_subscribers("/odom") == (2 if separate else 1)
    assert live.probe.count_subscribers("/clock") == (4 if separate else 2)

    live.send("/odom", *map(pose, STAMPS))
    for name, kind in kinds.items():
        clean = list(map(sweep if kind == "lidar" else build.imu, STAMPS))
        live.send(f"/{name}", *clean)
        python = degrader(kind, shared, name)
        for role, message in [("tf_static", mount), *(("odometry", pose(each)) for each in STAMPS)]:
            python.observe(role, message)
        expected = list(map(cdr, degrade_all(python, clean)))
        assert list(map(cdr, live.received(f"/degraded/{name}", len(clean)))) == expected


def test_nodes_that_guess_different_types_of_one_topic_both_get_it(live):
    live.start(
        lidar={"sensor": "lidar", "input": "/beams"},
        sonar={"sensor": "ultrasonic", "input": "/beams", "output": "/range"},
        relay={"sensor": "topic", "input": "/range", "output": "/late"},
    )
    live.connect("/beams", CLOUD, readers=2)
    live.listen("/late", "sensor_msgs/msg/Range")
    live.settle()
    live.send("/beams", *map(sweep, STAMPS))
    assert len(live.received("/degraded/beams", 10)) == len(live.received("/late", 10)) == 10


def test_the_one_node_that_fails_is_named(live):
    live.spawn_node("imu", "-r", "__node:=older", "-p", "input:=/b")
    live.status("/older")
    live.start(a={"sensor": "imu", "input": "/a"}, b={"sensor": "imu", "input": "/b"})
    with pytest.raises(SensorNoiseError, match="The node /b failed"):
        live.wait(lambda: False)
    assert "/b: /older already degrades /b" in live.log


def test_one_rig_serves_two_robots_that_have_their_own_tf(live, tmp_path):
    pytest.importorskip("tf2_msgs.msg")
    lidar = {"sensor": "lidar", "input": "points", "motion.odometry": "odom", "scan.period": 0.1}
    lidar |= {"companions.timeout": 10.0}
    rig = write_rig(tmp_path / "rig.yaml", lidar=lidar)
    remap = ("--remap", "/r2/odom:=/r2/truth")
    robots = ("--namespace", "r1", "--namespace", "/r2", "--set", "/r2/lidar:device=roof")
    runner = live.spawn(*RUN, rig, *robots, *remap, "--log", tmp_path / "log")
    outputs, records = [], []
    for robot, odometry in (("/r1", "odom"), ("/r2", "truth")):
        live.offer(f"{robot}/tf_static", TF, latched=True)
        live.send(f"{robot}/tf_static", build.tf(0, "base_link", "sensor", np.eye(4)))
        live.offer(f"{robot}/{odometry}", ODOMETRY)
        live.connect(f"{robot}/points", CLOUD)
        live.send(f"{robot}/{odometry}", *map(pose, STAMPS))
        live.send(f"{robot}/points", *map(sweep, STAMPS))
        records += [(0, f"{robot}/tf_static", build.tf(0, "base_link", "sensor", np.eye(4)))]
        for topic, make in ((odometry, pose), ("points", sweep)):
            records += [(each, f"{robot}/{topic}", make(each)) for each in STAMPS]
        outputs.append(set(map(cdr, live.received(f"/degraded{robot}/points", len(STAMPS)))))
    assert not outputs[0] & outputs[1]
    change = (sys.executable, "-m", "sensor_noise_ros", "set", rig, "lidar:severity", "2")
    assert live.spawn(*change, "--namespace", "r2", "--timeout", "60").wait(PATIENCE) == 0
    assert "/r2/lidar: lidar:severity = 2" in live.log

    runner.send_signal(signal.SIGINT)
    runner.wait(PATIENCE)
    clean = write_bag(tmp_path / "clean", sorted(records, key=lambda record: record[0]))
    replay = (sys.executable, "-m", "sensor_noise_ros", "replay", tmp_path / "log", clean)
    assert live.spawn(*replay, tmp_path / "again").wait(PATIENCE) == 0
    assert {data for *_, data in read_bytes(tmp_path / "again", ["/r2/points"])} == outputs[1]


def test_robots_share_no_device_and_no_input():
    sensor = Configuration("imu", "imu", {"input": "imu", "device": "head"})
    assert [each.settings.device for each in for_robots([sensor], "ab")] == ["/a/head", "/b/head"]
    with pytest.raises(SensorNoiseError, match="'input' is '/imu' for every robot"):
        for_robots([sensor.overlaid({"input": "/imu"})], "ab")
    with pytest.raises(SensorNoiseError, match="no namespace"):
        for_robots([sensor], ["robot-1"])


def test_a_live_change_that_needs_a_new_kernel_loses_no_message(live, monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    live.start(camera={"sensor": "camera", "input": "/image", "preset": "ideal"})
    live.connect("/image", "sensor_msgs/msg/Image")
    assert "Compiling" not in live.log
    stamps = []

    def send():
        stamps.append(SECOND + len(stamps) * SECOND // 10)
        live.send("/image", build.image(stamps[-1], np.full((4, 6), 77, np.uint8), "mono8"))

    timer = live.probe.create_timer(0.1, send)
    assert live.set("/camera", "adc.bits", 2) is None
    timer.cancel()
    send()
    out = live.received("/degraded/image", len(stamps))
    assert "Compiling" in live.log
    assert out[0].data[0] == 77 != out[-1].data[0]


@pytest.mark.skipif(not shared_memory.segment_bytes(), reason="/dev/shm has no room")
def test_the_segment_of_a_killed_node_is_reclaimed_and_a_living_one_is_kept(live):
    def segment_of(process):
        links = (str(each.readlink()) for each in Path(f"/proc/{process.pid}/fd").iterdir())
        locks = [each for each in links if each.endswith("_el") and "port" not in each]
        return max((Path(each.removesuffix("_el")) for each in locks), key=os.path.getsize)

    if "fastrtps" not in pytest.importorskip("rclpy.utilities").get_rmw_implementation_identifier():
        pytest.skip("only Fast DDS has these segments")
    nodes = [live.spawn_node("topic", "-r", f"__node:={n}", "-p", f"input:=/{n}") for n in "ab"]
    for name in "ab":
        live.status(f"/{name}")
    dead, living = map(segment_of, nodes)
    nodes[0].send_signal(signal.SIGKILL)
    nodes[0].wait(PATIENCE)
    live.wait(lambda: time.sleep(0.1) or shared_memory.reclaim() or not dead.exists())
    assert living.exists()
