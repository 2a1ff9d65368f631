"""The node that drives one sensor's pipeline from live topics."""

import time
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType, JumpThreshold
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import Parameter

from sensor_noise_ros.errors import MalformedMessageError, SensorNoiseError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.nodes import allocator, parameters
from sensor_noise_ros.nodes.backlog import Backlog
from sensor_noise_ros.nodes.capacity import size_of
from sensor_noise_ros.nodes.delayed_publisher import DelayedPublisher
from sensor_noise_ros.nodes.diagnostics import Diagnostics
from sensor_noise_ros.nodes.endpoints import TopicSpec
from sensor_noise_ros.nodes.peers import Rivals
from sensor_noise_ros.nodes.publishers import Publishers
from sensor_noise_ros.nodes.scenario_start import ScenarioStart
from sensor_noise_ros.nodes.subscription import AdaptiveSubscription
from sensor_noise_ros.nodes.truth_publisher import TruthPublisher
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.kinds import effects_of
from sensor_noise_ros.params.values import refuse_feedback
from sensor_noise_ros.pipeline.auxiliary import TF_TOPICS, auxiliary_types
from sensor_noise_ros.pipeline.degrader import Degrader
from sensor_noise_ros.pipeline.delivery import Delivery
from sensor_noise_ros.pipeline.pending import PendingMessage

_GRAPH_PERIOD = 0.1
_DIAGNOSTICS_PERIOD = 1.0
# A node that is behind works this long between two waits, which cost as much as a small message.
_BATCH_NS = 2_000_000
# Static transforms are latched, or sent again and again. One subscription cannot take both.
_REPEATED_TF = "repeated tf_static"
_TF_TOPICS = TF_TOPICS | {_REPEATED_TF: TF_TOPICS["tf_static"]}


