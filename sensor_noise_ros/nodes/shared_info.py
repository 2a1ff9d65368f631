"""One CameraInfo for the cameras that share its topic, such as colour and depth."""

from collections import Counter

from rclpy.node import Node

from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.nodes.endpoints import Wire
from sensor_noise_ros.nodes.inlet import Inlet
from sensor_noise_ros.sensors.companions import COMPANION_TYPES
from sensor_noise_ros.sensors.delivery import Delivery

# Enough for a message to cross from one node to another on a busy machine.
_HEAD_START_NS = 50_000_000
_REMEMBERED_STAMPS = 256


class SharedInfo:
    """Listens to its own output, and leaves out what another camera has sent.

    Each image still has its CameraInfo if the other camera loses a frame, or has other stamps.
    While the two do share stamps, the camera with the later name gives the other a head start.
    """

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._topic = node, topic
        self._inlet: Inlet | None = None
        self._yields, self._shares_stamps = False, True
        # For each stamp, how many infos have been heard, sent by us, and due from us.
        self._counts: dict[int, Counter[str]] = {}

    def follow(self) -> None:
        """Look for other publishers."""
        own = self._node.get_namespace(), self._node.get_name()
        offers = self._node.get_publishers_info_by_topic(self._topic)
        others = {(each.node_namespace, each.node_name) for each in offers} - {own}
        self._yields = any(other < own for other in others)
        if others and not self._inlet:
            self._inlet = Inlet(self._node, self._topic, Wire(COMPANION_TYPES["camera_info"]))

    def paced(self, deliveries: list[Delivery]) -> list[Delivery]:
        """Hold CameraInfos a little longer, if another camera is likely to send them."""
        if not (self._yields and self._shares_stamps):
            return deliveries
        return [
            each._replace(delay_ns=each.delay_ns + _HEAD_START_NS * (each.role == "camera_info"))
            for each in deliveries
        ]

    def is_sent(self, delivery: Delivery) -> bool:
        """Tell whether a CameraInfo that is due has gone out already. If not, it must now."""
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
