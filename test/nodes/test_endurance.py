"""A node lives through the faults of its surroundings."""

import json
import resource
import signal
import sys
import time

import numpy as np
from support import build
from support.build import SECOND

from sensor_noise_ros.messages.header import stamp_of

IMU, IMAGE = "sensor_msgs/msg/Imu", "sensor_msgs/msg/Image"
PUBLISHER = """
import rclpy, sys, time
from sensor_msgs.msg import Imu
rclpy.init()
publisher, imu = rclpy.create_node("simulator").create_publisher(Imu, "/imu", 10), Imu()
imu.header.frame_id = sys.argv[1]
for number in range(1, 6000):
    imu.header.stamp.sec = number
    publisher.publish(imu)
    time.sleep(0.02)
"""
SUBSCRIBER = """
import rclpy, sys, sensor_msgs.msg
rclpy.init()
node = rclpy.create_node("stalled")
kind = getattr(sensor_msgs.msg, sys.argv[1])
node.create_subscription(kind, sys.argv[2], lambda _: print("heard", flush=True), 5)
rclpy.spin(node)
"""


def test_a_killed_publisher_can_start_again_from_the_beginning(live):
    live.start(imu={"sensor": "imu", "input": "/imu"})
    live.listen("/degraded/imu", IMU)

    def count(life):
        return sum(each.header.frame_id == life for each in live.received("/degraded/imu"))

    for life in ("first", "second"):
        publisher = live.spawn(sys.executable, "-c", PUBLISHER, life)
        live.wait(lambda life=life: count(life) >= 10, f"the {life} publisher")
        publisher.kill()
    assert live.status("/imu")["lost_overload"] == "0"


def test_a_stalled_subscriber_holds_up_no_other(live):
    live.start(camera={"sensor": "camera", "input": "/camera/image"})
    stalled = live.spawn(sys.executable, "-c", SUBSCRIBER, "Image", "/degraded/camera/image")
    live.connect("/camera/image", IMAGE)
    pixels, stamps = np.zeros((240, 320, 3), np.uint8), []

    def send_one():
        stamps.append((len(stamps) + 1) * SECOND)
        live.send("/camera/image", build.image(stamps[-1], pixels, "rgb8"))
        return live.received("/degraded/camera/image", len(stamps))

    live.wait(lambda: send_one() and "heard" in live.log, "the other subscriber")
    stalled.send_signal(signal.SIGSTOP)
    try:
        # More than the publisher's history holds.
        for _ in range(45):
            out = send_one()
    finally:
        stalled.kill()
    assert list(map(stamp_of, out)) == stamps


def test_a_full_disk_is_an_error_and_the_stream_goes_on(live, tmp_path):
    log = str(tmp_path / "log")
    live.start(imu={"sensor": "imu", "input": "/imu", "log": log, "queue.max_age": 60})
    live.connect("/imu", IMU)
    # Python ignores SIGXFSZ, so writing past this limit fails as on a full disk.
    resource.prlimit(live.nodes.processes["/imu"].pid, resource.RLIMIT_FSIZE, (30_000, 30_000))
    live.send("/imu", *(build.imu(SECOND + number * 10**7) for number in range(300)))

    assert len(live.received("/degraded/imu", 300)) == 300
    status = live.status("/imu", lambda status: status["level"] == 2)
    assert int(status["log_lines_lost"]) > 0
    assert "Cannot write the truth log" in status["message"]
    written = [json.loads(line) for line in (tmp_path / "log/imu.jsonl").read_text().splitlines()]
    assert len(written) < 300


def test_a_publisher_that_refuses_is_an_overload_and_no_crash(live):
    keep_all = {"/degraded/imu": {"publisher": {"history": "keep_all"}}}
    live.start(imu={"sensor": "imu", "input": "/imu", "preset": "ideal", "qos_overrides": keep_all})
    stalled = live.spawn(sys.executable, "-c", SUBSCRIBER, "Imu", "/degraded/imu")
    live.offer("/imu", IMU)
    sample = build.cdr(build.imu(SECOND))
    live.wait(lambda: live.send("/imu", sample) and "heard" in live.log, "the subscriber")
    stalled.send_signal(signal.SIGSTOP)
    try:
        # Fast DDS keeps 5000 at most.
        status, deadline = live.status("/imu"), time.monotonic() + 300
        while status["published"] == status["received"]:
            assert time.monotonic() < deadline, "The publisher never refused."
            for _ in range(1 + max(5000 - int(status["published"]), 0) // 100):
                live.send("/imu", *[sample] * 100)
                live.probe.spin_for(0.02)
            status = live.status("/imu")
        assert int(status["lost_overload"]) >= int(status["received"]) - int(status["published"])
    finally:
        stalled.kill()


def test_a_message_beyond_the_limits_is_refused_by_its_header(live):
    live.start(
        camera={"sensor": "camera", "input": "/camera/image"},
        lidar={"sensor": "lidar", "input": "/points"},
    )
    image = build.image(SECOND, np.zeros((2, 2), np.uint8), "mono8")
    cloud = build.xyz_cloud(SECOND, np.ones((4, 3)))
    image.width = image.height = image.step = cloud.width = cloud.height = 10_000
    live.offer("/camera/image", IMAGE)
    live.offer("/points", "sensor_msgs/msg/PointCloud2")
    live.settle()
    live.send("/camera/image", image)
    live.send("/points", cloud)
    live.wait(lambda: live.log.count("[ERROR]") == 2, "both refusals")
    assert "67108864" in live.log.replace(",", "")
    assert "20000000" in live.log.replace(",", "")
