"""A node's publishers, by the role of what they carry."""

import time
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.nodes.capacity import fitting_depth
from sensor_noise_ros.nodes.endpoints import TopicSpec, advertise, message_class, try_to_publish
from sensor_noise_ros.nodes.shared_output import SharedOutput
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.pipeline.auxiliary import TF_TYPE, auxiliary_types
from sensor_noise_ros.pipeline.delivery import Delivery

# A publisher keeps only what a subscriber has yet to acknowledge, so it needs less than an input.
# Eight frames fit up to 4K, which spares cameras a change of publisher.
_DEPTHS = {"sensor_msgs/msg/Image": 8}
# Longer than DDS's period of heartbeats, which mend what discovery has lost.
_DISCOVERY_NS = 3_500_000_000
_WAIT, _LAST_WAIT = Duration(nanoseconds=2_000_000), Duration(nanoseconds=50_000_000)
_FINAL_WAIT = Duration(nanoseconds=300_000_000)


class _Outlet:
    """A publisher that gives way to a shallower one when messages turn out large.

    It publishes until subscribers have had the time to find its successor, and have
    acknowledged all, so they miss nothing. One that stalls for as many messages as the successor
    would keep is not waited for.
    """

    def __init__(self, node: Node, topic: str, spec: TopicSpec) -> None:
        self.spec = spec
        self._node, self._topic = node, topic
        self._depth = _DEPTHS.get(spec.type_name, spec.depth)
        # A late subscriber gets what the input would give it, and all static transforms.
        if spec.latched and spec.type_name != TF_TYPE:
            self._depth = spec.history
        self._current = advertise(node, topic, spec, self._depth)
        self._successor: Any = None
        self._switch_ns = self._patience = 0

    def publish(self, message: Message) -> bool:
        if self._successor and time.monotonic_ns() >= self._switch_ns:
            self._try_to_switch()
        is_sent = try_to_publish(self._current, message)
        if not self._successor and (depth := fitting_depth(self._depth, message)) < self._depth:
            self._depth = self._patience = depth
            self._switch_ns = time.monotonic_ns() + _DISCOVERY_NS
            self._successor = advertise(self._node, self._topic, self.spec, depth)
        return is_sent

    def _try_to_switch(self) -> None:
        # Word of a publisher's end could overtake its last messages, which would be discarded.
        is_heard = self._current.wait_for_all_acked(_WAIT if self._patience else _LAST_WAIT)
        if is_heard or not self._patience:
            self._node.destroy_publisher(self._current)
            self._current, self._successor = self._successor, None
        self._patience -= 1

    def finish(self) -> None:
        self._current.wait_for_all_acked(_FINAL_WAIT)

    def close(self) -> None:
        for publisher in filter(None, (self._current, self._successor)):
            self._node.destroy_publisher(publisher)


class Publishers:
    """Publishes reliably, which suits every kind of subscriber.

    Attributes:
        published: How many data messages have gone out.
        refused: How many DDS was too busy to take.
        shared: For each input that is passed on, what keeps it from going out twice.
    """

    def __init__(self, node: Node, configuration: Configuration) -> None:
        self.published = self.refused = 0
        self._node = node
        self._topics = {**configuration.outputs, "tf_static": "/tf_static"}
        self._outputs: dict[str, _Outlet] = {}
        self._transforms: dict[str, Any] = {}
        self.shared: dict[str, SharedOutput] = {}
        for role in configuration.outputs.keys() - {"data"}:
            type_name = auxiliary_types(configuration.kind)[role]
            if role in configuration.inputs:
                self.shared[role] = SharedOutput(node, role, self._topics[role], type_name)
            else:
                self.open(role, TopicSpec(type_name))

    def carries(self, role: str, spec: TopicSpec) -> bool:
        """Tell whether a role already goes out as an input of this kind should."""
        return role in self._outputs and self._outputs[role].spec == spec._replace(reliable=True)

    def open(self, role: str, spec: TopicSpec) -> None:
        """Publish a role with an input's type and durability."""
        if role in self._outputs:
            self._outputs.pop(role).close()
        self._outputs[role] = _Outlet(self._node, self._topics[role], spec._replace(reliable=True))

    def open_tf(self) -> None:
        """Get ready for `tf` mode."""
        if "tf_static" not in self._outputs:
            self.open("tf_static", TopicSpec(TF_TYPE, latched=True))

    def publish(self, delivery: Delivery) -> bool:
        """Publish a delivery now, and tell whether DDS took it."""
        message = delivery.message
        if delivery.role in self.shared and self.shared[delivery.role].is_sent(delivery):
            return True
        if delivery.role == "tf_static":
            # A late subscriber may get only the last message, so each holds every transform.
            self._transforms[message.child_frame_id] = message
            transforms = list(self._transforms.values())
            message = message_class(TF_TYPE)(transforms=transforms)
        is_sent = self._outputs[delivery.role].publish(message)
        if delivery.role == "data":
            self.published += is_sent
            self.refused += not is_sent
        return is_sent

    def finish(self) -> None:
        """Give subscribers a moment to get the last messages."""
        for outlet in self._outputs.values():
            outlet.finish()
