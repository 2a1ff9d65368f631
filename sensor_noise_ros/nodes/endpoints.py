"""Publishers and subscriptions, with this package's QoS under the user's overrides."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.nodes import internals, transport
from sensor_noise_ros.nodes.backlog import QUEUE_BYTES, size_of
from sensor_noise_ros.params import qos

ACKNOWLEDGEMENT_WAIT = Duration(nanoseconds=300_000_000)
_TRIES = 3
# As many as Fast DDS keeps for `keep_all`.
_MOST_KEPT = 5000
# DDS counts messages, and not bytes. These fill only while the other side stalls.
_DEPTHS = {"sensor_msgs/msg/Image": 16, "sensor_msgs/msg/CompressedImage": 60}
_DEPTHS |= {"sensor_msgs/msg/PointCloud2": 40}


class TopicSpec(NamedTuple):
    """How a topic is carried. A latched one keeps `history` messages for late subscribers."""

    type_name: str
    reliable: bool = True
    latched: bool = False
    history: int = 1

    @property
    def depth(self) -> int:
        """Enough for half a second or more, in which the other side may be busy."""
        return _DEPTHS.get(self.type_name, 400)


def message_class(type_name: str) -> Any:
    """Return rclpy's class for a message type."""
    module, _, name = type_name.replace("/", ".").rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise SensorNoiseError(
            f"The message type {type_name} is not installed, or its workspace is not sourced."
        ) from error


def subscribe(
    node: Node,
    topic: str,
    spec: TopicSpec,
    callback: Callable[..., None] | None = None,
    *,
    raw: bool = False,
    depth: int | None = None,
) -> Any:
    """Create a subscription, whose callback gets serialised messages if it is `raw`.

    One without a callback is read by hand.
    """
    return node.create_subscription(
        message_class(spec.type_name),
        topic,
        callback or (lambda _: None),
        _profile(spec, depth),
        raw=raw,
        callback_group=None if callback else internals.ReadByHand(),
        qos_overriding_options=_options(overrides_of(node, topic, "subscription")),
        # A mismatch is mended or explained by us, and each handler slows every wake-up.
        event_callbacks=internals.events.SubscriptionEventCallbacks(use_default_callbacks=False),
    )


def advertise(node: Node, topic: str, spec: TopicSpec, depth: int | None = None) -> Any:
    """Create a publisher. A `keep_all` that would block gets a depth, for `Outlet` to keep to."""
    overrides = overrides_of(node, topic, "publisher")
    if _would_block(overrides):
        del overrides["history"]
        overrides.pop("depth", None)
        depth = _MOST_KEPT
    return node.create_publisher(
        message_class(spec.type_name),
        topic,
        _profile(spec, depth),
        qos_overriding_options=_options(overrides),
        event_callbacks=internals.events.PublisherEventCallbacks(use_default_callbacks=False),
    )


class Outlet:
    """A publisher that refuses a message rather than block.

    With `keep_all`, Cyclone DDS blocks the whole process for as long as a subscriber stalls. So
    there the publisher keeps a fixed number, and a message that would push one out is refused.
    """

    def __init__(self, node: Node, topic: str, spec: TopicSpec, depth: int | None = None) -> None:
        self.spec, self.publisher = spec, advertise(node, topic, spec, depth)
        self._keeps_all = _would_block(overrides_of(node, topic, "publisher"))
        # What has gone out since every subscriber was known to have it all.
        self._kept = self._kept_bytes = 0
        self._is_stalled = False

    def publish(self, message: Message) -> bool:
        """Publish, and tell whether DDS took the message."""
        if self._keeps_all:
            if self._kept >= _MOST_KEPT or self._kept_bytes >= QUEUE_BYTES:
                wait = Duration() if self._is_stalled else ACKNOWLEDGEMENT_WAIT
                self._is_stalled = not self.publisher.wait_for_all_acked(wait)
                if self._is_stalled:
                    return False
                self._kept = self._kept_bytes = 0
            self._kept, self._kept_bytes = self._kept + 1, self._kept_bytes + size_of(message)
        return try_to_publish(self.publisher, message)


def try_to_publish(publisher: Any, message: Message) -> bool:
    """Publish, and tell whether DDS took the message.

    Fast DDS gives up after 0.1 s, while it sends earlier messages again or a `keep_all` is full.
    """
    for _ in range(_TRIES):
        try:
            publisher.publish(message)
        except internals.RCLError:
            continue
        return True
    return False


def _profile(spec: TopicSpec, depth: int | None) -> QoSProfile:
    return QoSProfile(
        depth=depth or spec.depth,
        reliability=ReliabilityPolicy.RELIABLE if spec.reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if spec.latched else DurabilityPolicy.VOLATILE,
    )


def overrides_of(node: Node, topic: str, side: str) -> dict[str, Any]:
    """Return the policies that the user has fixed for a `subscription` or a `publisher`."""
    given = node.get_parameters_by_prefix(f"{qos.PREFIX}{node.resolve_topic_name(topic)}.{side}")
    return {policy: parameter.value for policy, parameter in given.items()}


def _would_block(overrides: dict[str, Any]) -> bool:
    return overrides.get("history") == "keep_all" and transport.is_cyclone()


def _options(overrides: dict[str, Any]) -> QoSOverridingOptions:
    """Offer only the policies that the user set: rclpy would pin the others to today's values."""
    return QoSOverridingOptions([QoSPolicyKind[policy.upper()] for policy in overrides])
