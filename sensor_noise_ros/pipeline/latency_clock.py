"""The clock on which latency is counted: `/clock`, continued between its ticks."""

from collections import deque
from statistics import median

# Ticks closer together than this are pooled, as their arrival says little about the pace.
_SHORTEST_SPAN_NS = 10_000_000
_RECENT_SPANS = 15
_SLOWEST_PACE = 0.02


class LatencyClock:
    """Maps wall time to a time that advances as the simulation does, and never stands still.

    Until it is given a tick, it is the wall clock. It has no jumps back: a pause or a reset of the
    simulation only changes its offset from `/clock`.
    """

    def __init__(self, wall_ns: int = 0) -> None:
        self._anchor_ns = self._anchor_wall_ns = wall_ns
        self._pace = 1.0
        self._tick_ns: int | None = None
        self._span_start = (0, 0)
        # Wall time per simulated time: over whole spans, and since our last delivery in each.
        self._whole: deque[float] = deque(maxlen=_RECENT_SPANS)
        self._after_us: deque[float] = deque(maxlen=_RECENT_SPANS)

    def at(self, wall_ns: int) -> int:
        """Return this clock's time at a wall time."""
        return self._anchor_ns + round(self._pace * (wall_ns - self._anchor_wall_ns))

    def wall_time_of(self, time_ns: int) -> int:
        """Return the wall time at which this clock is expected to reach a time."""
        return self._anchor_wall_ns + round((time_ns - self._anchor_ns) / self._pace)

    def tick(self, simulated_ns: int, wall_ns: int, idle_since_ns: int | None) -> None:
        """Take a tick of `/clock`.

        Args:
            simulated_ns: The simulation's time.
            wall_ns: When the tick came.
            idle_since_ns: The wall time of our last delivery; None while a message is held.
        """
        if simulated_ns == self._tick_ns:
            return
        time_ns = self.at(wall_ns)
        if self._tick_ns is None or simulated_ns < self._tick_ns:
            self._span_start = (simulated_ns, wall_ns)
        else:
            step_ns = simulated_ns - self._tick_ns
            paused = time_ns - self._anchor_ns > 2 * max(step_ns, _SHORTEST_SPAN_NS)
            time_ns = time_ns if paused else self._anchor_ns + step_ns
            self._measure_pace(simulated_ns, wall_ns, idle_since_ns or 0)
        self._tick_ns, self._anchor_ns, self._anchor_wall_ns = simulated_ns, time_ns, wall_ns

    def follow_wall(self, wall_ns: int) -> None:
        """Run at the wall's pace again, until the next tick."""
        self._anchor_ns, self._anchor_wall_ns = self.at(wall_ns), wall_ns
        self._pace, self._tick_ns = 1.0, None

    def _measure_pace(self, simulated_ns: int, wall_ns: int, idle_since_ns: int) -> None:
        start_ns, start_wall_ns = self._span_start
        span_ns = simulated_ns - start_ns
        if span_ns < _SHORTEST_SPAN_NS:
            return
        self._span_start = (simulated_ns, wall_ns)
        self._whole.append((wall_ns - start_wall_ns) / span_ns)
        self._after_us.append((wall_ns - max(start_wall_ns, idle_since_ns)) / span_ns)
        # A lockstep simulator ticks a steady time after our delivery, so its ticks include our
        # own delay. Taking them for its pace would lengthen that delay without end. Where noise
        # or other nodes hide the pattern, our delay is still kept to a multiple of its own time.
        lockstep = 2 * _spread(self._after_us) < _spread(self._whole)
        slowest = max(median(self._after_us) * (1 if lockstep else 5), 1.0)
        self._pace = max(1 / max(min(median(self._whole), slowest), 1e-6), _SLOWEST_PACE)


def _spread(values: deque[float]) -> float:
    middle = median(values)
    return median(abs(value - middle) for value in values)
