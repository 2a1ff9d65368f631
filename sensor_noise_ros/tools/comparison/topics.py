"""Decide which topic of A is compared with which of B."""

from collections.abc import Sequence

from sensor_noise_ros.bag.recording import Recording
from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.tools.comparison.topic_pair import TopicHistory, TopicPair
from sensor_noise_ros.tools.discovery.recorded import recorded_kind
from sensor_noise_ros.tools.discovery.sample import kinds_taking, types_sent_by

DEGRADED_PREFIX = "/degraded"


def find_pairs(
    a: Recording, b: Recording, rig: Sequence[Configuration], chosen: Sequence[tuple[str, str]]
) -> tuple[list[TopicPair], list[str]]:
    """Return the pairs of topics, and a line on each sensor's topic that is in none."""
    sensors = {each.inputs["data"]: each for each in rig}
    is_one = a.path.samefile(b.path)
    names = list(dict.fromkeys(chosen))
    for topic in sorted(_sensor_topics(a) | sensors.keys() & a.topics.keys()):
        outputs = [sensors[topic].outputs["data"]] if topic in sensors else []
        copies = [
            name for name in (*outputs, DEGRADED_PREFIX + topic) if is_one or name not in a.topics
        ]
        partners = [name for name in copies + [topic] * (not is_one) if name in b.topics]
        if partners and not any(topic == x or partners[0] == y for x, y in chosen):
            names.append((topic, partners[0]))

    pairs, left_out = [], []
    outputs_of = {each.outputs["data"]: each for each in rig}
    for x, y in names:
        sensor = outputs_of.get(y) or sensors.get(x) or outputs_of.get(x)
        kind = _kind_of_pair((a, x), (b, y), sensor)
        if kind and a.topics[x].count:
            pairs.append(
                TopicPair(TopicHistory(a, x, kind), TopicHistory(b, y, kind), kind, sensor)
            )
            continue
        problem = f"A has {a.topics[x].type} there, and B has {b.topics[y].type}"
        if not a.topics[x].count:
            problem = "it has no messages in A"
        if (x, y) in chosen:
            raise SensorNoiseError(f"Cannot compare {x} with {y}: {problem}.")
        left_out.append(f"{x}: {problem}.")

    used = {name for pair in names for name in pair}
    for side, recording in (("A", a), ("B", b))[: 1 if is_one else 2]:
        alone = sorted(_sensor_topics(recording) - used)
        left_out += [f"{name} of {side} has no partner." for name in alone]
    left_out += [f"The rig's input {name} is not in A." for name in sensors if name not in a.topics]
    if not pairs:
        how = f"its {DEGRADED_PREFIX} copy" if is_one else "one of the same name"
        advice = f"No sensor's topic pairs with {how}. Name a pair with --pair A_TOPIC=B_TOPIC."
        raise SensorNoiseError("\n".join([advice, *left_out]))
    return sorted(pairs, key=lambda pair: (pair.comparer.rank, pair.kind)), left_out


def _sensor_topics(recording: Recording) -> set[str]:
    return {name for name, topic in recording.topics.items() if kinds_taking(topic.type)}


def _kind_of_pair(
    a: tuple[Recording, str], b: tuple[Recording, str], sensor: Configuration | None
) -> str:
    """Return the kind that compares two topics, or "" if they have nothing in common."""
    kinds = recorded_kind(*a), recorded_kind(*b)
    types = [recording.topics[name].type for recording, name in (a, b)]
    if "topic" in kinds:
        return "topic" if kinds[0] == kinds[1] else ""
    # A rig knows best. Otherwise the later kind wins, as it does among claims.
    choices = sorted(kinds, key=list(KINDS).index, reverse=True)
    for kind in [sensor.kind, *choices] if sensor else choices:
        if set(types) <= {*types_sent_by(kind), *KINDS[kind].load("compare").other_types}:
            return kind
    # B may be derived from A, as a range is from a cloud. They then share only their timing.
    return "topic" if kinds[1] in kinds_taking(types[0]) else ""
