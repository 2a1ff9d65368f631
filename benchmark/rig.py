"""What a whole rig costs while idle, and how its sensors bear each other's load.

python benchmark/rig.py [idle] [beside] [overload] [cold]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import traffic
from bag import STORE
from endurance import print_table, spawned
from rosbags.rosbag2 import Writer
from usage import cpu_seconds_of, descendants_of, proportional_memory_of

from sensor_noise_ros.nodes import transport
from sensor_noise_ros.nodes.context import ros_context
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.tools.probe import Probe
from sensor_noise_ros.tools.processes import running

COMMAND = (sys.executable, "-m", "sensor_noise_ros")
TWELVE = ["camera"] * 3 + ["lidar"] * 2 + ["radar", "imu", "gnss"] + ["ultrasonic"] * 4
BARE_NODE = """
import rclpy
rclpy.init(args=["--ros-args", "-p", "use_sim_time:=true"])
rclpy.spin(rclpy.create_node("bare"))
"""
BARE_RELAY = """
import rclpy
from sensor_msgs.msg import Imu
rclpy.init()
node = rclpy.create_node("relay")
output = node.create_publisher(Imu, "/degraded/imu/data", 400)
node.create_subscription(Imu, "/imu/data", output.publish, 400)
rclpy.spin(node)
"""
ONE_LINE = "import cv2, numba; numba.njit(lambda x: x + 1)(1)"
NO_LATENCY = {"timing.latency": 0, "timing.latency_jitter": 0}


def started(stack, *command):
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    stack.callback(process.terminate)
    return process


def idle(templates, seconds=10):
    """Run twelve sensors with no input under a 1 kHz clock, beside a bare node."""
    shared = {"use_sim_time": True, "motion.odometry": "/odometry"}
    blocks = {
        f"{kind}_{number}": {
            "ros__parameters": {"sensor": kind, "input": f"/s{number}/data", **shared}
        }
        for number, kind in enumerate(TWELVE)
    }
    rows = []
    for options in ([], ["--separate"]):
        with ExitStack() as stack:
            rig = Path(stack.enter_context(tempfile.TemporaryDirectory()), "rig.yaml")
            rig.write_text(json.dumps(blocks))
            runner = started(stack, *COMMAND, "run", *options, rig)
            bare = started(stack, sys.executable, "-c", BARE_NODE)
            stack.enter_context(ros_context())
            probe = Probe()
            stack.callback(probe.destroy_node)
            ready = lambda probe=probe: probe.count_publishers("/diagnostics") == len(TWELVE)  # noqa: E731
            probe.wait(ready, "the nodes", 300)
            clock = [("/clock", 1000, *templates["clock"])]
            player = stack.enter_context(spawned(traffic.play, clock, seconds + 4, 1))
            player.recv()
            player.send(time.monotonic_ns())
            time.sleep(3)
            groups = descendants_of(runner.pid), [bare.pid]
            before = [sum(map(cpu_seconds_of, group)) for group in groups]
            time.sleep(seconds)
            ours, theirs = (
                (sum(map(cpu_seconds_of, group)) - then) / seconds
                for group, then in zip(groups, before, strict=True)
            )
            memory = sum(map(proportional_memory_of, groups[0]))
            cells = f"{100 * ours:.1f}", f"{100 * theirs:.1f}", f"{ours / theirs:.2f}"
            rows.append([" ".join(["run", *options]), len(groups[0]), *cells, f"{memory:.0f}"])
            player.recv()
    titles = (
        "Twelve idle sensors",
        "Processes",
        "% of a core",
        "A bare node's",
        "Ratio",
        "Memory (MB)",
    )
    print_table(titles, rows)


def ages_ms(sensors, streams, seconds):
    """Play (topic, rate, type, bytes) streams. Return each one's count, and its outputs' ages."""
    with ExitStack() as stack:
        stack.enter_context(running(sensors, subprocess.DEVNULL))
        listeners = [stack.enter_context(spawned(traffic.listen, [each])) for each in streams]
        players = [
            stack.enter_context(spawned(traffic.play, [each], seconds, 1)) for each in streams
        ]
        for pipe in (*listeners, *players):
            pipe.recv()
        time.sleep(3.5)
        for player in players:
            player.send(time.monotonic_ns())
        sent = [times for player in players for times in player.recv().values()]
        time.sleep(2.5)
        results = []
        for listener, times in zip(listeners, sent, strict=True):
            listener.send("report")
            (heard,) = listener.recv().values()
            sent_at = dict(zip(times[::2], times[1::2], strict=True))
            pairs = zip(heard[::2], heard[1::2], strict=True)
            results.append(
                (len(sent_at), np.array([at - sent_at[key] for key, at in pairs]) * 1e-6)
            )
        return results


def sensor(kind, **params):
    return Configuration(kind, kind, {"input": f"/{kind}/data", **NO_LATENCY, **params})


def beside(templates, seconds=10):
    """Time an IMU's messages alone, and beside a camera that works."""
    streams = [("/imu/data", 200, *templates["imu"]), ("/camera/data", 30, *templates["camera"])]
    rows = []
    for title in ("Our node", "A bare relay"):
        with ExitStack() as stack:
            rig = [sensor("camera"), sensor("imu")] if title == "Our node" else [sensor("camera")]
            if len(rig) == 1:
                started(stack, sys.executable, "-c", BARE_RELAY)
            ages = [ages_ms(rig, streams[:count], seconds)[0][1] for count in (1, 2)]
        rows.append(
            [title, *(f"{ms:.2f}" for each in ages for ms in np.percentile(each, [50, 99]))]
        )
    titles = (
        "An IMU at 200 Hz",
        "Alone: median (ms)",
        "99 %",
        "Beside 1080p at 30 Hz: median",
        "99 %",
    )
    print_table(titles, rows)


