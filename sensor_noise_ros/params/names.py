"""Topic and node names: completed as ROS completes them, and derived from one another."""

import re

from sensor_noise_ros.errors import SettingsError

_FULL_NAME = re.compile(r"(/[A-Za-z_][A-Za-z0-9_]*)+")


def full_name(parameter: str, topic: str, node: str) -> str:
    """Return the absolute name that a topic has for a node."""
    if topic.startswith("~/"):
        full = node + topic[1:]
    else:
        full = topic if topic.startswith("/") else f"{node.rpartition('/')[0]}/{topic}"
    if not is_valid_name(full):
        raise SettingsError(
            f"'{parameter}' is {topic!r}, which is no topic name: each part between slashes "
            "holds letters, digits and underscores, and starts with no digit."
        )
    return full


def absolute(node: str) -> str:
    """Return a node's name, or a wildcard, with its leading slash."""
    return node if node.startswith("/") else f"/{node}"


def matches(pattern: str, node: str) -> bool:
    """Match a node's name as rclpy does: `/*` is one part, and `/**` is any number."""
    expression = re.escape(pattern).replace(r"/\*\*", r"(/\w+)*").replace(r"/\*", r"/\w+")
    return re.fullmatch(expression, node) is not None


def is_valid_name(name: str) -> bool:
    """Tell whether ROS accepts the absolute name of a topic or node."""
    return _FULL_NAME.fullmatch(name) is not None


def means(entry: str, kind: str, name: str) -> bool:
    """Tell whether a user's word for a sensor is its kind, or its node's name in any namespace."""
    return entry in (kind, name) or (not entry.startswith("/") and name.endswith(f"/{entry}"))
