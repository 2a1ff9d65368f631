"""An output that several sensors share, as colour and depth share one CameraInfo."""

from collections import Counter

from rclpy.node import Node

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes.endpoints import TopicSpec
from sensor_noise_ros.nodes.inlet import Inlet
from sensor_noise_ros.pipeline.delivery import Delivery

# Enough for a message to cross from one node to another on a busy machine.
_HEAD_START_NS = 50_000_000
_REMEMBERED_STAMPS = 256


class SharedOutput:
    """Listens to its own output, and leaves out what another sensor has sent.

    Each message still has its own if the other sensor loses one, or has other stamps.
    While the two do share stamps, the sensor with the later name gives the other a head start.
    """

    def __init__(self, node: Node, role: str, topic: str, type_name: str) -> None:
        self._node, self._role, self._topic, self._type_name = node, role, topic, type_name
        self._inlet: Inlet | None = None
        self._yields, self._shares_stamps = False, True
        # For each stamp, how many messages have been heard, sent by us, and due from us.
        self._counts: dict[int, Counter[str]] = {}

    def follow(self) -> None:
        """Look for other publishers."""
        own = self._node.get_namespace(), self._node.get_name()
        offers = self._node.get_publishers_info_by_topic(self._topic)
        others = {(each.node_namespace, each.node_name) for each in offers} - {own}
        self._yields = any(other < own for other in others)
        if others and not self._inlet:
            self._inlet = Inlet(self._node, self._topic, TopicSpec(self._type_name))

    def paced(self, deliveries: list[Delivery]) -> list[Delivery]:
        """Hold this output a little longer, if another sensor is likely to send it."""
        if not (self._yields and self._shares_stamps):
            return deliveries
        return [
            each._replace(delay_ns=each.delay_ns + _HEAD_START_NS * (each.role == self._role))
            for each in deliveries
        ]

    def is_sent(self, delivery: Delivery) -> bool:
        """Tell whether a message that is due has gone out already. If not, it must now."""
        if not self._inlet:
            return False
        was_doubled = False
        while taken := self._inlet.take():
            counts = self._counts_of(stamp_of(taken[0]))
            counts["heard"] += 1
            was_doubled |= counts["heard"] > counts["sent"] > 0
        counts = self._counts_of(stamp_of(delivery.message))
        counts["due"] += 1
        is_sent = counts["heard"] >= counts["due"]
        counts["sent"] += not is_sent
        self._shares_stamps = is_sent or was_doubled
        return is_sent

    def _counts_of(self, stamp_ns: int) -> Counter[str]:
        if len(self._counts) > _REMEMBERED_STAMPS:
            del self._counts[next(iter(self._counts))]
        return self._counts.setdefault(stamp_ns, Counter())
