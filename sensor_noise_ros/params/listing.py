"""A listing of every parameter, as `check` and `ros2 param dump` print it, read back as a rig.

What a user sets differs from what a preset brings, even at the same value: it stays when the preset
or a scenario would move it, and it is an error if it cannot be applied. So a listing carries the
settings from which it was printed.
"""

import json
from collections.abc import Mapping

from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.params import kinds
from sensor_noise_ros.params.values import Values
from sensor_noise_ros.params.yaml_node import typed

ORIGIN = "printed_from"
DESCRIPTION = "What was set. In a copy of all parameters, the others count as set once they change."

# A block without its origin is a listing if it holds more than this share of the parameters.
_LISTED_SHARE = 0.75


def origin_of(sensor: Values) -> str:
    """Return the value of `ORIGIN` for a sensor."""
    chosen = {key: value for key, value in sensor.chosen.items() if key in sensor.parameters}
    # `ros2 param load` parses each text as YAML once more, so this must stay one plain word there.
    return f"{sensor.name}=" + json.dumps(chosen, separators=(",", ":")).replace(" ", r"\u0020")


def chosen_in(kind: str, name: str, given: Mapping[str, object]) -> dict[str, object]:
    """Return what the user set: all that is given, less what a listing only shows."""
    parameters = kinds.parameters_of(kind)
    origin = origin_in(kind, given[ORIGIN]) if ORIGIN in given else None
    values = {
        key: kinds.accept(kind, key, as_printed(origin, key, value))
        for key, value in given.items()
        if key != ORIGIN
    }
    if origin is None:
        if len(values.keys() & parameters.keys()) <= _LISTED_SHARE * len(parameters):
            return values
        origin = _fewest_settings(kind, name, values)
    return {
        key: value
        for key, value in values.items()
        if key in origin.chosen or key not in parameters or value != origin.values[key]
    }


def as_printed(origin: Values | None, key: str, value: object) -> object:
    """Give back a text that a dump leaves unquoted, although ROS reads `y` or `1e3` as no text."""
    text = origin.values.get(key) if origin else None
    return text if isinstance(text, str) and typed(text) == value else value


def origin_in(kind: str, text: object) -> Values:
    """Return the settings that a value of `ORIGIN` stands for."""
    try:
        name, _, chosen = str(text).partition("=")
        return Values(kind, name, json.loads(chosen))
    except (ValueError, AttributeError, RecursionError) as error:
        raise SettingsError(
            f"'{ORIGIN}' is not as it was printed for this {kind} sensor. Remove it."
        ) from error


def _fewest_settings(kind: str, name: str, values: Mapping[str, object]) -> Values:
    """Find settings that give these values, starting with those that move others."""
    keys = ("preset", *kinds.KINDS[kind].settings.overlays, *kinds.parameters_of(kind))
    origin = Values(kind, name, {})
    while True:
        left = (key for key in keys if key in values and key not in origin.chosen)
        key = next((key for key in left if values[key] != origin.values[key]), None)
        if key is None:
            return origin
        origin = Values(kind, name, origin.chosen | {key: values[key]})