class SensorNode(Node):
    """Subscribes to a clean topic, and publishes it degraded."""

    def __init__(self, kind: str) -> None:
        super().__init__(
            f"{kind or 'sensor'}_node", automatically_declare_parameters_from_overrides=True
        )
        configuration = parameters.read_configuration(self, kind)
        refuse_feedback(self._remapped(configuration.inputs), self._remapped(configuration.outputs))
        parameters.declare(self, configuration)

        self._inputs: dict[str, AdaptiveSubscription] = {}
        self._degrader = Degrader(configuration, self._note_outcome)
        self._outputs = Publishers(self, configuration)
        self._prepare_for(configuration)
        if any(effect.warm_up for effect in effects_of(configuration.kind)):
            self.get_logger().info("Loading kernels. The first start compiles them, which is slow.")
        self._degrader.warm_up()
        self._has_reserve = "sensor_msgs/msg/Image" in configuration.settings.message_types
        if self._has_reserve:
            allocator.reserve()
        self._health: Diagnostics = Diagnostics(self, self._degrader, self._inputs)
        self._truth = TruthPublisher(self, self._degrader)
        self._start = ScenarioStart(self, self._degrader)
        self._backlog: Backlog = Backlog(self._truth.tell_lost)
        self._delayed = DelayedPublisher(self._outputs.publish, self._truth.settle)

        # These run on wall time, so that the node stays alive and reports while `/clock` is still.
        wall = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_GRAPH_PERIOD, self._look_around, clock=wall)
        self.create_timer(_DIAGNOSTICS_PERIOD, self._report, clock=wall)
        every_step = JumpThreshold(
            min_forward=Duration(nanoseconds=1), min_backward=Duration(nanoseconds=-1)
        )
        self._ticks = self.get_clock().create_jump_callback(every_step, post_callback=self._tick)

        self._follow_graph()
        source, target = self._inputs["data"].name, self._remapped(configuration.outputs)["data"]
        self._rivals = Rivals(self, source, target)
        self.get_logger().info(f"{source} -> {target}, preset {configuration.settings.preset}")

    @property
    def awaited(self) -> list[Any]:
        """The handles of the subscriptions that `work` would take from."""
        return [
            subscription.inlet.handle
            for role, subscription in self._inputs.items()
            if subscription.inlet and (role != "data" or self._has_room())
        ]

    @property
    def wake_ns(self) -> int | None:
        """The wall time at which `work` has something to do, even if no message comes."""
        if self._backlog.can_start:
            return self._start.deadline_ns or 0
        return self._degrader.deadline_ns

    def work(self, ready: Collection[int]) -> None:
        """Take from the subscriptions with these pointers, and degrade the next messages."""
        data = self._inputs["data"]
        for subscription in self._inputs.values():
            if (
                subscription is not data
                and subscription.inlet
                and subscription.inlet.handle.pointer in ready
            ):
                subscription.drain()
        has_data = data.inlet and data.inlet.handle.pointer in ready
        if has_data and not self._backlog:
            data.take()
        now_ns, deadline_ns = time.monotonic_ns(), self._degrader.deadline_ns
        if deadline_ns is not None and deadline_ns <= now_ns:
            self._send(self._degrader.expire(now_ns), now_ns)
        end_ns = now_ns + _BATCH_NS
        while self._backlog.can_start and now_ns < end_ns and self._process_next(now_ns, data.take):
            now_ns = time.monotonic_ns()
        # Looking for more in vain costs as much as taking a small message.
        if has_data and (data.is_behind or self._backlog):
            data.drain(self._has_room)
        self._truth.catch_up()

    def set_parameters_atomically(self, parameter_list: Sequence[Parameter]) -> SetParametersResult:
        """Apply a live change to the pipeline and to every parameter it moves, or refuse it.

        The parameter services call this. Humble's callbacks would come too late to turn 3 into
        3.0, and could not bring along the parameters that follow a preset.
        """
        before = self._degrader.configuration
        try:
            changes = parameters.changes_in(parameter_list, before)
            after = before.changed_live(changes)
            absent = [role for role, each in self._inputs.items() if not each.has_publisher]
            if objection := self._degrader.objection(after, absent):
                raise SensorNoiseError(objection)
            self._prepare_for(after)
        except SensorNoiseError as error:
            return SetParametersResult(successful=False, reason=str(error))
        result = super().set_parameters_atomically(list(parameters.differences(before, after)))
        if result.successful:
            self._degrader.update(changes)
            self._start.note_change(before)
            self._follow_graph()
        return result

    def set_parameters(self, parameter_list: Sequence[Parameter]) -> list[SetParametersResult]:
        """Apply live changes one by one."""
        return [self.set_parameters_atomically([parameter]) for parameter in parameter_list]

    def close(self) -> None:
        """Stop delivering, say what has become of the messages, and free the node."""
        self._delayed.close()
        self._outputs.finish()
        self._degrader.flush()
        for message in self._backlog.rest():
            self._truth.tell_lost(message, "unsent")
        self._truth.close()
        unread = self._inputs["data"].missed + self._backlog.shed
        overload = [f"{unread} more lost to overload before they were read"] if unread else []
        self.get_logger().info("; ".join([*self._degrader.report.summary(), *overload]))
        self.destroy_node()

    def _remapped(self, topics: dict[str, str]) -> dict[str, str]:
        return {role: self.resolve_topic_name(topic) for role, topic in topics.items()}

    def _prepare_for(self, configuration: Configuration) -> None:
        variants = (configuration, *configuration.under_events())
        if any(each.values.get("extrinsics.mode") == "tf" for each in variants):
            self._outputs.open_tf()

    def _look_around(self) -> None:
        if self._delayed.failure:
            raise self._delayed.failure
        self._rivals.check()
        self._follow_graph()
        self._start.catch_up()

    def _follow_graph(self) -> None:
        configuration = self._degrader.configuration
        # Companions come first, so that they are there for the first message.
        roles = self._degrader.wants
        for role in [*sorted(roles), *[_REPEATED_TF] * ("tf_static" in roles), "data"]:
            if role not in self._inputs:
                self._inputs[role] = self._subscribe(role, configuration)
        for role, subscription in self._inputs.items():
            subscription.follow()
            spec = subscription.spec
            if spec and role == "data" and configuration.settings.output_type:
                spec = spec._replace(type_name=configuration.settings.output_type)
            if spec and role in configuration.outputs and not self._outputs.carries(role, spec):
                self._finish_held()
                self._outputs.open(role, spec)
            if role != "data" and subscription.has_publisher:
                self._degrader.expect(role.removeprefix("repeated "))
        for shared in self._outputs.shared.values():
            shared.follow()

    def _subscribe(self, role: str, configuration: Configuration) -> AdaptiveSubscription:
        topic = (configuration.inputs | _TF_TOPICS)[role]
        if role == "data":
            types = configuration.settings.message_types
            guess = TopicSpec(_likeliest(types, topic)) if types else None
            return AdaptiveSubscription(self, topic, types, guess, self._backlog.add)
        is_latched, role = role == "tf_static", "tf_static" if role == _REPEATED_TF else role
        guess, observe = (
            TopicSpec(auxiliary_types(configuration.kind)[role], latched=is_latched),
            partial(self._observe, role),
        )
        return AdaptiveSubscription(
            self, topic, [guess.type_name], guess, observe, keeps_durability=role == "tf_static"
        )

    def _observe(self, role: str, message: Message, arrival_ns: int) -> None:
        started_ns = time.monotonic_ns()
        try:
            deliveries = self._degrader.observe(role, message, self._delayed.time_at(arrival_ns))
        except MalformedMessageError as error:
            self._health.note_error(error)
        else:
            self._send(deliveries, started_ns)

    def _note_outcome(self, pending: PendingMessage) -> None:
        if pending.error:
            self._health.note_error(pending.error)
        self._backlog.finish(pending.message)
        self._truth.tell(pending)

    def _has_room(self) -> bool:
        """Tell whether to take more input. What DDS would shed uncounted is never left to it."""
        return not (self._backlog.is_ahead and self._inputs["data"].counts_missed)

    def _process_next(self, now_ns: int, take_more: Callable[[], bool]) -> bool:
        """Degrade the next message, unless it has to wait for the scenario's zero."""
        max_age_ns = round(self._degrader.configuration.settings.queue.max_age * 1e9)
        if not self._start.lets_pass(self._backlog.first(now_ns - max_age_ns, take_more)):
            return False
        message, arrival_ns = self._backlog.start()
        if self._has_reserve:
            self._has_reserve = False
            allocator.fit_reserve(size_of(message))
        started_ns = time.monotonic_ns()
        deliveries = self._degrader.process(message, self._delayed.time_at(arrival_ns), now_ns)
        self._send(deliveries, started_ns)
        return True

    def _send(self, deliveries: list[Delivery], started_ns: int) -> None:
        if deliveries:
            busy_ns = time.monotonic_ns() - started_ns
            for shared in self._outputs.shared.values():
                deliveries = shared.paced(deliveries)
            self._delayed.send(deliveries)
            if count := sum(delivery.role == "data" for delivery in deliveries):
                self._health.note_work(busy_ns // count)

    def _finish_held(self) -> None:
        """Deliver all that was taken so far, before a publisher is replaced."""
        while self._backlog and self._process_next(time.monotonic_ns(), lambda: False):
            pass
        self._delayed.send(self._degrader.flush())
        self._delayed.flush()

    def _tick(self, _jump: object) -> None:
        clock = self.get_clock()
        self._delayed.tick(clock.now().nanoseconds if clock.ros_time_is_active else None)

    def _overload(self) -> int:
        shed = self._backlog.shed + self._delayed.shed
        return self._inputs["data"].missed + shed + self._outputs.refused

    def _report(self) -> None:
        if self._start.complaint:
            self._health.note_error(self._start.complaint)
        counts = (self._outputs.published, self._delayed.held, self._overload())
        self._health.publish(*counts, self._truth.log)


def _likeliest(types: Sequence[str], topic: str) -> str:
    """Guess a topic's type from its name, until its publisher tells."""
    last = topic.rpartition("/")[2].lower()
    hinted = [
        name
        for name in types
        for hint in ("scan", "compressed")
        if hint in last and hint in name.lower()
    ]
    return (hinted or types)[0]
