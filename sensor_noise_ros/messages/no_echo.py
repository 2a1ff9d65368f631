"""Which values of a Range or a LaserScan are echoes. Everything that reads one goes by this."""

import math
from typing import Any

from sensor_noise_ros.messages.access import Message


def is_echo(ranges: Any, least: Any, most: Any) -> Any:
    """Tell whether a range, or each in an array, is a distance and not a marker.

    Besides the markers of REP 117, drivers and simulators send zero and the upper limit itself.
    `laser_geometry` too keeps only what is below that limit.
    """
    return (ranges >= least) & (ranges > 0) & (ranges < most)


def limits_of(message: Message) -> tuple[float, float]:
    """Return a Range's limits. If they span nothing, it has none."""
    has_limits = message.min_range < message.max_range
    return (float(message.min_range), float(message.max_range)) if has_limits else (0.0, math.inf)


def echo_of(message: Message) -> float:
    """Return a Range's distance, or NaN if it heard no echo."""
    return float(message.range) if is_echo(message.range, *limits_of(message)) else math.nan
