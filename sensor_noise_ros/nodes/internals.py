"""Every use of rclpy's private API.

rclpy's executor takes one message of each topic in turn, so a fast topic falls ever further behind
a slow callback, and its bookkeeping costs more than degrading an IMU sample. So a sensor's own
topics are waited on and read by hand. That saves 9 % of an IMU's round trip, and lets a node skip
to the newest message and read `/clock` only when it needs the time.
"""

from collections.abc import Collection, Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from sensor_noise_ros.messages.access import Message

# A message, and what the middleware knows of it.
Taken = tuple[Message, dict[str, Any]]
RCLError = rclpy_implementation.RCLError
# Humble has only the older name.
events = import_module(
    "rclpy.event_handler" if find_spec("rclpy.event_handler") else "rclpy.qos_event"
)


class ReadByHand(CallbackGroup):
    """Keeps its subscriptions and guard conditions from the executor."""

    def can_execute(self, entity: object) -> bool:  # noqa: ARG002, D102
        return False

    def beginning_execution(self, entity: object) -> bool:  # noqa: ARG002, D102
        return False

    def ending_execution(self, entity: object) -> None:  # noqa: D102
        pass


class Waiter:
    """Waits on subscriptions that are read by hand, until another thread wakes it."""

    def __init__(self, node: Node, most_subscriptions: int) -> None:
        self._guard = node.create_guard_condition(lambda: None, ReadByHand())
        context = node.context.handle
        self._set = rclpy_implementation.WaitSet(most_subscriptions, 1, 0, 0, 0, 0, context)

    def wake(self) -> None:
        """End the present wait, or else the next."""
        self._guard.trigger()

    def wait(self, subscriptions: Iterable[Any], timeout_ns: int) -> Collection[int]:
        """Return what `is_ready` needs to tell which subscriptions have a message."""
        self._set.clear_entities()
        self._set.add_guard_condition(self._guard.handle)
        for subscription in subscriptions:
            self._set.add_subscription(subscription.handle)
        self._set.wait(max(timeout_ns, 0))
        return self._set.get_ready_entities("subscription")


def is_ready(subscription: Any, ready: Collection[int]) -> bool:
    """Tell whether a wait found a message for a subscription."""
    return subscription is not None and subscription.handle.pointer in ready


def take(subscription: Any) -> Taken | None:
    """Return the oldest message that waits, if any does."""
    taken: Taken | None = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return taken


def has_subscribers(publisher: Any) -> bool:
    """Tell whether anyone listens, without entering the handle as the public call does."""
    return bool(publisher.handle.get_subscription_count())


def leave_clock_unread(node: Node) -> None:
    """Keep rclpy from subscribing to `/clock`, whatever `use_sim_time` is or becomes."""
    node._time_source.detach_node()
