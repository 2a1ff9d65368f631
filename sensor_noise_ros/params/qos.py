"""ROS's own `qos_overrides.` parameters, checked before rclpy would trip over them."""

import re
from dataclasses import replace

from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.params.declaration import Parameter, Value

PREFIX = "qos_overrides."

_NANOSECONDS = Parameter(0, "", "ns", bounds=(0, 2**63 - 1))
_POLICIES = {
    "reliability": Parameter("", "", choices=("reliable", "best_effort", "system_default")),
    "durability": Parameter("", "", choices=("volatile", "transient_local", "system_default")),
    "history": Parameter("", "", choices=("keep_last", "keep_all", "system_default")),
    "depth": Parameter(0, "", bounds=(1, 2**31 - 1)),
    "liveliness": Parameter("", "", choices=("automatic", "manual_by_topic", "system_default")),
    "deadline": _NANOSECONDS,
    "lifespan": _NANOSECONDS,
    "liveliness_lease_duration": _NANOSECONDS,
}
_NAME = re.compile(rf"{PREFIX}(/\w+)+\.(publisher|subscription)\.({'|'.join(_POLICIES)})")


def accept(name: str, value: object) -> Value:
    """Return an override's value in its policy's own type, or say what is wrong."""
    if not _NAME.fullmatch(name):
        raise SettingsError(
            f"'{name}' must read {PREFIX}/TOPIC.publisher.POLICY or {PREFIX}/TOPIC.subscription."
            f"POLICY, with one of the policies {', '.join(_POLICIES)}."
        )
    return replace(_POLICIES[name.rpartition(".")[2]], name=name).accept(value)
