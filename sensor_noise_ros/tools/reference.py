"""The parameter reference, made from the declarations. Run this module to print it."""

import sys
from collections.abc import Iterator, Mapping

from sensor_noise_ros.params.common import SensorSettings, StreamSettings
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.declaration import Parameter, Scaling, Value, declared
from sensor_noise_ros.params.kinds import KINDS, parameters_of

_PRESETS = ("ideal", "typical", "field")
_INTRODUCTION = """\
# Parameters

<!-- Made from the settings classes by `make reference`. Edit the declarations. -->

The three value columns give the [presets](rigs.md#presets); `typical` is the default. An error of
size zero is off. `severity` multiplies the parameters marked ×, and divides those marked ÷. All
can change live, except those marked *fixed*.
"""


def reference() -> str:
    """Return the text of docs/parameters.md."""
    stream, mounted = declared(StreamSettings), declared(SensorSettings)
    presets = {kind: _preset_values(kind) for kind in KINDS}
    lines = [_INTRODUCTION, " · ".join(f"[{kind}](#{kind})" for kind in KINDS), ""]
    shared = set()
    for title, parameters in (
        ("Every sensor", stream),
        ("Every mounted sensor", {key: each for key, each in mounted.items() if key not in stream}),
    ):
        rows = []
        for key, parameter in parameters.items():
            values = {presets[kind][key] for kind in KINDS if key in presets[kind]}
            if len(values) == 1 or key in ("sensor", "device", "preset"):
                shared.add(key)
                rows.append(_row(parameter, values.pop() if len(values) == 1 else ("",) * 3))
        lines += _table(f"## {title}\n", rows)
    for kind in KINDS:
        own = parameters_of(kind).items()
        rows = [
            _row(each, presets[kind][key])
            for key, each in own
            if key not in shared and not each.follows
        ]
        names = ", ".join(f"`{name}`" for name in KINDS[kind].settings.presets)
        heading = f"## {kind}\n\nPresets: {names}.\n"
        if leaders := dict.fromkeys(f"`{each.follows}`" for _, each in own if each.follows):
            heading += f"\nAdd `_x`, `_y` or `_z` to set one axis of {', '.join(leaders)}.\n"
        lines += _table(heading, rows)
    return "\n".join(lines)


def _preset_values(kind: str) -> Mapping[str, tuple[Value, ...]]:
    each = [Configuration(kind, kind, {"preset": preset}).values for preset in _PRESETS]
    return {key: tuple(values[key] for values in each) for key in each[0]}


def _table(heading: str, rows: list[str]) -> Iterator[str]:
    yield heading
    yield f"| Parameter | {' | '.join(_PRESETS)} | Unit and range | Meaning |"
    yield "|---|---|---|---|---|---|"
    yield from rows
    yield ""


def _row(parameter: Parameter, values: tuple[Value, ...]) -> str:
    mark = {Scaling.NONE: "", Scaling.LINEAR: " ×", Scaling.RECIPROCAL: " ÷"}[parameter.scale]
    mark += "" if parameter.live else " *fixed*"
    limits = ", ".join(f"`{choice}`" for choice in parameter.choices)
    if parameter.bounds:
        limits = f"{parameter.bounds[0]:g} to {parameter.bounds[1]:g} {parameter.unit}".strip()
    shown = [f"{value:.5g}" if isinstance(value, float) else str(value).lower() for value in values]
    cells = [f"`{parameter.name}`{mark}", *shown, limits, parameter.description]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    sys.stdout.write(reference())