def overload(templates, seconds=10):
    """Find what one frame of a slow camera costs, then send frames twice as fast as that."""
    camera = [
        sensor("camera", **{"glare.scatter": 0.1, "optics.softness": 2, "colour.filter": "rggb"})
    ]
    ((_, ages),) = ages_ms(camera, [("/camera/data", 3, *templates["camera"])], 5)
    work, rows = np.median(ages), []
    rate = round(2000 / work)
    for title, rig in (("default", camera), ("2 s", [camera[0].updated({"queue.max_age": 2})])):
        ((count, ages),) = ages_ms(rig, [("/camera/data", rate, *templates["camera"])], seconds)
        # The first frames are slow in themselves, as their memory is fresh.
        late = (np.array([np.median(ages), ages[10:].max(), ages[:10].max()]) - work) * rate / 1000
        rows.append([title, f"{work:.0f}", rate, f"{len(ages)} of {count}", *np.round(late, 1)])
    titles = "queue.max_age", "One frame (ms)", "Rate (Hz)", "Delivered"
    print_table((*titles, "Frame times late: median", "Most", "In the first ten"), rows)


def cpu_seconds_cold(*command):
    """Return the processor time of a command whose kernel cache is empty."""
    with tempfile.TemporaryDirectory() as cache:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        subprocess.run(command, check=True, capture_output=True, env=environment, timeout=600)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cold(templates):
    """Time a first start: one frame through `bag`, and the demo."""
    with tempfile.TemporaryDirectory() as folder:
        rig, bag = Path(folder, "rig.yaml"), Path(folder, "in")
        rig.write_text("camera: {ros__parameters: {sensor: camera, input: /image}}")
        with Writer(bag, version=9) as writer:
            type_name, data = templates["camera"]
            writer.write(
                writer.add_connection("/image", type_name, typestore=STORE), 1, bytes(data)
            )
        least = cpu_seconds_cold(sys.executable, "-c", ONE_LINE)
        rows = [["Importing OpenCV and Numba, and compiling one line", f"{least:.1f}", "", ""]]
        for title, words in (
            ("`bag` on one `typical` frame", ("bag", rig, bag, Path(folder, "out"))),
            ("The demo", ("demo", "--out", Path(folder, "demo"))),
        ):
            begin = time.monotonic()
            seconds = cpu_seconds_cold(*COMMAND, *words)
            wall = time.monotonic() - begin
            rows.append([title, f"{seconds:.1f}", f"{seconds / least:.1f}", f"{wall:.1f}"])
    print_table(("With an empty cache", "Processor (s)", "Ratio", "Wall (s)"), rows)


if __name__ == "__main__":
    transport.isolate()
    parts, messages = (idle, beside, overload, cold), traffic.templates()
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(messages)
