"""The pipeline that every sensor shares, and that nodes, `bag` and Python programs all drive."""

import dataclasses
import time
from collections import deque
from collections.abc import Callable, Collection, Mapping
from typing import Any

from sensor_noise_ros.errors import MalformedMessageError, MissingCompanionError, SettingsError
from sensor_noise_ros.messages import header
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.models.timeline import RESET_NS, Jump
from sensor_noise_ros.sensors.companions import Companions
from sensor_noise_ros.sensors.delivery import Delivery
from sensor_noise_ros.sensors.epochs import Epochs
from sensor_noise_ros.sensors.measurer import Measurer
from sensor_noise_ros.sensors.playbook import Playbook
from sensor_noise_ros.sensors.recipe import Recipe
from sensor_noise_ros.sensors.report import Report
from sensor_noise_ros.sensors.sensor import load_sensor
from sensor_noise_ros.sensors.ticket import Ticket
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.values import flattened

# A mount that is published now and then is waited for this many times as long as other companions.
_MOUNT_TIMEOUTS = 40


class Degrader:
    """Degrades one stream of rclpy or rosbags messages.

    Every method that takes or releases messages returns the deliveries that became ready. Each
    message ends up counted in `report`, and its ticket goes to `on_outcome`. Without that, the
    error of a message that cannot be degraded is raised, and deliveries that were ready then come
    with the next call.
    """

    def __init__(
        self, configuration: Configuration, on_outcome: Callable[[Ticket], object] | None = None
    ) -> None:
        self.report = Report()
        self._on_outcome = on_outcome
        self._sensor = load_sensor(configuration.kind)
        self._playbook = Playbook(configuration, self._sensor)
        self._companions = Companions()
        self._measurer = Measurer(self._sensor, self._companions)
        self._epochs = Epochs()
        self._expected = frozenset({"odometry", "depth"} & configuration.inputs.keys())
        self._waiting: deque[Ticket] = deque()
        self._ready: list[Delivery] = []
        self._changes: dict[str, Any] | None = None
        self._earlier_due_ns: int | None = None
        self._latest_measured: Ticket | None = None
        self._count = self._extra_wait_ns = 0

    @property
    def configuration(self) -> Configuration:
        """The settings in force, beneath any scenario."""
        return self._playbook.base.configuration

    @property
    def wants(self) -> set[str]:
        """The companions that the settings or an event can use, or that go out with the data."""
        heard = self._expected | {"tf"}
        roles = {role for each in self._playbook.variants for role in each.wants(heard)}
        roles = roles | {"tf_static"} if "tf" in roles else roles
        return roles | {"camera_info"} & self.configuration.inputs.keys()

    @property
    def deadline_ns(self) -> int | None:
        """The wall time at which the oldest waiting message stops waiting."""
        return self._waiting[0].deadline_ns + self._extra_wait_ns if self._waiting else None

    @property
    def waiting_since_ns(self) -> int | None:
        """The wall time at which the oldest waiting message came."""
        return self._waiting[0].wall_ns if self._waiting else None

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first message is not late."""
        self._sensor.warm_up()

    def update(self, params: Mapping[str, object]) -> None:
        """Change parameters for every later message, or raise and change none."""
        before = self.configuration
        self._playbook.update(params)
        after = self.configuration
        if after.settings.timing.latency < before.settings.timing.latency:
            self._epochs.now.link.shorten()
        if after.scenario is not before.scenario or after.settings.scenario_held:
            self._epochs.forget_zero()
        self._changes = (self._changes or {}) | {
            key: after.chosen.get(key) for key, _ in flattened(params)
        }

    def objection(self, changed: Configuration, absent: Collection[str] = ()) -> str:
        """Say why other settings would have withheld the latest message, if they would.

        Args:
            changed: The settings.
            absent: The companions that nobody sends. Others may come once they are wanted.
        """
        ticket, recipe = self._latest_measured, Recipe(changed, self._sensor, self._playbook.base)
        asked_anew = changed.chosen.items() - self.configuration.chosen.items()
        is_new = any(
            not (key in self.configuration.errors and key in self.configuration.chosen)
            for key, _ in asked_anew
        )
        untried = recipe.wants(self._expected) - self.wants - set(absent)
        if ticket is None or not (is_new and recipe.alters) or untried:
            return ""
        trial = Measurer(load_sensor(changed.kind), self._companions)
        try:
            trial.deliveries(dataclasses.replace(ticket, recipe=recipe))
        except (MalformedMessageError, MissingCompanionError) as error:
            return str(error)
        return ""

    def expect(self, role: str) -> None:
        """Announce a companion, so that even the first message waits for it.

        Announce `tf_static` if it may come a second late, as when it is sent again and again.
        """
        self._expected |= {role}
        self._companions.expects_mount |= role == "tf_static"

    def offered_zero(self, stamp_ns: int) -> int | None:
        """Return a zero for the scenario, if sensors should agree on one before this stamp."""
        return self._epochs.offered_zero(stamp_ns) if self._playbook.finds_own_zero else None

    def start_scenario(self, zero_ns: int) -> None:
        """Count the scenario's time from a stamp that other sensors share."""
        self._epochs.share_zero(zero_ns)

    def process(
        self, message: Message, arrival_ns: int | None = None, wall_ns: int | None = None
    ) -> list[Delivery]:
        """Take a clean message, which is left unchanged.

        Args:
            message: The message.
            arrival_ns: When it arrived, on the clock that counts latency. Default: by the stamps.
            wall_ns: The same on the clock that bounds waits for companions, if that is another.
        """
        self.report.received += 1
        ticket = self._admit(message, header.stamp_of(message), arrival_ns, wall_ns)
        try:
            _check_type(message, ticket.recipe.settings)
        except MalformedMessageError as error:
            ticket.error = error
        return self.expire(ticket.wall_ns)

    def pass_over(self, stamp_ns: int, memory: dict[str, Any]) -> None:
        """Go on as if a message had come, given its stamp and the sensor's memory after it."""
        self._admit(None, stamp_ns, 0, 0).memory = memory

    def observe(self, role: str, message: Message, arrival_ns: int | None = None) -> list[Delivery]:
        """Take an `odometry`, `tf`, `tf_static`, `camera_info` or `depth` message."""
        stamp_ns = header.stamp_of(message)
        if role == "odometry" and self._companions.trajectory.is_ahead_of(stamp_ns):
            self._release_before_reset(stamp_ns)
        self._companions.add(role, message)
        if role not in self._expected:
            self.expect("tf" if role == "tf_static" else role)
        if role == "camera_info":
            passes = self._playbook.base.passes_info
            self._measurer.unsent_info = None if passes else message
            if passes:
                arrival_ns = stamp_ns if arrival_ns is None else arrival_ns
                self._ready.append(Delivery(message, 0, role, arrival_ns))
        return self.expire(None)

    def expire(self, wall_ns: int | None) -> list[Delivery]:
        """Release the messages whose companions have come, or whose wait is over by a time."""
        while self._waiting:
            awaited = self._awaited(self._waiting[0])
            is_due = "tf" in awaited and self._companions.mount_is_due
            self._extra_wait_ns = _MOUNT_TIMEOUTS * self._playbook.base.timeout_ns * is_due
            if awaited and (wall_ns is None or wall_ns < (self.deadline_ns or 0)):
                break
            self._release_first(awaited)
        return self._collect()

    def flush(self) -> list[Delivery]:
        """Release every waiting message, with the companions that it has."""
        while self._waiting:
            self._release_first({})
        return self._collect()

    def truth_of(self, ticket: Ticket) -> dict[str, Any]:
        """Return what the sensor knows of the message whose outcome is being handed over."""
        is_measured = (
            ticket.fate == "degraded" and ticket.recipe.alters and not ticket.recipe.freezes
        )
        truth = self._sensor.truth(ticket.moment) if is_measured and ticket.moment else {}
        memory = self._sensor.memory()
        return truth | {"memory": memory} if memory else truth

    def recall(self, memory: dict[str, Any]) -> None:
        """Give the sensor the memory that it had in another run."""
        self._measurer.recall(memory)

    def _admit(
        self, message: Message, stamp_ns: int, arrival_ns: int | None, wall_ns: int | None
    ) -> Ticket:
        """Decide a message's time, settings and timing, and queue it."""
        base = self._playbook.base
        tick, jump = self._epochs.advance(
            stamp_ns,
            time.monotonic_ns() if arrival_ns is None else arrival_ns,
            base.time_zero_ns,
            needs_zero=self._playbook.finds_own_zero,
        )
        epoch = self._epochs.now
        # A message that is passed over is from a time in which no mount could be heard.
        if message is not None:
            self._companions.note_time(stamp_ns)
        arrival_ns = epoch.timeline.newest_ns if arrival_ns is None else arrival_ns
        wall_ns = arrival_ns if wall_ns is None else wall_ns
        if jump:
            self._follow(jump, stamp_ns, wall_ns)
        ticket = Ticket(
            message,
            base,
            tick,
            self._count,
            epoch.number,
            jump,
            arrival_ns,
            wall_ns,
            wall_ns + base.timeout_ns,
            self._changes,
            epoch.scenario_zero_ns,
        )
        self._changes, self._count = None, self._count + 1
        try:
            ticket.recipe = self._playbook.recipe_at(tick, epoch.scenario_zero_ns)
        except SettingsError as error:
            ticket.error = error
        epoch.link.decide(ticket)
        self._waiting.append(ticket)
        return ticket

    def _follow(self, jump: Jump, stamp_ns: int, wall_ns: int) -> None:
        if jump is Jump.RESET:
            self._release_before_reset(stamp_ns)
            self._companions.restart(stamp_ns)
        elif jump is Jump.RETURN:
            # No companion will come for a stray.
            for ticket in reversed(self._waiting):
                ticket.deadline_ns = min(ticket.deadline_ns, wall_ns)
                if ticket.jump:
                    break

    def _release_before_reset(self, stamp_ns: int) -> None:
        while self._waiting and self._waiting[0].tick.stamp_ns - stamp_ns > RESET_NS:
            self._release_first({})

    def _awaited(self, ticket: Ticket) -> dict[str, int | None]:
        roles = ticket.recipe.wants(self._expected)
        is_unmeasured = ticket.loss and not self._measurer.remembers(ticket)
        if not roles or ticket.error or is_unmeasured or ticket.memory is not None:
            return {}
        return self._companions.awaited(roles, ticket.tick, header.frame_of(ticket.message))

    def _release_first(self, still_awaited: dict[str, int | None]) -> None:
        ticket = self._waiting.popleft()
        if ticket.jump:
            self._measurer.follow(ticket.jump)
        if ticket.memory is not None:
            self._measurer.recall(ticket.memory)
            return
        if ticket.earlier_due_ns is not None:
            self._earlier_due_ns = ticket.earlier_due_ns
        if ticket.error:
            ticket.fate = "malformed"
        elif ticket.loss:
            ticket.fate = "dropped"
            self._measurer.skip(ticket)
        else:
            self._companions.settle(ticket.tick.stamp_ns, still_awaited)
            self._measure(ticket)
        self.report.count(ticket)
        if self._on_outcome:
            self._on_outcome(ticket)
        elif ticket.error:
            raise ticket.error

    def _measure(self, ticket: Ticket) -> None:
        self._latest_measured = None
        try:
            deliveries = self._measurer.deliveries(ticket)
        except MalformedMessageError as error:
            ticket.fate, ticket.error = "malformed", error
        except MissingCompanionError as error:
            ticket.fate, ticket.error = "unaccompanied", error
        else:
            self._latest_measured = ticket
            ticket.fate = "degraded" if deliveries else self._sensor.absence
            if deliveries and self._earlier_due_ns is not None:
                deliveries[0] = deliveries[0]._replace(earlier_due_ns=self._earlier_due_ns)
                self._earlier_due_ns = None
            self._ready += deliveries

    def _collect(self) -> list[Delivery]:
        ready, self._ready = self._ready, []
        return ready


def _check_type(message: Message, settings: Any) -> None:
    if settings.message_types and type_of(message) not in settings.message_types:
        takes = f"the {settings.sensor} sensor takes {' or '.join(settings.message_types)}"
        raise MalformedMessageError(f"This is a {type_of(message)}, but {takes}.")


def degrader(
    sensor: str, params: Mapping[str, object] | None = None, name: str | None = None
) -> Degrader:
    """Make the pipeline of one sensor.

    Args:
        sensor: The kind, such as `camera`, `lidar` or `imu`.
        params: Parameters as in a rig, by dotted name or nested.
        name: The sensor's name, which keys its randomness: that of its block in a rig gives the
            same draws as its node. Default: the kind.
    """
    return Degrader(Configuration(sensor, name or sensor, params or {}))
