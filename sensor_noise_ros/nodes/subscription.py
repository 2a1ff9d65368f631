"""A subscription that takes on the type and QoS of whoever publishes its topic."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, ReliabilityPolicy

from sensor_noise_ros.errors import SensorNoiseError, suggestion
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.nodes import graph, internals, transport
from sensor_noise_ros.nodes.arrivals import Arrivals, OverflowWatch
from sensor_noise_ros.nodes.endpoints import TopicSpec, overrides_of, subscribe

GRAPH_PERIOD_NS = 100_000_000
_PROMPT_NS = 1_000_000
_MOST_REPEATS = 64


class AdaptiveSubscription:
    """Hands each message of a topic, with the wall time of its arrival, to `on_message`.

    Args:
        node: The node that subscribes.
        topic: The topic, before remapping.
        types: The acceptable message types; none means any.
        guess: How to subscribe before a publisher shows, so that its first message is heard.
        on_message: Takes a message and its arrival time.
        keeps_durability: Whether to keep the guess's, and follow only the publishers that have it.

    Attributes:
        raw: rclpy's subscription, if there is one, and `spec` how it is subscribed.
        has_publisher: Whether the last look at the graph showed a usable publisher.
        mismatch: Why the publisher that there is cannot be used.
        missed: Messages that were published but did not reach us, where DDS tells.
        counts_missed: Whether it did tell, for the last message.
        is_behind: Whether that one had waited, so that more are likely to.
        overflows: Where DDS does not tell, notices that its queue ran full.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        types: Sequence[str],
        guess: TopicSpec | None,
        on_message: Callable[[Message, int], None],
        *,
        keeps_durability: bool = False,
    ) -> None:
        self.name: str = node.resolve_topic_name(topic)
        self.raw: Any = None
        self.spec: TopicSpec | None = None
        self.has_publisher = False
        self.mismatch = ""
        self.missed = 0
        self.counts_missed = self.is_behind = False
        self.overflows, self._arrivals = OverflowWatch(), Arrivals()
        self._depth = 0
        # When the latest messages were sent, and those of them that an earlier subscription gave.
        self._sent_ns: deque[int] = deque(maxlen=_MOST_REPEATS)
        self._repeats: set[int] = set()
        self._heard_ns: int | None = None
        self._changed_ns = time.monotonic_ns()
        self._node, self._topic, self._types, self._guess = node, topic, types, guess
        self._on_message = on_message
        self._durability = guess.latched if guess and keeps_durability else None
        self._spare: Any = None
        # The system time from which a publisher may have gone unheard, as we had to follow it.
        self._deaf_since_ns: int | None = None
        # The sequence number and sending time of the first message of each new publisher.
        self._firsts: dict[bytes, tuple[int, int]] = {}
        self._publishers: list[bytes] = []
        self._sequences: dict[bytes, int] = {}

    def follow(self) -> None:
        """Look at the graph, and subscribe anew if the publishers have changed."""
        usable = self._look()
        spec = self._spec_of(usable) if usable else self.spec or self._guess
        # A process can read a topic as only one type, so a wrong guess must make way.
        if self.mismatch:
            self._unsubscribe()
        elif spec and spec != self.spec:
            try:
                self._subscribe(spec)
            except SensorNoiseError as error:
                self.mismatch = f"Cannot read {self.name}. {error}"
            except internals.RCLError:
                reason = f"Another node of this process reads {self.name} as another type."
                self.mismatch = reason if usable else ""
        self._keep_spare(needed=bool(self.raw) and not usable)

    def take(self) -> bool:
        """Hand on the oldest message that waits, and tell whether there was one."""
        before_ns = time.monotonic_ns()
        taken = self.raw and internals.take(self.raw)
        if not taken:
            self._arrivals.note_empty(before_ns)
            return False
        (message, info), now_ns = taken, time.monotonic_ns()
        if (sent_ns := info["source_timestamp"]) in self._repeats:
            # Fast DDS 2 may send a new subscription what the old one had not yet acknowledged.
            self._repeats.remove(sent_ns)
            return self.take()
        self._sent_ns.append(sent_ns)
        self._heard_ns = self._arrivals.of(info, now_ns)
        self.is_behind = now_ns - self._heard_ns > _PROMPT_NS
        self._count_missed(info)
        if not self.counts_missed:
            self.overflows.note(self._heard_ns, before_ns, self._depth)
        self._on_message(message, self._heard_ns)
        return True

    def drain(self, has_room: Callable[[], bool] = lambda: True) -> None:
        """Hand on the messages that wait, but no more than a queue holds."""
        for _ in range(self.spec.depth if self.spec else 0):
            if not (has_room() and self.take()):
                return

    def silence_ns(self) -> int:
        """Return the time since the last message, or since the publishers last changed."""
        return time.monotonic_ns() - max(self._heard_ns or 0, self._changed_ns)

    def explain_silence(self) -> str:
        """Say why nothing arrives."""
        if self.mismatch:
            return self.mismatch
        if self.has_publisher:
            other = f", or does it send {hint}" if (hint := transport.loss_hint()) else ""
            return (
                f"{self.name} has a publisher, but no message arrives. "
                f"Is the simulator paused{other}?"
            )
        valid, invalid = (
            [name for name, types in topics.items() if not self._types or {*types} & {*self._types}]
            for topics in graph.topics_of(self._node)
        )
        usable = [
            name
            for name in valid
            if not name.startswith("/degraded/") and self._node.count_publishers(name)
        ]
        silence = f"Nothing publishes {self.name}.{suggestion(self.name, usable)}"
        return f"{silence} {graph.explain_invalid(min(invalid))}" if invalid else silence

    def _look(self) -> list[Any]:
        """Return the usable publishers."""
        offers = self._node.get_publishers_info_by_topic(self._topic)
        usable = [each for each in offers if not self._types or each.topic_type in self._types]
        self.mismatch = ""
        if offers and not usable:
            takes = " or ".join(self._types)
            self.mismatch = f"{self.name} carries {offers[0].topic_type}, but must be {takes}."
        if self._durability is not None:
            usable = [each for each in usable if _is_latched(each) == self._durability]
        self.has_publisher = bool(usable)
        publishers = [bytes(each.endpoint_gid) for each in usable]
        if publishers != self._publishers:
            self._changed_ns = time.monotonic_ns()
            # What the last publisher sent may still wait in the queue after it has gone.
            kept = publishers or self._publishers
            self._sequences = {gid: last for gid, last in self._sequences.items() if gid in kept}
            self._publishers = publishers
        return usable

    def _spec_of(self, offers: list[Any]) -> TopicSpec:
        profiles = [offer.qos_profile for offer in offers]
        reliable = all(each.reliability != ReliabilityPolicy.BEST_EFFORT for each in profiles)
        latched = all(map(_is_latched, offers))
        type_name = min(offer.topic_type for offer in offers)
        # Not every middleware tells the depth.
        history = max(1, *(each.depth for each in profiles))
        if self.spec and self.spec.type_name == type_name and self._heard_ns is not None:
            # Asking for the history now would bring messages that we already had.
            latched, history = latched and self.spec.latched, self.spec.history
        return TopicSpec(type_name, reliable, latched, history if latched else 1)

    def _subscribe(self, spec: TopicSpec) -> None:
        spared = self.spec and self.spec._replace(reliable=False, latched=False, history=1)
        had_another = self.raw is not None
        self._unsubscribe()
        if self._spare and spec == spared:
            self.raw, self._spare = self._spare, None
        else:
            # DDS refuses a second type on one topic.
            self._keep_spare(needed=False)
            self.raw = subscribe(self._node, self._topic, spec)
            self._deaf_since_ns = time.time_ns() - GRAPH_PERIOD_NS if had_another else None
        self._repeats = set(self._sent_ns) - {0}
        self.spec, qos = spec, self.raw.qos_profile
        self._depth = 0 if qos.history == HistoryPolicy.KEEP_ALL else qos.depth

    def _unsubscribe(self) -> None:
        if self.raw:
            self.drain()
            self._node.destroy_subscription(self.raw)
        self.raw = self.spec = None

    def _keep_spare(self, *, needed: bool) -> None:
        """Keep a best-effort subscription too, until a publisher shows which it takes.

        A reliable one gets nothing from a best-effort publisher, whose first messages wait here.
        """
        if self._spare and not needed:
            self._node.destroy_subscription(self._spare)
            self._spare = None
        elif needed and not self._spare and self.spec and self.spec.reliable:
            is_free = "reliability" not in overrides_of(self._node, self._topic, "subscription")
            if is_free and self._durability is None:
                self._spare = subscribe(
                    self._node, self._topic, TopicSpec(self.spec.type_name, False)
                )

    def _count_missed(self, info: dict[str, Any]) -> None:
        """Count the gap in a publisher's sequence numbers, which Humble and Cyclone do not give."""
        number, sender = info.get("publication_sequence_number"), self._sender_of(info)
        if number and sender in self._sequences and number > self._sequences[sender] + 1:
            # The number may be that of a publisher which has come since the last look.
            self._look()
            sender = self._sender_of(info)
        self.counts_missed = bool(number and sender)
        if number and sender:
            self.missed += max(number - self._sequences.get(sender, number) - 1, 0)
            if sender not in self._sequences:
                self._firsts[sender] = number, info["source_timestamp"]
            elif self._firsts and (first := self._firsts.pop(sender, None)):
                self._count_missed_start(first, (number, info["source_timestamp"]))
            self._sequences[sender] = number
        else:
            self._sequences.clear()

    def _count_missed_start(self, first: tuple[int, int], second: tuple[int, int]) -> None:
        """Count what a publisher sent, at its pace, while we subscribed anew for it."""
        if self._deaf_since_ns is not None:
            interval_ns = max((second[1] - first[1]) // max(second[0] - first[0], 1), 1)
            self.missed += min(first[0] - 1, (first[1] - self._deaf_since_ns) // interval_ns + 1)
            self._deaf_since_ns = None

    def _sender_of(self, info: dict[str, Any]) -> bytes:
        """Return who sent a message, or nothing. Before Kilted, only a lone publisher is known."""
        if gid := info.get("publisher_gid"):
            return bytes(gid["data"])
        known = self._publishers or list(self._sequences)
        return known[0] if len(known) == 1 else b""


def _is_latched(offer: Any) -> bool:
    return bool(offer.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL)
