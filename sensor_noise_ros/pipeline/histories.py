"""The recent messages of a kind's further input, and which of them belongs to a stamp."""

from collections import deque

from sensor_noise_ros.maths.timeline import RESET_NS
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.header import stamp_of

# Whether an input has reached a stamp, and the stamp that it has come to.
Progress = tuple[bool, int | None]


class InForce:
    """Messages that each hold until the next, such as calibrations."""

    def __init__(self) -> None:
        self._kept: deque[tuple[int, Message]] = deque(maxlen=256)
        self._previous_ns: int | None = None

    def add(self, message: Message) -> None:
        """Take a message."""
        self._kept.append((stamp_of(message), message))

    def at(self, stamp_ns: int) -> Message | None:
        """Return the one with a stamp, or else the one in force then, or the first."""
        in_force = (message for stamp, message in reversed(self._kept) if stamp <= stamp_ns)
        return next(in_force, self._kept[0][1] if self._kept else None)

    def progress(self, stamp_ns: int) -> Progress:
        """Count one as on its way only if they have been coming in pairs with the data."""
        if not self._kept:
            return False, None
        newest_ns = self._kept[-1][0]
        paired = any(stamp == self._previous_ns for stamp, _ in reversed(self._kept))
        return newest_ns >= stamp_ns or not paired, newest_ns

    def settle(self, stamp_ns: int) -> None:
        """Note that the data of a stamp goes ahead."""
        self._previous_ns = stamp_ns

    def restart(self, stamp_ns: int) -> None:
        """Forget those from before a reset. The latest stays: it may be published only once."""
        latest = list(self._kept)[-3:]
        self._kept.clear()
        current = [each for each in latest if abs(each[0] - stamp_ns) <= RESET_NS]
        self._kept.extend(current or latest[-1:])


class Simultaneous:
    """Messages that belong only to data of about their own stamp, such as depth images."""

    def __init__(self, tolerance_ns: int) -> None:
        self._tolerance_ns = tolerance_ns
        self._kept: deque[tuple[int, Message]] = deque(maxlen=16)

    def add(self, message: Message) -> None:
        """Take a message."""
        self._kept.append((stamp_of(message), message))

    def at(self, stamp_ns: int) -> Message | None:
        """Return the one nearest to a stamp, if one is near."""
        nearest = min(reversed(self._kept), key=lambda each: abs(each[0] - stamp_ns), default=None)
        return nearest[1] if nearest and abs(nearest[0] - stamp_ns) <= self._tolerance_ns else None

    def progress(self, stamp_ns: int) -> Progress:
        """Wait for one that is well within the tolerance."""
        newest_ns = if_near(self._kept[-1][0], stamp_ns) if self._kept else None
        return newest_ns is not None and newest_ns >= stamp_ns - self._tolerance_ns // 4, newest_ns

    def settle(self, stamp_ns: int) -> None:
        """Let go of those that no later data can use."""
        while len(self._kept) > 1 and self._kept[1][0] <= stamp_ns:
            self._kept.popleft()

    def restart(self, stamp_ns: int) -> None:
        """Forget those from before a reset."""
        near = [each for each in self._kept if each[0] - stamp_ns <= RESET_NS]
        self._kept = deque(near, self._kept.maxlen)


def if_near(reached_ns: int | None, stamp_ns: int) -> int | None:
    """Count an input on another clock altogether as absent."""
    return reached_ns if reached_ns is not None and abs(reached_ns - stamp_ns) <= RESET_NS else None
