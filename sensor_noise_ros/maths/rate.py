"""The rate of a stream, measured from its stamps."""

from collections import deque
from collections.abc import Iterable, Sequence

# No sensor sends messages closer together than this, so they were stamped in one burst.
BURST_NS = 250_000
_MEASURED_STEPS = 31
# Steps that are this much shorter than others which keep coming lie within a burst too.
_BURST_RATIO = 20


class Rate:
    """Takes medians, which ignore gaps and jitter.

    Stamps come in bursts from a driver that reads several samples at once, and repeat under a
    clock that ticks more slowly than the sensor. A burst's time is shared among its messages.

    Attributes:
        interval_ns: The time that one message stands for; zero until the stream has shown it.
        period_ns: The time from one burst to the next. Without bursts, it is the interval.
    """

    def __init__(self) -> None:
        self.interval_ns = self.period_ns = 0
        self._start_ns: int | None = None
        self._count = 0
        self._steps: deque[int] = deque(maxlen=_MEASURED_STEPS)
        self._counts: deque[int] = deque(maxlen=_MEASURED_STEPS)

    @property
    def is_bursty(self) -> bool:
        """Whether the step between two stamps says nothing of the time between their samples."""
        return 3 * self.interval_ns < 2 * self.period_ns

    def add(self, time_ns: int) -> None:
        """Take the next message's time."""
        if self._start_ns is None:
            self._start_ns = time_ns
        elif time_ns - self._start_ns >= BURST_NS:
            self._steps.append(time_ns - self._start_ns)
            self._counts.append(self._count)
            self._start_ns, self._count = time_ns, 0
            self._measure()
        # A late message is no part of a burst.
        self._count += time_ns >= self._start_ns

    def _measure(self) -> None:
        steps: Sequence[int] = self._steps
        counts: Sequence[int] = self._counts
        ordered = sorted(steps)
        if len(ordered) > 3 and ordered[len(ordered) // 4] * _BURST_RATIO < ordered[-3]:
            steps, counts = _whole_bursts(steps, counts, ordered[-3] // 4)
            ordered = sorted(steps)
        self.interval_ns = self.period_ns = ordered[(len(ordered) - 1) // 2]
        if counts.count(1) < len(counts):
            shares = sorted(step // count for step, count in zip(steps, counts, strict=True))
            self.interval_ns = shares[len(shares) // 2]


def _whole_bursts(
    steps: Iterable[int], counts: Iterable[int], pause_ns: int
) -> tuple[list[int], list[int]]:
    """Return the time and the number of messages from each pause to the next."""
    times, sizes = [0], [0]
    for step, count in zip(steps, counts, strict=True):
        times[-1] += step
        sizes[-1] += count
        if step >= pause_ns:
            times.append(0)
            sizes.append(0)
    return times[1:-1], sizes[1:-1]
