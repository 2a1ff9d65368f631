"""Turns a message whose timing is decided into its deliveries."""

from contextlib import suppress
from typing import Any

from sensor_noise_ros.errors import MalformedMessageError, MissingCompanionError
from sensor_noise_ros.messages import header
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.models.timeline import Jump
from sensor_noise_ros.sensors.child_frames import ChildFrames
from sensor_noise_ros.sensors.companions import Companions
from sensor_noise_ros.sensors.delivery import Delivery
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.sensors.ticket import Ticket

# A measurement, with its input's stamp and its camera info, kept for a freeze.
_Measurement = tuple[Message, int, Message | None]


class Measurer:
    """Runs the sensor, then gives its result its stamp, frame and camera info.

    Attributes:
        unsent_info: The latest CameraInfo, until it has gone out.
    """

    def __init__(self, sensor: Sensor[Any], companions: Companions) -> None:
        self.unsent_info: Message | None = None
        self._sensor, self._companions = sensor, companions
        self._child_frames = ChildFrames()
        self._was_altering = False
        self._joined = self._joined_into_latest = 0
        self._latest: _Measurement | None = None
        self._before_jump: tuple[dict[str, Any], _Measurement | None] = ({}, None)

    def follow(self, jump: Jump) -> None:
        """Forget earlier messages after a reset, or what a stray stamp has left."""
        if jump is Jump.RETURN:
            memory, self._latest = self._before_jump
            self.recall(memory)
            return
        self._before_jump = self._sensor.memory(), self._latest
        if jump in (Jump.RESET, Jump.START):
            self._sensor.restart()
            self._latest, self._joined = None, 0

    def recall(self, memory: dict[str, Any]) -> None:
        """Replace the sensor's memory."""
        self._sensor.restart()
        if memory:
            self._sensor.recall(memory)

    def skip(self, ticket: Ticket) -> None:
        """Let a sensor with memory see a message that is not measured."""
        if self.remembers(ticket):
            with suppress(MalformedMessageError, MissingCompanionError):
                self._sensor.skip(ticket.message, self._moment(ticket))

    def remembers(self, ticket: Ticket) -> bool:
        """Tell whether even a lost message matters to the sensor."""
        return self._sensor.has_memory and ticket.recipe.alters

    def deliveries(self, ticket: Ticket) -> list[Delivery]:
        """Return all that goes out for a message: nothing if the sensor absorbs it."""
        recipe, stamp_ns = ticket.recipe, ticket.tick.stamp_ns
        moment = ticket.moment = self._moment(ticket)
        if recipe.freezes and self._latest:
            self.skip(ticket)
            if self._joined < self._joined_into_latest:
                # A sensor that joins several messages into one keeps its rate when it freezes.
                self._joined += 1
                return []
            message, frozen_ns, info = self._latest
        else:
            message, frozen_ns, info = self._measure(ticket, moment), stamp_ns, moment.camera_info
            if message is None:
                self._joined += self._sensor.absence == "joined"
                return []
            self._latest, self._joined_into_latest = (message, stamp_ns, info), self._joined
        self._joined = 0

        if ticket.stamp_error_ns or stamp_ns != frozen_ns:
            # The sensor may have moved the stamp too, such as to the start of a sweep.
            shift_ns = header.stamp_of(message) - frozen_ns + ticket.stamp_error_ns
            message = self._sensor.restamp(message, header.shifted_stamp(stamp_ns, shift_ns))
        deliveries = [
            Delivery(message, ticket.delay_ns, "data", ticket.arrival_ns, None, ticket.number)
        ]
        # When nothing changes, camera info passes on as it comes, unless it came before that.
        if info is not None and (not recipe.passes_info or info is self.unsent_info):
            self.unsent_info = None if info is self.unsent_info else self.unsent_info
            info = header.with_stamp(info, header.stamp_of(message))
            deliveries.append(deliveries[0]._replace(message=info, role="camera_info"))
        deliveries *= ticket.copies
        if recipe.misplacement.in_tf:
            return self._child_frames.moved(deliveries, ticket.message, moment)
        return deliveries

    def _measure(self, ticket: Ticket, moment: Moment[Any]) -> Message | None:
        recipe = ticket.recipe
        if self._was_altering and not recipe.alters:
            # The sensor will not see the next messages, so what it remembers would go stale.
            self._sensor.restart()
        self._was_altering = recipe.alters
        output_type = recipe.settings.output_type
        if recipe.alters or (output_type and type_of(ticket.message) != output_type):
            return self._sensor.degrade(ticket.message, moment)
        return ticket.message

    def _moment(self, ticket: Ticket) -> Moment[Any]:
        recipe, tick = ticket.recipe, ticket.tick
        moment: Moment[Any] = Moment(
            recipe.configuration,
            self._companions,
            recipe.settings,
            tick,
            header.frame_of(ticket.message),
            recipe.traits,
            recipe.traits.draws.at(tick.stamp_ns, tick.repeat),
            camera_info=self._companions.camera_info(tick.stamp_ns),
        )
        if recipe.misplacement.is_on:
            own = self._sensor.at_sensor(ticket.message, moment)
            moment.misplacement = recipe.misplacement.error(own)
            moment.mounting_error = None if recipe.misplacement.in_tf else moment.misplacement
        return moment
