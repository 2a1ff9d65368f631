"""QoS profiles as rosbag2 spells them: policies by number up to Iron, by name from Jazzy."""

from collections.abc import Iterable, Sequence
from typing import Any

import yaml

QosProfile = dict[str, Any]

# The first version of the metadata that has policies by name.
NAMED_VERSION = 9
# In the order of rmw's enumerations.
_POLICIES = {
    "history": ("system_default", "keep_last", "keep_all", "unknown"),
    "reliability": ("system_default", "reliable", "best_effort", "unknown", "best_available"),
    "durability": ("system_default", "transient_local", "volatile", "unknown", "best_available"),
    "liveliness": (
        *("system_default", "automatic", "manual_by_node", "manual_by_topic"),
        *("unknown", "best_available"),
    ),
}
# Where the recorded publishers differ in one of these, a player follows none of them.
_COMPARED = ("reliability", "durability", "deadline", "liveliness", "liveliness_lease_duration")


def parse(text: str) -> list[QosProfile]:
    """Return the profiles of an `offered_qos_profiles` text, spelled as they are there."""
    profiles = [dict(profile) for profile in yaml.safe_load(text) or []]
    if not all(isinstance(each.get(key, 0), int | str) for each in profiles for key in _POLICIES):
        raise TypeError("a QoS policy must be a name or a number")
    return profiles


def dump(profiles: Iterable[QosProfile]) -> str:
    """Return the `offered_qos_profiles` text of some profiles."""
    listed = list(profiles)
    return yaml.safe_dump(listed, sort_keys=False).strip() if listed else ""


def spelled(profile: QosProfile, *, by_name: bool) -> QosProfile:
    """Return a profile with its policies by name, or by number."""
    result = dict(profile)
    for policy, names in _POLICIES.items():
        spellings = dict(enumerate(names))
        wanted: dict[Any, Any] = spellings if by_name else {v: k for k, v in spellings.items()}
        if result.get(policy) in wanted:
            result[policy] = wanted[result[policy]]
    return result


def played(profiles: Sequence[QosProfile]) -> QosProfile:
    """Return the profile with which rosbag2 plays a topic; none if it takes its default."""
    alike = all(each.get(key) == profiles[0].get(key) for each in profiles for key in _COMPARED)
    return profiles[0] if profiles and alike else {}


def is_by_name(text: str) -> bool:
    """Tell whether a text is spelled as only Jazzy and later can read it."""
    return any(isinstance(profile.get("history"), str) for profile in parse(text))


def latched(version: int, depth: int = 1) -> str:
    """Return the text of a reliable, transient local publisher, for a version of the metadata."""
    profile = {
        "history": "keep_last",
        "depth": depth,
        "reliability": "reliable",
        "durability": "transient_local",
        "deadline": _forever(),
        "lifespan": _forever(),
        "liveliness": "automatic",
        "liveliness_lease_duration": _forever(),
        "avoid_ros_namespace_conventions": False,
    }
    return dump([spelled(profile, by_name=version >= NAMED_VERSION)])


def _forever() -> dict[str, int]:
    sec, nsec = divmod(2**63 - 1, 10**9)
    return {"sec": sec, "nsec": nsec}
