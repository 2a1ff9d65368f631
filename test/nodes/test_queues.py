"""Every queue is bounded in bytes, sheds its oldest, and counts what it sheds."""

import numpy as np
import pytest
from support import build
from support.build import SECOND

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes.backlog import Backlog

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"


def frame(number, rows=100, columns=100):
    return build.image(number * SECOND, np.zeros((rows, columns, 4), np.uint8), "bgra8")


@pytest.fixture
def followed(live):
    """Return a subscription to /image that takes only when told to, and what it took."""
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
    backlog.first(100, 3, lambda: False)
    assert backlog.start(100)[1] == 97

    elsewhere = [101, 100]
    backlog.first(1000, 1, lambda: bool(elsewhere) and not backlog.add(large, elsewhere.pop()))
    assert (backlog.start(1000)[1], backlog.shed) == (101, 100)


def test_messages_that_wait_for_companions_hold_back_the_next():
    backlog, large = Backlog(print), frame(1, 2160, 3840)
    for arrival_ns in range(5):
        backlog.add(large, arrival_ns)
    while backlog.can_start:
        backlog.start(0)
    assert len(backlog) == 2
    backlog.finish(large)
    assert backlog.can_start


def test_dds_holds_only_the_newest_and_the_rest_are_counted(live, followed):
    subscription, taken = followed
    for burst in (range(1, 4), range(4, 4 + subscription.spec.depth + 15)):
        for number in burst:
            live.send("/image", frame(number))
            live.probe.spin_for(0.01)
        live.wait(lambda burst=burst: subscription.drain() or burst[-1] in taken)
    assert taken == [1, 2, 3, *burst[15:]]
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


def served(arrivals, work, step):
    """Play frames that arrive at some times through a backlog. Return their numbers and waits."""
    backlog, waiting, now, done = Backlog(lambda _: None), list(enumerate(arrivals)), 0.0, {}

    def take():
        if is_there := bool(waiting) and waiting[0][1] <= now:
            number, arrival = waiting.pop(0)
            stamp_ns = SECOND + round(number * step * SECOND)
            backlog.add(build.echo(stamp_ns, number), round(arrival * SECOND))
        return is_there

    while waiting or backlog:
        if not backlog:
            now = max(now, waiting[0][1])
            take()
        backlog.first(round(now * SECOND), 0, take)
        message, arrival_ns = backlog.start(round(now * SECOND))
        done[message.range] = now - arrival_ns / SECOND
        now += work(message.range)
    return done


@pytest.mark.parametrize("load", [1.1, 2, 10])
def test_a_node_that_cannot_keep_up_delivers_on_time(load):
    waits = served(np.arange(300) / 30, lambda _: load / 30, 1 / 30)
    assert len(waits) == pytest.approx(300 / load, abs=4)
    assert max(waits.values()) <= max(2, load) / 30 + 1e-9
    assert np.median(list(waits.values())) <= 1 / 30
    assert 299 in waits


def test_so_does_one_behind_a_simulation_that_runs_too_fast_for_it():
    waits = served(np.arange(1000) / 200, lambda _: 0.01, 1 / 30)
    assert max(wait for number, wait in waits.items() if number > 200) <= 0.01


@pytest.mark.parametrize(
    ("arrivals", "work"),
    [
        (np.arange(15) / 10_000, lambda _: 0.05),
        (np.arange(90) / 30, lambda number: 0.4 if number == 20 else 0.02),
        (np.arange(90) / 6, lambda _: 0.1),
    ],
    ids=["a burst", "a stall", "a slow simulation"],
)
def test_what_a_node_can_work_off_loses_nothing(arrivals, work):
    assert len(served(arrivals, work, 1 / 30)) == len(arrivals)
