"""A LaserScan's beams, and the markers of REP 117."""

import math
from dataclasses import dataclass

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.access import Message, replaced, sequence_of
from sensor_noise_ros.messages.no_echo import is_echo

MOST_BEAMS = 1_000_000
TOO_CLOSE, NO_RETURN, UNKNOWN = -math.inf, math.inf, math.nan


@dataclass
class Beams:
    """A scan's values, as float32.

    Attributes:
        ranges: Each range; zero where the scan has no data.
        markers: What to publish where there is no data.
        intensities: Each intensity, if the scan has them.
    """

    ranges: Array
    markers: Array
    intensities: Array | None


def beams_of(message: Message) -> Beams:
    """Return a scan's beams. A range that is no echo is no data."""
    count, intensities = len(message.ranges), len(message.intensities)
    if count > MOST_BEAMS:
        raise MalformedMessageError(
            f"The scan has {count:,} beams, but the limit is {MOST_BEAMS:,}."
        )
    if intensities not in (0, count):
        raise MalformedMessageError(f"The scan has {count} ranges, but {intensities} intensities.")
    given = np.array(message.ranges, np.float32)
    ranges = np.where(is_echo(given, *_limits(message)), given, np.float32(0))
    return Beams(ranges, given, np.array(message.intensities, np.float32) if intensities else None)


def angles_of(message: Message) -> tuple[float, float]:
    """Return the first beam's angle, and the angle from one beam to the next."""
    first, increment = float(message.angle_min), float(message.angle_increment)
    if not (increment and math.isfinite(first + increment)):
        raise MalformedMessageError(
            f"The scan's beams have no directions: angle_min is {first} and angle_increment "
            f"is {increment}."
        )
    return first, increment


def with_beams(message: Message, beams: Beams) -> Message:
    """Return a scan with other beams. Ranges that have left its limits are marked so."""
    least, most = _limits(message)
    ranges = beams.ranges.copy()
    ranges[beams.ranges < least], ranges[beams.ranges >= most] = TOO_CLOSE, NO_RETURN
    fields = {"ranges": np.where(beams.ranges > 0, ranges, beams.markers)}
    if beams.intensities is not None:
        fields["intensities"] = beams.intensities
    return replaced(message, **{name: sequence_of(message, each) for name, each in fields.items()})


def are_echoes(message: Message) -> Array:
    """Tell which of a scan's beams met something."""
    return np.asarray(is_echo(np.asarray(message.ranges, np.float32), *_limits(message)))


def _limits(message: Message) -> tuple[np.float32, np.float32]:
    # A maximum of zero was never set.
    least, most = max(float(message.range_min), 0.0), float(message.range_max) or math.inf
    if not least <= most:
        raise MalformedMessageError(f"The scan's range_min is {least}, but its range_max {most}.")
    return np.float32(least), np.float32(most)
