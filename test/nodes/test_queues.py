"""Every queue is bounded in bytes, sheds its oldest, and counts what it sheds."""

import re
import signal
import sys
import time

import numpy as np
import pytest
from support import build
from support.build import SECOND

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes import capacity
from sensor_noise_ros.nodes.backlog import Backlog
from sensor_noise_ros.pipeline.delivery import Delivery

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"

SUBSCRIBER = """
import rclpy
from sensor_msgs.msg import CompressedImage
rclpy.init()
node = rclpy.create_node("stalled")
tell = lambda each: print(f"heard {each.format}.", flush=True)
node.create_subscription(CompressedImage, "/out", tell, 50)
rclpy.spin(node)
"""


def frame(number, rows=100, columns=100):
    return build.image(number * SECOND, np.zeros((rows, columns, 4), np.uint8), "bgra8")


@pytest.fixture
def followed(live):
    """Return a follower of /image that takes only when told to, and the numbers that it took."""
    from sensor_noise_ros.nodes.subscription import AdaptiveSubscription

    live.offer("/image", IMAGE, readers=0)
    taken = []
    subscription = AdaptiveSubscription(
        live.probe, "/image", [IMAGE], None, lambda each, _: taken.append(stamp_of(each) // SECOND)
    )
    live.wait(
        lambda: subscription.follow() or live.probe.outlets["/image"].get_subscription_count()
    )
    return subscription, taken


def test_the_backlog_is_bounded_in_bytes_and_age_and_sheds_the_oldest():
    shed, large = [], frame(1, 2160, 3840)
    backlog = Backlog(shed.append)
    for arrival_ns in range(100):
        backlog.add(large, arrival_ns)
    assert (len(backlog), backlog.shed, len(shed)) == (8, 92, 92)
    backlog.first(97, lambda: False)
    assert backlog.start()[1] == 97

    elsewhere = [101, 100]
    backlog.first(1000, lambda: bool(elsewhere) and not backlog.add(large, elsewhere.pop()))
    assert (backlog.start()[1], backlog.shed) == (101, 100)


def test_messages_that_wait_for_companions_hold_back_the_next():
    backlog, large = Backlog(print), frame(1, 2160, 3840)
    for arrival_ns in range(5):
        backlog.add(large, arrival_ns)
    while backlog.can_start:
        backlog.start()
    assert len(backlog) == 2
    backlog.finish(large)
    assert backlog.can_start


def test_dds_holds_only_the_newest_that_fit_and_the_rest_are_counted(live, followed, monkeypatch):
    monkeypatch.setattr(capacity, "QUEUE_BYTES", 5 * capacity.size_of(frame(1)))
    subscription, taken = followed
    # The second burst reaches both the first subscription and its successor.
    for burst in (range(1, 4), range(4, 8), range(8, 28)):
        live.send("/image", *map(frame, burst))
        live.wait(lambda burst=burst: subscription.drain() or burst[-1] in taken)
    assert taken == [*range(1, 8), *range(23, 28)]
    assert subscription.missed == 15


def test_a_second_publisher_is_no_gap_in_the_sequence(live, followed):
    subscription, taken = followed
    live.send("/image", *map(frame, range(1, 11)))
    live.wait(lambda: subscription.drain() or len(taken) == 10)
    first = live.probe.outlets["/image"]
    live.offer("/image", IMAGE)
    live.settle()
    for number, outlet in enumerate([live.probe.outlets["/image"], first] * 2, 11):
        outlet.publish(build.cdr(frame(number)))
        live.wait(lambda number=number: subscription.drain() or len(taken) == number)
    assert subscription.missed == 0


def test_no_message_is_lost_or_repeated_while_both_queues_shrink(live):
    live.start(big={"sensor": "topic", "input": "/big", "preset": "ideal"})
    live.connect("/big", COMPRESSED)

    def endpoints():
        readers = live.probe.get_subscriptions_info_by_topic("/big")
        writers = live.probe.get_publishers_info_by_topic("/degraded/big")
        return {bytes(each.endpoint_gid) for each in (*readers, *writers)}

    before, stamps = endpoints(), []

    def send_one():
        stamps.append((len(stamps) + 1) * SECOND)
        # Four hundred of the first would be too many.
        data = np.zeros(10**6 if len(stamps) == 1 else 10, np.uint8)
        header = build.header(stamps[-1])
        live.send("/big", build.make("sensor_msgs/CompressedImage", header, "jpeg", data))
        time.sleep(0.002)

    live.wait(lambda: send_one() or not endpoints() & before, "both successors")
    for _ in range(10):
        send_one()
    assert list(map(stamp_of, live.received("/degraded/big", len(stamps)))) == stamps


def test_a_publisher_is_not_replaced_under_a_subscriber_that_stalls_briefly(live, monkeypatch):
    from sensor_noise_ros.nodes import publishers as outlets
    from sensor_noise_ros.nodes.endpoints import TopicSpec

    monkeypatch.setattr(outlets, "_DISCOVERY_NS", 0)
    out = outlets.Publishers(live.probe, {"data": "/out"})
    out.open("data", TopicSpec(COMPRESSED))

    def send(name, size=10):
        data = np.zeros(size, np.uint8)
        image = build.make("sensor_msgs/CompressedImage", build.header(SECOND), name, data)
        out.publish(Delivery(build.as_rclpy(image), 0))

    stalled = live.spawn(sys.executable, "-c", SUBSCRIBER)
    live.wait(lambda: send("hello") or "heard hello." in live.log, "the subscriber")
    stalled.send_signal(signal.SIGSTOP)
    try:
        send("large", 10**7)
        for number in range(5):
            send(str(number))
    finally:
        stalled.send_signal(signal.SIGCONT)
    live.wait(lambda: "heard 4." in live.log, "the last message")
    assert re.findall(r"heard (large|\d)\.", live.log) == ["large", *"01234"]
