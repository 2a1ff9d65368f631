"""The pipeline that every sensor shares, and that nodes, `bag` and Python programs all drive."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from sensor_noise_ros.errors import MalformedMessageError, MissingCompanionError, SettingsError
from sensor_noise_ros.messages import header
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.models.timeline import RESET_NS, Tick, Timeline
from sensor_noise_ros.sensors.companions import Companions
from sensor_noise_ros.sensors.delivery import Delivery
from sensor_noise_ros.sensors.link import Link
from sensor_noise_ros.sensors.measurer import Measurer
from sensor_noise_ros.sensors.playbook import Playbook
from sensor_noise_ros.sensors.report import Report
from sensor_noise_ros.sensors.sensor import load_sensor
from sensor_noise_ros.sensors.ticket import Ticket
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.values import flattened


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
        self._timeline, self._link = Timeline(), Link()
        self._expected = frozenset({"odometry", "depth"} & configuration.inputs.keys())
        self._waiting: deque[Ticket] = deque()
        self._ready: list[Delivery] = []
        self._changes: dict[str, Any] | None = None
        self._earlier_due_ns: int | None = None
        self._epoch = 0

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
        return self._waiting[0].deadline_ns if self._waiting else None

    @property
    def waiting_since_ns(self) -> int | None:
        """The arrival time of the oldest waiting message."""
        return self._waiting[0].arrival_ns if self._waiting else None

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first message is not late."""
        self._sensor.warm_up()

    def update(self, params: Mapping[str, object]) -> None:
        """Change parameters for every later message, or raise and change none."""
        latency = self.configuration.settings.timing.latency
        self._playbook.update(params)
        if self.configuration.settings.timing.latency < latency:
            self._link.shorten()
        chosen = self.configuration.chosen
        self._changes = (self._changes or {}) | {
            key: chosen.get(key) for key, _ in flattened(params)
        }

    def expect(self, role: str) -> None:
        """Announce a companion, so that even the first message waits for it."""
        self._expected |= {role}

    def needs_scenario_zero(self, stamp_ns: int) -> bool:
        """Tell whether a message with this stamp would start the scenario, or start it again."""
        if not self._playbook.finds_own_zero:
            return False
        zero_ns = self._playbook.zero_ns
        return zero_ns is None or (stamp_ns < zero_ns and self._timeline.ends_at(stamp_ns))

    def start_scenario(self, zero_ns: int) -> None:
        """Count the scenario's time from a stamp that other sensors share."""
        self._playbook.zero_ns = zero_ns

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
        tick = self._place(header.stamp_of(message), arrival_ns)
        arrival_ns = self._timeline.newest_ns if arrival_ns is None else arrival_ns
        wall_ns = arrival_ns if wall_ns is None else wall_ns
        base, zero_ns = self._playbook.base, self._playbook.zero_ns
        deadline_ns = wall_ns + base.timeout_ns
        ticket = Ticket(
            message, base, tick, self._epoch, arrival_ns, deadline_ns, self._changes, zero_ns
        )
        self._changes = None
        try:
            _check_type(message, base.settings)
            ticket.recipe = self._playbook.recipe_at(tick)
        except (MalformedMessageError, SettingsError) as error:
            ticket.error = error
        self._link.decide(ticket)
        self._waiting.append(ticket)
        return self.expire(wall_ns)

    def observe(self, role: str, message: Message, arrival_ns: int | None = None) -> list[Delivery]:
        """Take an `odometry`, `tf`, `tf_static`, `camera_info` or `depth` message."""
        stamp_ns = header.stamp_of(message)
        if role == "odometry" and self._companions.trajectory.is_ahead_of(stamp_ns):
            self._release_before_reset(stamp_ns)
        self._companions.add(role, message)
        if role not in self._expected:
            self.expect(role)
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
            if awaited and (wall_ns is None or wall_ns < self._waiting[0].deadline_ns):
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
        return self._sensor.truth(ticket.moment) if is_measured and ticket.moment else {}

    def _place(self, stamp_ns: int, arrival_ns: int | None) -> Tick:
        playbook = self._playbook
        starts_scenario = self.needs_scenario_zero(stamp_ns)
        if self._timeline.ends_at(stamp_ns):
            self._release_before_reset(stamp_ns)
            self._epoch += 1
            self._timeline, self._link = Timeline(), Link(after_reset=True)
            self._companions.restart(stamp_ns)
            self._measurer.restart()
        now_ns = time.monotonic_ns() if arrival_ns is None else arrival_ns
        first_ns = None if starts_scenario else playbook.zero_ns
        tick = self._timeline.advance(stamp_ns, now_ns, playbook.base.time_zero_ns, first_ns)
        if starts_scenario:
            playbook.zero_ns = tick.time_ns
        return tick

    def _release_before_reset(self, stamp_ns: int) -> None:
        while self._waiting and self._waiting[0].tick.stamp_ns - stamp_ns > RESET_NS:
            self._release_first({})

    def _awaited(self, ticket: Ticket) -> dict[str, int | None]:
        roles = ticket.recipe.wants(self._expected)
        if not roles or ticket.error or (ticket.loss and not self._measurer.remembers(ticket)):
            return {}
        return self._companions.awaited(roles, ticket.tick, header.frame_of(ticket.message))

    def _release_first(self, still_awaited: dict[str, int | None]) -> None:
        ticket = self._waiting.popleft()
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
        try:
            deliveries = self._measurer.deliveries(ticket)
        except MalformedMessageError as error:
            ticket.fate, ticket.error = "malformed", error
        except MissingCompanionError as error:
            ticket.fate, ticket.error = "unaccompanied", error
        else:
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
