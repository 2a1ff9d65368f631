"""Decide which topic of A is compared with which of B."""

from collections.abc import Sequence
from typing import NamedTuple

from sensor_noise_ros.bag.recording import Recording
from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.tools.discovery.recorded import recorded_kind
from sensor_noise_ros.tools.discovery.sample import KIND_OF_TYPE

_PREFIX = "/degraded"


class Route(NamedTuple):
    """Two topics to compare, the kind of sensor on them, and its block of the rig."""

    a: str
    b: str
    kind: str
    sensor: Configuration | None


def find_routes(
    a: Recording, b: Recording, rig: Sequence[Configuration], chosen: Sequence[tuple[str, str]]
) -> tuple[list[Route], list[str]]:
    """Return the pairs of topics, and a line on each sensor's topic that is in none."""
    sensors = {each.inputs["data"]: each for each in rig}
    is_one = a.path.samefile(b.path)
    names = list(dict.fromkeys(chosen))
    for topic in sorted(_sensor_topics(a) | sensors.keys() & a.topics.keys()):
        outputs = [sensors[topic].outputs["data"]] if topic in sensors else []
        copies = [name for name in (*outputs, _PREFIX + topic) if is_one or name not in a.topics]
        partners = [name for name in copies + [topic] * (not is_one) if name in b.topics]
        if partners and not any(topic == x or partners[0] == y for x, y in chosen):
            names.append((topic, partners[0]))

    routes, left_out = [], []
    outputs_of = {each.outputs["data"]: each for each in rig}
    for x, y in names:
        sensor = outputs_of.get(y) or sensors.get(x) or outputs_of.get(x)
        kinds = recorded_kind(a, x), recorded_kind(b, y)
        if problem := _problem(a, b, x, y, kinds):
            if (x, y) in chosen:
                raise SensorNoiseError(f"Cannot compare {x} with {y}: {problem}.")
            left_out.append(f"{x}: {problem}.")
            continue
        # A rig knows better what a cloud is, but an ultrasonic's input may be a cloud too.
        is_told = sensor and {sensor.kind, *kinds} <= {"lidar", "radar"}
        kind = sensor.kind if sensor and is_told else "radar" if "radar" in kinds else kinds[1]
        routes.append(Route(x, y, kind if _is_alike(kinds) else "topic", sensor))

    used = {name for pair in names for name in pair}
    for side, recording in (("A", a), ("B", b))[: 1 if is_one else 2]:
        alone = sorted(_sensor_topics(recording) - used)
        left_out += [f"{name} of {side} has no partner." for name in alone]
    left_out += [f"The rig's input {name} is not in A." for name in sensors if name not in a.topics]
    if not routes:
        how = f"its {_PREFIX} copy" if is_one else "one of the same name"
        advice = f"No sensor's topic pairs with {how}. Name a pair with --pair A_TOPIC=B_TOPIC."
        raise SensorNoiseError("\n".join([advice, *left_out]))
    order = list(KINDS)
    return sorted(routes, key=lambda route: order.index(route.kind)), left_out


def _sensor_topics(recording: Recording) -> set[str]:
    return {name for name, topic in recording.topics.items() if topic.type in KIND_OF_TYPE}


def _is_alike(kinds: tuple[str, str]) -> bool:
    return kinds[0] == kinds[1] or set(kinds) == {"lidar", "radar"}


def _problem(a: Recording, b: Recording, x: str, y: str, kinds: tuple[str, str]) -> str:
    if not a.topics[x].count:
        return "it has no messages in A"
    if not _is_alike(kinds) and kinds != ("lidar", "ultrasonic"):
        return f"A has {a.topics[x].type} there, and B has {b.topics[y].type}"
    return ""
