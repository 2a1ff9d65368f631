"""An output that several sensors share, as colour and depth share one CameraInfo."""

import threading
from collections import Counter
from typing import Any, ClassVar

from rclpy.node import Node

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes import internals
from sensor_noise_ros.nodes.endpoints import TopicSpec, subscribe
from sensor_noise_ros.pipeline.delivery import Delivery

# Enough for a message to cross from one node to another on a busy machine.
_HEAD_START_NS = 50_000_000
_REMEMBERED_STAMPS = 256


class SharedOutput:
    """Leaves out what another sensor has sent.

    Each message still has its own if the other sensor loses one, or has other stamps. The nodes of
    one process tell each other what they send. To learn that of other processes, a node listens to
    its output, and while the two do share stamps, the later name gives the other a head start.
    """

    # The nodes of this process, and how often they have sent each stamp, by topic.
    _neighbours: ClassVar[dict[str, set[tuple[str, str]]]] = {}
    _sent_here: ClassVar[dict[str, dict[int, int]]] = {}
    _lock = threading.Lock()

    def __init__(self, node: Node, role: str, topic: str, type_name: str) -> None:
        self._node, self._role, self._topic, self._type_name = node, role, topic, type_name
        name, self._own = node.resolve_topic_name(topic), (node.get_namespace(), node.get_name())
        self._nodes_here = self._neighbours.setdefault(name, set())
        self._nodes_here.add(self._own)
        self._stamps_here = self._sent_here.setdefault(name, {})
        self._subscription: Any = None
        self._yields, self._shares_stamps = False, True
        # For each stamp, how many messages have been heard, sent by us, and due from us.
        self._counts: dict[int, Counter[str]] = {}

    def follow(self) -> None:
        """Look for publishers in other processes."""
        offers = self._node.get_publishers_info_by_topic(self._topic)
        others = {(each.node_namespace, each.node_name) for each in offers} - self._nodes_here
        self._yields = any(other < self._own for other in others)
        if others and not self._subscription:
            self._subscription = subscribe(self._node, self._topic, TopicSpec(self._type_name))

    def paced(self, deliveries: list[Delivery]) -> list[Delivery]:
        """Hold this output a little longer, if another process is likely to send it."""
        if not (self._yields and self._shares_stamps):
            return deliveries
        return [
            each._replace(delay_ns=each.delay_ns + _HEAD_START_NS * (each.role == self._role))
            for each in deliveries
        ]

    def is_sent(self, delivery: Delivery) -> bool:
        """Tell whether a message that is due has gone out already. If not, it must now."""
        if not self._subscription and len(self._nodes_here) == 1:
            return False
        was_doubled = False
        while self._subscription and (taken := internals.take(self._subscription)):
            counts = self._counts.setdefault(stamp_of(taken[0]), Counter())
            counts["heard"] += 1
            was_doubled |= counts["heard"] > counts["sent"] > 0
        stamp_ns = stamp_of(delivery.message)
        counts = self._counts.setdefault(stamp_ns, Counter())
        counts["due"] += 1
        with self._lock:
            sent_here = self._stamps_here.get(stamp_ns, 0)
            is_sent = max(counts["heard"], sent_here) >= counts["due"]
            self._stamps_here[stamp_ns] = sent_here + (not is_sent)
            # A node's own counts last longer, or after a reset it would skip what nobody has sent.
            _forget_oldest(self._stamps_here, _REMEMBERED_STAMPS)
        _forget_oldest(self._counts, 2 * _REMEMBERED_STAMPS)
        counts["sent"] += not is_sent
        self._shares_stamps = is_sent or was_doubled
        return is_sent


def _forget_oldest(by_stamp: dict[int, Any], most: int) -> None:
    while len(by_stamp) > most:
        del by_stamp[next(iter(by_stamp))]
