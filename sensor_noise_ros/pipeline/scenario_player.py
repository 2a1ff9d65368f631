"""Which settings are in force for a message: the user's, under the scenario's active events."""

from collections.abc import Mapping

from sensor_noise_ros.maths.timeline import Tick
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.pipeline.resolved import ResolvedSettings
from sensor_noise_ros.pipeline.schedule import Schedule


class ScenarioPlayer:
    """Holds a sensor's configuration, and plays its scenario.

    Attributes:
        base: The settings without any event.
        variants: That, and one with each event at its full strength.
    """

    _latest: ResolvedSettings

    def __init__(self, configuration: Configuration) -> None:
        configuration.refuse_unusable()
        self._adopt(configuration)

    @property
    def finds_own_zero(self) -> bool:
        """Whether a scenario runs, with no `time_zero` to say from when."""
        return self._schedule is not None and self.base.time_zero_ns is None

    def update(self, params: Mapping[str, object]) -> None:
        """Apply live changes."""
        self._adopt(self.base.configuration.updated(params))

    def settings_at(self, tick: Tick, zero_ns: int | None) -> ResolvedSettings:
        """Return the settings for a message, given the scenario's zero if it finds its own."""
        if self._schedule is None:
            return self.base
        elapsed_ns = tick.time_ns - (zero_ns or 0) if self.finds_own_zero else tick.elapsed_ns
        events, values = self._schedule.at(elapsed_ns)
        if not events:
            return self.base
        if (events, values) != (self._latest.events, self._latest.event_values):
            self._latest = ResolvedSettings(
                self.base.configuration.overlaid(values), events, values
            )
        return self._latest

    def _adopt(self, configuration: Configuration) -> None:
        base, *others = map(ResolvedSettings, (configuration, *configuration.under_events()))
        is_running = configuration.scenario and not configuration.settings.scenario_held
        self._schedule: Schedule | None = Schedule(configuration) if is_running else None
        self.base: ResolvedSettings = base
        self._latest = base
        self.variants = [base, *others]
