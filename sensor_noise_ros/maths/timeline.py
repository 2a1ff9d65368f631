"""A stream's own time: where it starts, how fast it ticks, and when it jumps."""

import enum
from typing import NamedTuple

from sensor_noise_ros.maths.rate import BURST_NS, Rate

# A stamp that goes back by more than this means a reset, and not a late message.
RESET_NS = 1_000_000_000
# Stamps further apart than a day are on different clocks, such as simulated and wall time.
OTHER_CLOCK_NS = 86_400 * RESET_NS
_REMEMBERED_STAMPS = 64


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


class Timeline:
    """Follows the stamps of a stream from one reset to the next.

    Attributes:
        first_ns: The time of its first message.
        newest_ns: The latest time so far.
        previous_ns: The previous message's stamp.
    """

    def __init__(self) -> None:
        self.first_ns = self.newest_ns = 0
        self.previous_ns: int | None = None
        self._count = self._newest_stamp_ns = self._offset_ns = self._zero_ns = 0
        self._arrival_offset_ns: int | None = None
        self._repeats: dict[int, int] = {}
        self._rate = Rate()

    def jump_to(self, stamp_ns: int) -> Jump | None:
        """Tell how the next stamp would break with those so far, if it would."""
        if not (stamp_ns and self._count):
            return None
        if not self._newest_stamp_ns:
            return Jump.START if abs(stamp_ns - self.newest_ns) > RESET_NS else None
        step_ns = stamp_ns - self._newest_stamp_ns
        if step_ns < 0:
            # One message may be late. A second that follows it shows that time went back.
            follows_late = 0 < (self.previous_ns or 0) < stamp_ns and -step_ns > self._reach_ns
            return Jump.RESET if -step_ns > RESET_NS or follows_late else None
        if self._count == 2 and is_false_start(self.first_ns, self._newest_stamp_ns, stamp_ns):
            return Jump.START
        if step_ns > self._reach_ns:
            return Jump.CLOCK if step_ns > OTHER_CLOCK_NS else Jump.GAP
        return None

    def resumes_at(self, stamp_ns: int, after_jump: "Timeline") -> bool:
        """Tell whether a stamp goes on from this timeline, rather than from one that left it."""
        ahead_ns = stamp_ns - self._newest_stamp_ns
        step_ns = stamp_ns - after_jump._newest_stamp_ns
        is_ahead = ahead_ns > 0 or (ahead_ns == 0 and self._rate.is_bursty)
        return is_ahead and ahead_ns <= abs(step_ns) and not 0 <= step_ns <= self._reach_ns

    def time_of(self, stamp_ns: int) -> int:
        """Return the time that the next message would have, given its stamp."""
        if self._newest_stamp_ns and stamp_ns - self._newest_stamp_ns > OTHER_CLOCK_NS:
            return self.newest_ns + self._rate.interval_ns
        return stamp_ns + self._offset_ns

    def advance(
        self,
        stamp_ns: int,
        arrival_ns: int,
        zero_ns: int | None = None,
        first_ns: int | None = None,
    ) -> Tick:
        """Place the next message.

        Args:
            stamp_ns: Its stamp.
            arrival_ns: Its arrival, which stands in if the stream has no stamps.
            zero_ns: Time zero, if the user gave it.
            first_ns: Otherwise, what the first message takes for time zero. Default: its own time.
        """
        if stamp_ns:
            time_ns = self.time_of(stamp_ns)
            if self._count > 1 and not self._newest_stamp_ns:
                self._rate, self.newest_ns = Rate(), time_ns
            self._offset_ns = time_ns - stamp_ns
            self._newest_stamp_ns = max(self._newest_stamp_ns, stamp_ns)
        else:
            time_ns = self._time_without_stamp(arrival_ns)
        if not self._count:
            self.first_ns = self.newest_ns = self._zero_ns = time_ns
            self._zero_ns = self._on_this_clock(first_ns)
        self._count += 1
        self.previous_ns, self.newest_ns = stamp_ns, max(self.newest_ns, time_ns)
        rate = self._rate
        rate.add(time_ns)
        elapsed_ns = time_ns - self._on_this_clock(zero_ns)
        repeat = self._count_repeat(stamp_ns)
        return Tick(stamp_ns, repeat, time_ns, elapsed_ns, rate.interval_ns, rate.is_bursty)

    @property
    def _reach_ns(self) -> int:
        """The longest step between two stamps that is no gap."""
        return self._rate.period_ns * 7 // 2 or RESET_NS

    def _on_this_clock(self, zero_ns: int | None) -> int:
        """Return a time zero, or the stream's own in place of one from another clock."""
        if zero_ns is None or abs(zero_ns - self.first_ns) > OTHER_CLOCK_NS:
            return self._zero_ns
        return zero_ns

    def _time_without_stamp(self, arrival_ns: int) -> int:
        if self._newest_stamp_ns and self._rate.interval_ns:
            return self.newest_ns + self._rate.interval_ns
        if self._arrival_offset_ns is None:
            self._arrival_offset_ns = self.newest_ns - arrival_ns
        return arrival_ns + self._arrival_offset_ns

    def _count_repeat(self, stamp_ns: int) -> int:
        repeat = self._repeats[stamp_ns] = self._repeats.pop(stamp_ns, -1) + 1
        if len(self._repeats) > _REMEMBERED_STAMPS:
            del self._repeats[next(iter(self._repeats))]
        return repeat
