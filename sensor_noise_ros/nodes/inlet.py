"""A subscription that is read by hand, and whose queue in DDS is bounded in bytes."""

from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.nodes.capacity import fitting_depth
from sensor_noise_ros.nodes.endpoints import TopicSpec, subscribe

# A message, and what the middleware knows of it.
Taken = tuple[Message, dict[str, Any]]


class ReadByHand(CallbackGroup):
    """Keeps its subscriptions from the executor."""

    def can_execute(self, entity: object) -> bool:  # noqa: ARG002, D102
        return False

    def beginning_execution(self, entity: object) -> bool:  # noqa: ARG002, D102
        return False

    def ending_execution(self, entity: object) -> None:  # noqa: D102
        pass


class Inlet:
    """Moves to a shallower subscription when messages turn out large, and loses none by that.

    Both subscriptions get the topic for a while. The old one is read until it has given the first
    message of the new one, which then skips what the old one gave.

    Attributes:
        handle: What to wait on.
    """

    def __init__(self, node: Node, topic: str, spec: TopicSpec) -> None:
        self.spec, self.depth = spec, spec.depth
        self._node, self._topic = node, topic
        self._current = self._subscribe()
        self.handle = self._current.handle
        self._successor: Any = None
        # When they were sent: the successor's first message, and the last of the one before.
        self._first_ns: int | None = None
        self._given_ns: int | None = None

    def take(self) -> Taken | None:
        """Return the oldest message that waits, if any does."""
        taken = _take(self._current)
        while taken and self._given_ns is not None:
            if taken[1]["source_timestamp"] > self._given_ns:
                self._given_ns = None
            else:
                taken = _take(self._current)
        if taken and self._successor:
            self._hand_over(taken[1]["source_timestamp"])
        elif taken and (depth := fitting_depth(self.depth, taken[0])) < self.depth:
            self.depth = depth
            self._successor = self._subscribe()
        return taken

    def close(self) -> None:
        """Unsubscribe."""
        for subscription in filter(None, (self._current, self._successor)):
            self._node.destroy_subscription(subscription)

    def _subscribe(self) -> Any:
        return subscribe(
            self._node, self._topic, self.spec, lambda _: None, depth=self.depth, group=ReadByHand()
        )

    def _hand_over(self, sent_ns: int) -> None:
        if self._first_ns is None and (first := _take(self._successor)):
            self._first_ns = first[1]["source_timestamp"]
        if self._first_ns is not None and self._first_ns <= sent_ns:
            self._node.destroy_subscription(self._current)
            self._current, self.handle = self._successor, self._successor.handle
            self._successor, self._first_ns, self._given_ns = None, None, sent_ns


def _take(subscription: Any) -> Taken | None:
    taken: Taken | None = subscription.handle.take_message(subscription.msg_type, False)
    return taken
