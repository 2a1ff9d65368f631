"""Which settings are in force for a message: the user's, under the scenario's active events."""

from collections.abc import Mapping
from typing import Any

from sensor_noise_ros.models.timeline import Tick
from sensor_noise_ros.sensors.recipe import Recipe
from sensor_noise_ros.sensors.schedule import Schedule
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.configuration import Configuration


class Playbook:
    """Holds a sensor's configuration, and plays its scenario.

    Attributes:
        base: The recipe without any event.
        variants: That, and one with each event at its full strength.
    """

    def __init__(self, configuration: Configuration, sensor: Sensor[Any]) -> None:
        configuration.refuse_unusable()
        self._sensor = sensor
        self.base = self._latest = Recipe(configuration, sensor)
        self._adopt(self.base)

    @property
    def finds_own_zero(self) -> bool:
        """Whether a scenario runs, with no `time_zero` to say from when."""
        return self._schedule is not None and self.base.time_zero_ns is None

    def update(self, params: Mapping[str, object]) -> None:
        """Apply live changes."""
        after = self.base.configuration.updated(params)
        self._adopt(Recipe(after, self._sensor, self.base))

    def recipe_at(self, tick: Tick, zero_ns: int | None) -> Recipe:
        """Return the recipe for a message, given the scenario's zero if it finds its own."""
        if self._schedule is None:
            return self.base
        elapsed_ns = tick.time_ns - (zero_ns or 0) if self.finds_own_zero else tick.elapsed_ns
        events, values = self._schedule.at(elapsed_ns)
        if not events:
            return self.base
        if (events, values) != (self._latest.events, self._latest.event_values):
            self._latest = Recipe(self.base.configuration.overlaid(values), self._sensor, self.base)
            self._latest.events, self._latest.event_values = events, values
        return self._latest

    def _adopt(self, base: Recipe) -> None:
        configuration = base.configuration
        others = [Recipe(each, self._sensor, base) for each in configuration.under_events()]
        is_running = configuration.scenario and not configuration.settings.scenario_held
        self._schedule = Schedule(configuration) if is_running else None
        self.base = self._latest = base
        self.variants = [base, *others]
