"""A rig in a launch_testing description."""

import os
from collections.abc import Mapping
from pathlib import Path

from launch_ros.actions import Node

from sensor_noise_ros.params.rig import load_rig, with_changes
from sensor_noise_ros.tools.launching import node_arguments


def rig_nodes(
    rig: str | os.PathLike[str], changes: Mapping[str, object] | None = None
) -> list[Node]:
    """Return the launch actions of a rig's nodes. A test reaches them by `LiveRig(start=False)`."""
    sensors = with_changes(load_rig(Path(rig)), changes or {})
    return [Node(**each) for each in node_arguments(sensors)]
