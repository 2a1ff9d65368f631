"""Wheel odometry."""

from typing import Any

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.geometry import odometry_sample
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.pipeline.sensor import Sensor
from .effects import EFFECTS, Step, is_true
from .models import Reckoning
from .settings import OdometrySettings


class Odometry(Sensor[OdometrySettings]):
    """Degrades nav_msgs/Odometry."""

    effects = EFFECTS
    has_memory = True

    def __init__(self) -> None:
        self._reckoning: Reckoning | None = None

    def restart(self) -> None:
        """Start again from the next true pose."""
        self._reckoning = None

    def memory(self) -> dict[str, Any]:
        """Return how far the pose has strayed."""
        return self._reckoning.memory() if self._reckoning else {}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take it back."""
        self._reckoning = Reckoning.recalled(memory)

    def skip(self, message: Message, context: Context[OdometrySettings]) -> None:
        """Reckon through a lost message: the wheels turned all the same."""
        self.degrade(message, context)

    def degrade(self, message: Message, context: Context[OdometrySettings]) -> Message:
        """Add errors to the twist, and report the pose that they lead to."""
        try:
            sample = odometry_sample(message)
        except MalformedMessageError:
            if is_true(context, self._reckoning):
                return message
            raise
        is_first = self._reckoning is None
        self._reckoning = self._reckoning or Reckoning(context.tick.time_ns, sample)
        step = Step(message, context, sample, self._reckoning, is_first)
        context.run(step)
        return step.message
