"""The kinds of sensor that are installed, with the parameters and effects of each."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any, TypeVar

from sensor_noise_ros.errors import SettingsError, suggestion
from sensor_noise_ros.params import qos
from sensor_noise_ros.params.declaration import Parameter, declared, declared_in
from sensor_noise_ros.params.effect import Effect
from sensor_noise_ros.params.kind import Extension, SensorKind, SideTopic

_KINDS_GROUP, _EFFECTS_GROUP = "sensor_noise_ros.sensors", "sensor_noise_ros.effects"
_ODOMETRY = SideTopic("nav_msgs/msg/Odometry", "motion.odometry")
_Declared = TypeVar("_Declared")


class _Kinds(Mapping[str, SensorKind]):
    """The kinds by name, our own first. Each is imported when it is first asked for."""

    def __getitem__(self, name: str) -> SensorKind:
        return _loaded(_entries(_KINDS_GROUP)[name], SensorKind)

    def __contains__(self, name: object) -> bool:
        return name in _entries(_KINDS_GROUP)

    def __iter__(self) -> Iterator[str]:
        return iter(_entries(_KINDS_GROUP))

    def __len__(self) -> int:
        return len(_entries(_KINDS_GROUP))


KINDS = _Kinds()


@cache
def _installed() -> Any:
    return entry_points()


@cache
def _entries(group: str) -> dict[str, EntryPoint]:
    def order(entry: EntryPoint) -> tuple[bool, str]:
        return not entry.value.startswith("sensor_noise_ros."), entry.name

    found: dict[str, EntryPoint] = {}
    for entry in sorted(_installed().select(group=group), key=order):
        if (first := found.setdefault(entry.name, entry)).value != entry.value:
            raise SettingsError(
                f"{first.value} and {entry.value} are both installed as '{entry.name}' in {group}."
            )
    return found


def _loaded(entry: EntryPoint, expected: type[_Declared]) -> _Declared:
    plug_in = f"The plug-in '{entry.name}' ({entry.value})"
    try:
        found = _imported(entry.value)
    except Exception as error:
        raise SettingsError(f"{plug_in} cannot be loaded: {error!r}.") from error
    if not isinstance(found, expected):
        raise SettingsError(f"{plug_in} is no {expected.__name__}.")
    return found


_imported = cache(resolve_name)


@cache
def extensions_of(kind: str) -> Mapping[str, Extension]:
    """Return the effects that other packages add to a kind, by the name of their group."""
    found = {name: _loaded(entry, Extension) for name, entry in _entries(_EFFECTS_GROUP).items()}
    return {name: each for name, each in found.items() if each.kind == kind}


@cache
def parameters_of(kind: str) -> Mapping[str, Parameter]:
    """Return the parameters of one kind of sensor by name."""
    if not KINDS:
        raise SettingsError(
            "No kind of sensor is installed. Install this package, by pip or colcon."
        )
    if kind not in KINDS:
        raise SettingsError(
            f"'sensor' is {kind!r}, but must be one of {', '.join(KINDS)}."
            + suggestion(kind, KINDS)
        )
    settings = KINDS[kind].settings
    parameters = dict(declared(settings))
    parameters["sensor"] = replace(parameters["sensor"], default=kind, choices=(kind,))
    parameters["preset"] = replace(parameters["preset"], choices=tuple(settings.presets))
    for name, extension in extensions_of(kind).items():
        if any(key.partition(".")[0] == name for key in parameters):
            raise SettingsError(f"The plug-in '{name}' has the name of a {kind}'s own parameter.")
        parameters |= declared_in(name, extension.settings)
    return parameters


@cache
def names_like(kind: str, patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Return, in order, a kind's parameters that match some pattern such as `lens.*`."""
    names = sorted(parameters_of(kind))
    return tuple(name for name in names if any(fnmatchcase(name, each) for each in patterns))


@cache
def effects_of(kind: str) -> tuple[Effect[Any], ...]:
    """Return a kind's table of effects, with those of other packages in their places."""
    table = list(KINDS[kind].load("sensor").effects)
    for name, extension in extensions_of(kind).items():
        names = [each.name for each in table]
        if extension.before not in names:
            raise SettingsError(
                f"The plug-in '{name}' is to come before '{extension.before}', but the {kind}'s "
                f"effects are {', '.join(names)}."
            )
        place = names.index(extension.before)
        table.insert(place, replace(extension.effect, stage=table[place].stage))
    for effect in table:
        for pattern in (each for each in effect.parameters if not names_like(kind, (each,))):
            raise SettingsError(
                f"The effect '{effect.name}' names '{pattern}', which is no parameter of a {kind}."
                + suggestion(pattern, parameters_of(kind))
            )
    return tuple(table)


def inputs_of(kind: str) -> Mapping[str, SideTopic]:
    """Return the inputs that a kind can have beside its data and TF, by role."""
    return {"odometry": _ODOMETRY, **KINDS[kind].inputs}


def belongs_to_ros(name: str) -> bool:
    """Tell whether a parameter is one that rclpy itself reads."""
    return name.startswith(qos.PREFIX) or name == "start_type_description_service"


def applies_to(kind: str, name: str) -> bool:
    """Tell whether a key meant for all sensors applies to this kind; refuse one that none has."""
    if name in parameters_of(kind) or belongs_to_ros(name):
        return True
    if not any(name in parameters_of(other) for other in KINDS):
        known = {known for other in KINDS for known in parameters_of(other)}
        hint = suggestion(name, parameters_of(kind)) or suggestion(name, known)
        raise SettingsError(f"No sensor has a parameter '{name}'.{hint}")
    return False


def accept(kind: str, name: str, value: object) -> object:
    """Return a value in its parameter's own type, or say what is wrong with the name or value."""
    if belongs_to_ros(name):
        return qos.accept(name, value) if name.startswith(qos.PREFIX) else value
    parameters = parameters_of(kind)
    if name not in parameters:
        members = [member for member in parameters if member.startswith(f"{name}.")]
        hint = f" It is a group of {', '.join(members)}." if members else ""
        raise SettingsError(
            f"The {kind} sensor has no parameter '{name}'.{hint or suggestion(name, parameters)}"
        )
    return parameters[name].accept(value)
