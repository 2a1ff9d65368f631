"""When a subscription's messages came, which is before they are taken."""

import time
from collections import deque
from typing import Any

from sensor_noise_ros.nodes import transport

_LONGEST_WAIT_NS = 60_000_000_000
# Two hosts' clocks drift apart by less than one part in this many.
_DRIFT = 1000


class Arrivals:
    """Tells each message's arrival on the monotonic clock.

    Cyclone DDS does not: it gives zero on Humble, and the time of the take from Jazzy on. There the
    time of sending stands in. That may be on another host's clock, so it is moved by the shortest
    journey that any message has had.
    """

    def __init__(self) -> None:
        self._is_told = not transport.is_cyclone()
        self._empty_ns = self._taken_ns = time.monotonic_ns()
        self._offset_ns: int | None = None

    def note_empty(self, now_ns: int) -> None:
        """Take that no message waits, so that the next comes later."""
        self._empty_ns = now_ns

    def of(self, info: dict[str, Any], now_ns: int) -> int:
        """Return the arrival of the message just taken, given what the middleware knows of it."""
        if self._is_told:
            waited_ns = time.time_ns() - info["received_timestamp"]
            return now_ns - (waited_ns if 0 < waited_ns < _LONGEST_WAIT_NS else 0)
        sent_ns: int = info["source_timestamp"]
        arrival_ns = now_ns
        if self._offset_ns is not None:
            drift_ns = (now_ns - self._taken_ns) // _DRIFT
            arrival_ns = min(max(sent_ns + self._offset_ns + drift_ns, self._empty_ns), now_ns)
        self._offset_ns, self._taken_ns = arrival_ns - sent_ns, now_ns
        return arrival_ns


class OverflowWatch:
    """Notices that a queue in DDS ran full, for a middleware that does not count what it sheds.

    Attributes:
        count: How many messages were taken from a full queue.
    """

    def __init__(self) -> None:
        self.count = 0
        self._takes_ns: deque[int] = deque()

    def note(self, arrival_ns: int, now_ns: int, depth: int) -> None:
        """Take a message's times. The queue was full if it waited for all that fit before it."""
        self._takes_ns.append(now_ns)
        while len(self._takes_ns) > depth:
            self._takes_ns.popleft()
        self.count += 1 < depth == len(self._takes_ns) and arrival_ns < self._takes_ns[0]
