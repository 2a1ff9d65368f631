"""Publishers and subscriptions, with this package's QoS under the user's overrides."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.params import qos

# Humble has only the older name.
_events = import_module(
    "rclpy.event_handler" if find_spec("rclpy.event_handler") else "rclpy.qos_event"
)

_TRIES = 3
_DEPTHS = {"sensor_msgs/msg/Image": 32, "sensor_msgs/msg/PointCloud2": 60}


class TopicSpec(NamedTuple):
    """How a topic is carried. A latched one keeps `history` messages for late subscribers."""

    type_name: str
    reliable: bool = True
    latched: bool = False
    history: int = 1

    @property
    def depth(self) -> int:
        """Enough for a second or two, in which the other side may be busy."""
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
    callback: Callable[..., None],
    *,
    raw: bool = False,
    depth: int | None = None,
    group: Any = None,
) -> Any:
    """Create a subscription, whose callback gets serialised messages if it is `raw`."""
    return node.create_subscription(
        message_class(spec.type_name),
        topic,
        callback,
        _profile(spec, depth),
        raw=raw,
        callback_group=group,
        qos_overriding_options=_overrides(node, topic, "subscription"),
        # A mismatch is mended or explained by us, and each handler slows every wake-up.
        event_callbacks=_events.SubscriptionEventCallbacks(use_default_callbacks=False),
    )


def advertise(node: Node, topic: str, spec: TopicSpec, depth: int | None = None) -> Any:
    """Create a publisher."""
    return node.create_publisher(
        message_class(spec.type_name),
        topic,
        _profile(spec, depth),
        qos_overriding_options=_overrides(node, topic, "publisher"),
        event_callbacks=_events.PublisherEventCallbacks(use_default_callbacks=False),
    )


def try_to_publish(publisher: Any, message: Message) -> bool:
    """Publish, and tell whether DDS took the message.

    Fast DDS gives up after 0.1 s, while it sends earlier messages again or a `keep_all` is full.
    """
    for _ in range(_TRIES):
        try:
            publisher.publish(message)
        except rclpy_implementation.RCLError:
            continue
        return True
    return False


def _profile(spec: TopicSpec, depth: int | None) -> QoSProfile:
    return QoSProfile(
        depth=depth or spec.depth,
        reliability=ReliabilityPolicy.RELIABLE if spec.reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if spec.latched else DurabilityPolicy.VOLATILE,
    )


def is_overridden(node: Node, topic: str, policy: str) -> bool:
    """Tell whether the user has fixed a policy of a subscription."""
    return node.has_parameter(f"{qos.PREFIX}{node.resolve_topic_name(topic)}.subscription.{policy}")


def _overrides(node: Node, topic: str, side: str) -> QoSOverridingOptions:
    """Offer only the policies that the user set: rclpy would pin the others to today's values."""
    given = node.get_parameters_by_prefix(f"{qos.PREFIX}{node.resolve_topic_name(topic)}.{side}")
    return QoSOverridingOptions([QoSPolicyKind[policy.upper()] for policy in given])
