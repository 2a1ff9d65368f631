"""One sensor's effective settings, and how they may change."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from sensor_noise_ros.errors import SettingsError, UnusableSettingError
from sensor_noise_ros.settings.catalogue import KINDS
from sensor_noise_ros.settings.declaration import Scale, build
from sensor_noise_ros.settings.located import blamed_on
from sensor_noise_ros.settings.scenario import Event, Scenario, Setting, load_scenario
from sensor_noise_ros.settings.values import Values, flattened


class Configuration(Values):
    """A validated, unchanging set of parameters.

    Attributes:
        scaled: The values after `severity`.
        settings: The scaled values as the sensor's settings class.
        errors: The names of the errors that are not zero.
        scenario: The scenario that it names, read once.
        is_replayed: Whether it repeats a logged run, which is not refused for what it once did.
    """

    def __init__(
        self,
        kind: str,
        name: str,
        chosen: Mapping[str, object],
        scenario: Scenario | None = None,
        *,
        is_replayed: bool = False,
    ) -> None:
        super().__init__(kind, name, chosen)
        self.is_replayed = is_replayed

        severity = float(self.values["severity"]) if self.values["enabled"] else 0.0
        self.scaled = {
            key: parameter.scaled(self.values[key], severity)
            for key, parameter in self.parameters.items()
        }
        self.scaled["severity"] = severity
        self.settings: Any = build(KINDS[kind], self.scaled)
        self.errors = frozenset(
            key
            for key, parameter in self.parameters.items()
            if parameter.scale is not Scale.NONE and self.scaled[key]
        )
        source = self.settings.scenario
        self.scenario = scenario or (load_scenario(source) if source else None)

    @cached_property
    def events(self) -> list[tuple[Event, dict[str, Setting]]]:
        """The scenario's events that concern this sensor, each with what it sets here."""
        events = self.scenario.events if self.scenario else ()
        pairs = [(event, event.settings_of(self.kind, self.name)) for event in events]
        return [(event, settings) for event, settings in pairs if settings]

    def overlaid(self, values: Mapping[str, object]) -> "Configuration":
        """Return this configuration under an event's values."""
        return Configuration(self.kind, self.name, {**self.chosen, **values}, self.scenario)

    def under_events(self) -> Iterator["Configuration"]:
        """Yield this configuration under each event, at either end of the event's ranges."""
        for event, settings in self.events:
            yield from self._at_either_end(event, settings)

    def updated(self, changes: Mapping[str, object]) -> "Configuration":
        """Return this with changes on top, or refuse them all. None restores a preset's value."""
        changes = dict(flattened(changes))
        scenario = None if "scenario" in changes else self.scenario
        unset = changes.keys() & self.parameters.keys()
        chosen = {
            key: value
            for key, value in (self.chosen | changes).items()
            if value is not None or key not in unset
        }
        candidate = Configuration(
            self.kind, self.name, chosen, scenario, is_replayed=self.is_replayed
        )
        before, after = self.chosen | self.values, candidate.chosen | candidate.values
        for key in changes:
            is_live = key in self.parameters and self.parameters[key].live
            if not is_live and after[key] != before.get(key):
                raise SettingsError(f"'{key}' cannot change while the sensor runs.")
        candidate.refuse_unusable()
        return candidate

    def changed_live(self, changes: Mapping[str, object]) -> "Configuration":
        """Return `updated`, also refusing what would stop a node that has no odometry."""
        after = self.updated(changes)
        if not self.lacking_odometry():
            after.refuse_lacking_odometry()
        return after

    def demanded(self, *keys: str) -> list[str]:
        """Return those of the errors that are on because the user, not a preset, set them."""
        return [key for key in keys if key in self.chosen and key in self.errors]

    def switched_on(self, keys: Iterable[str]) -> list[str]:
        """Return those of the parameters, errors or not, that the user has moved from `ideal`."""
        return [
            key
            for key in keys
            if key in self.chosen
            and self.scaled["severity"]
            and self.scaled[key] != self.parameters[key].default
        ]

    def refuse_unusable(self) -> None:
        """Refuse a parameter that the user set and that cannot act, now or during an event."""
        for place, variant in () if self.is_replayed else self._situations():
            unusable = variant.settings.unusable()
            for key in variant.switched_on(unusable):
                raise UnusableSettingError(
                    f"{place}{self.name}: '{key}' cannot be applied: {unusable[key].rstrip('.')}."
                )

    def refuse_lacking_odometry(self) -> None:
        """Refuse what needs odometry that no topic brings. A Python program may feed it itself."""
        if reason := self.lacking_odometry():
            raise UnusableSettingError(f"{self.name}: {reason}")

    def ignored(self) -> dict[str, str]:
        """Return the parameters that the user set and that never change anything, with why."""
        reasons = [variant.settings.ignored() for _, variant in self._situations()]
        always = (key for key in reasons[0] if all(key in each for each in reasons))
        return {key: reasons[0][key] for key in self.switched_on(always)}

    def _situations(self) -> Iterator[tuple[str, "Configuration"]]:
        """Yield this, and this under each event with those beside it, after the event's place."""
        yield "", self
        for event, _ in self.events:
            around = [e for e in self.events if e[0] is event or e[0].covers(event)]
            at_start = [e for e in self.events if e[0] is event or e[0].is_active_at_start(event)]
            for group in (around, at_start) if at_start != around else (around,):
                settings = {key: each for _, given in group for key, each in given.items()}
                for variant in self._at_either_end(event, settings):
                    yield f"{event.place}: ", variant

    def _at_either_end(
        self, event: Event, settings: Mapping[str, Setting]
    ) -> Iterator["Configuration"]:
        for end in {0, max(len(setting.ends) for setting in settings.values()) - 1}:
            with blamed_on(event.place):
                variant = self.overlaid({key: each.ends[-end] for key, each in settings.items()})
            yield variant

    def lacking_odometry(self) -> str:
        """Describe an error that the user set and that needs odometry, if no topic is named."""
        for variant in () if "odometry" in self.inputs else (self, *self.under_events()):
            in_tf = variant.values.get("extrinsics.mode") == "tf"
            for key in variant.switched_on(variant.settings.need_odometry):
                if not (in_tf and key.startswith("extrinsics.")):
                    return f"'{key}' needs the ego motion, but 'motion.odometry' names no topic."
            lacking = variant.settings.lacking_topics()
            for key in variant.switched_on(lacking):
                return f"'{key}' cannot be applied: {lacking[key]}."
        return ""
