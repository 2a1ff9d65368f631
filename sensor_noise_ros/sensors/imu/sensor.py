"""The inertial measurement unit."""

from typing import Any

import numpy as np

from sensor_noise_ros.messages.access import Message, replaced
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.pipeline.sensor import Sensor
from .effects import EFFECTS, STUCK_AXES, ZERO, History, Reading
from .models import Unit
from .settings import ImuSettings

# The first message comes before any interval can be measured.
_FIRST_INTERVAL = 0.01


class Imu(Sensor[ImuSettings]):
    """Degrades sensor_msgs/Imu."""

    effects = EFFECTS
    has_memory = True

    def __init__(self) -> None:
        self._unit: Unit | None = None
        self.restart()

    def warm_up(self) -> None:
        """Load NumPy's generators, which it imports on first use."""
        np.random.default_rng(0)

    def restart(self) -> None:
        """Forget the previous angular velocity, and what stuck axes hold."""
        self._history = History()

    def memory(self) -> dict[str, Any]:
        """Return the same."""
        history = self._history
        held = {name: list(axes.items()) for name, axes in history.held.items() if axes}
        return held | ({"spin": [*history.spin, history.spin_rate]} if history.spin else {})

    def recall(self, memory: dict[str, Any]) -> None:
        """Take it back."""
        history = self._history
        history.held = {name: dict(memory.get(name, ())) for name in history.held}
        if "spin" in memory:
            time_ns, spin, history.spin_rate = memory["spin"]
            history.spin = time_ns, spin

    def skip(self, message: Message, context: Context[ImuSettings]) -> None:
        """Measure a lost message all the same, as the lever arm and stuck axes remember it."""
        self.degrade(message, context)

    def degrade(self, message: Message, context: Context[ImuSettings]) -> Message:
        """Misplace the unit, then add its own errors to each quantity that it reports."""
        reading = Reading(message, context, self._unit_for(context), self._history)
        context.run(reading)
        return replaced(message, **reading.fields)

    def truth(self, context: Context[ImuSettings]) -> dict[str, Any]:
        """Tell the true biases, for scoring a filter's estimates."""
        unit, elapsed_ns = self._unit_for(context), context.tick.elapsed_ns
        paths = unit.paths_at(elapsed_ns)
        return {
            "gyroscope_bias": unit.gyroscope.bias(ZERO, paths, elapsed_ns),
            "accelerometer_bias": unit.accelerometer.bias(ZERO, paths, elapsed_ns),
        }

    def _unit_for(self, context: Context[ImuSettings]) -> Unit:
        settings, tick, unit = context.settings, context.tick, self._unit
        interval = (
            1 / settings.rate if settings.rate else tick.interval_ns * 1e-9 or _FIRST_INTERVAL
        )
        if unit is None or unit.settings is not settings:
            unit = self._unit = Unit(settings, context.unit_rng)
            for name, held in self._history.held.items():
                still_stuck = STUCK_AXES[getattr(settings, name).stuck]
                self._history.held[name] = {
                    axis: held[axis] for axis in still_stuck if axis in held
                }
        if interval != unit.interval:
            unit.sample_every(interval)
        return unit
