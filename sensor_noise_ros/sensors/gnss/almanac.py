"""Read a YUMA almanac. It is part of the settings, so that a bad file is refused when it is set."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sensor_noise_ros.errors import SettingsError


class Orbit(NamedTuple):
    """One satellite's entry, in seconds, metres and radians.

    Attributes:
        health: Zero if the satellite may be used.
        seconds: The time of applicability, within `week`.
        root_axis: The square root of the semi-major axis.
        node: The longitude of the ascending node at the start of the week.
    """

    prn: float
    health: float
    eccentricity: float
    seconds: float
    inclination: float
    node_rate: float
    root_axis: float
    node: float
    perigee: float
    mean_anomaly: float
    week: float


_ANGLE = (-6.3, 6.3)
# How each field's label starts, as publishers end them differently, and the values that it takes.
_FIELDS = {
    "ID": (1, 255),
    "Health": (0, 255),
    "Eccentricity": (0, 0.2),
    "Time of Applicability": (0, 604_800),
    "Orbital Inclination": (0, math.pi),
    "Rate of Right Ascen": (-1e-6, 1e-6),
    "SQRT(A)": (4000, 8192),
    "Right Ascen at": _ANGLE,
    "Argument of Perigee": _ANGLE,
    "Mean Anom": _ANGLE,
    "week": (0, 9999),
}


@cache
def read_almanac(path: str) -> tuple[Orbit, ...]:
    """Return the healthy satellites of a file, which is read only once."""
    try:
        text = Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace")
        return _healthy(_entries(text))
    except (OSError, RuntimeError, ValueError) as error:
        reason = f"it cannot be read: {error.strerror}" if isinstance(error, OSError) else error
        raise SettingsError(f"'constellation.almanac' is {path!r}, but {reason}.") from error


def _entries(text: str) -> list[dict[str, tuple[int, str]]]:
    """Return each satellite's fields, with their line numbers."""
    entries: list[dict[str, tuple[int, str]]] = []
    for number, line in enumerate(text.splitlines(), 1):
        label, colon, value = " ".join(line.split()).partition(":")
        words = label.lower().replace("(", " (") + " "
        name = next((name for name in _FIELDS if _starts_with(words, name)), None)
        if not colon or name is None:
            continue
        if not entries or name in entries[-1]:
            entries.append({})
        entries[-1][name] = (number, value.strip())
    return entries


def _starts_with(words: str, name: str) -> bool:
    start = name.lower().replace("(", " (")
    # A short label must be a whole word, or a title such as "Weekly almanac:" would match.
    return words.startswith(start if " " in start else f"{start} ")


def _healthy(entries: list[dict[str, tuple[int, str]]]) -> tuple[Orbit, ...]:
    if not entries:
        raise ValueError("it has no line such as 'ID: 01', so it is no YUMA almanac in UTF-8")
    orbits, seen = [], set()
    for entry in entries:
        line = min(entry.values())[0]
        if missing := [name for name in _FIELDS if name not in entry]:
            raise ValueError(f"the satellite that starts on line {line} lacks '{missing[0]}'")
        prn = _number(entry, "ID")
        if prn in seen:
            raise ValueError(f"line {line} lists satellite {prn:g} a second time")
        seen.add(prn)
        if not _number(entry, "Health"):
            orbits.append(Orbit(*(_number(entry, name) for name in _FIELDS)))
    if len(orbits) < 4:
        raise ValueError(f"a fix takes 4 healthy satellites, and it has {len(orbits)}")
    return tuple(sorted(orbits))


def _number(entry: dict[str, tuple[int, str]], name: str) -> float:
    (line, text), (least, most) = entry[name], _FIELDS[name]
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise ValueError(
            f"line {line} gives '{name}' as {text!r}, not a number from {least:g} to {most:g}"
        )
    return number
