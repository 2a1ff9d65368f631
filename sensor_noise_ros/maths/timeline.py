"""A message's place in its stream's own time, and the ways in which that time can jump."""

import enum
from typing import NamedTuple

from sensor_noise_ros.maths.rate import BURST_NS

# A stamp that goes back by more than this means a reset, and not a late message.
RESET_NS = 1_000_000_000
# Stamps further apart than a day are on different clocks, such as simulated and wall time.
OTHER_CLOCK_NS = 86_400 * RESET_NS


class Jump(enum.Enum):
    """How a stamp breaks with those before it."""

    GAP = enum.auto()
    CLOCK = enum.auto()
    RESET = enum.auto()
    # What came before was no true start: messages without a stamp, or one stray.
    START = enum.auto()
    # The stream goes on from before its last jump, which was therefore none.
    RETURN = enum.auto()


class Tick(NamedTuple):
    """One message's place in its stream.

    Attributes:
        stamp_ns: The input stamp.
        repeat: How many messages before it had the same stamp.
        time_ns: The stamp, but running on across a change of clock, and where the stamp is zero.
        elapsed_ns: The time since time zero.
        interval_ns: The stream's nominal interval, or zero until it has shown one.
        is_bursty: Whether the stream's stamps come in bursts, or repeat.
    """

    stamp_ns: int
    repeat: int
    time_ns: int
    elapsed_ns: int
    interval_ns: int
    is_bursty: bool = False

    def seconds_since(self, previous_ns: int) -> float:
        """Return the time since the previous message's sample. It is not positive if late."""
        step_ns = self.time_ns - previous_ns
        return (self.interval_ns if self.is_bursty and step_ns >= 0 else step_ns) * 1e-9


def clocks_disagree(stamp_gap_ns: int, arrival_gap_ns: int) -> bool:
    """Tell whether two stamps lie further apart than any simulator's pace could explain."""
    return abs(stamp_gap_ns) > 10 * RESET_NS + 20 * abs(arrival_gap_ns)


def is_false_start(first_ns: int, second_ns: int, third_ns: int) -> bool:
    """Tell whether the first of a stream's stamps lies far from the two that follow."""
    step_ns = third_ns - second_ns
    return step_ns >= BURST_NS and abs(second_ns - first_ns) > max(RESET_NS, 10 * step_ns)
