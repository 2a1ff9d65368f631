"""Tell a vehicle that moved from one that was put somewhere else, as by a respawn."""

import math
from collections.abc import Iterable

from sensor_noise_ros.maths.rigid import Vector

# What a step may differ by from what is expected of it, in metres and in radians: an amount for
# the noise of a pose, one for each second, and one for each second squared of hard acceleration.
_LINEAR_SLACK, _ANGULAR_SLACK = (0.02, 1.0, 8.0), (0.02, 1.0, 4.0)
_SHARE = 0.5
# In m/s. With nothing to compare it with, a step is motion up to this speed.
_FASTEST = 100.0
# In rad/s. A faster turn is motion only if it is reported: half a turn looks the same both ways.
_FASTEST_TURN = 25.0


def is_motion(
    twist: Vector, seconds: float, reported: Iterable[Vector], earlier: Iterable[Vector]
) -> bool:
    """Tell whether the step between two poses could have been driven.

    Args:
        twist: The body twist that joins the poses.
        seconds: The time between them.
        reported: The twists that came with the poses. Only their sizes count, as simulators
            disagree on their axes, and only the smaller, as Gazebo's shows a teleport too.
        earlier: The twists of the steps before, for odometry that reports none.
    """
    slacks = [a / seconds + b + c * seconds for a, b, c in (_LINEAR_SLACK, _ANGULAR_SLACK)]
    parts = list(zip((slice(0, 3), slice(3, 6)), slacks, strict=True))
    slower = slowest(reported)
    if all(
        math.hypot(*twist[part]) <= (1 + _SHARE) * math.hypot(*slower[part]) + slack
        for part, slack in parts
    ):
        return True
    if math.hypot(*twist[3:]) > _FASTEST_TURN:
        return False
    is_first = not any(slower)
    for before in earlier:
        is_first = False
        if all(
            math.dist(twist[part], before[part]) <= _SHARE * math.hypot(*before[part]) + slack
            for part, slack in parts
        ):
            return True
    return is_first and math.hypot(*twist[:3]) <= _FASTEST


def slowest(twists: Iterable[Vector]) -> Vector:
    """Return the twist that is least likely to show a teleport."""
    return min(twists, key=lambda twist: math.hypot(*twist))
