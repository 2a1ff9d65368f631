"""The receiver's memory of its signals. Times are seconds of message time, and never go back."""

import enum
import math

from sensor_noise_ros.sensors.gnss.settings import Rtk

# The most jamming, in dB, under which the carrier gives a fixed and a float solution (assumed).
_FIXED_LOSS, _FLOAT_LOSS = 10.0, 15.0
# Before any stamp, and a number that JSON can say.
_ALWAYS = -1e12


class Quality(enum.IntEnum):
    """The kinds of solution, from worst to best."""

    NONE = 0
    SINGLE = 1
    FLOAT = 2
    FIXED = 3


class Spell:
    """Measures how long a condition has held.

    Attributes:
        since: When it was first seen to hold; None if it does not.
    """

    def __init__(self, *, held_before: bool) -> None:
        self.since = _ALWAYS if held_before else None

    def length(self, now: float, *, holds: bool) -> float:
        """Return the time since the condition was first seen to hold; negative if it does not."""
        if not holds:
            self.since = None
            return -math.inf
        if self.since is None:
            self.since = now
        # The error of a float must not make a wait one message longer.
        return round(now - self.since, 6)


class Tracker:
    """Falls to a worse solution at once, and takes time to recover. It starts converged."""

    def __init__(self) -> None:
        self.spells = [Spell(held_before=True) for _ in range(3)]
        self._signals, self._carrier, self._link_down = self.spells

    def quality(
        self, now: float, possible: Quality, loss_db: float, reacquisition_time: float, rtk: Rtk
    ) -> Quality:
        """Return the solution that the receiver has, given the best that the sky allows."""
        if self._signals.length(now, holds=possible > Quality.NONE) < reacquisition_time:
            possible = Quality.NONE
        age = self._link_down.length(now, holds=not (rtk.enabled and rtk.corrections))
        if not rtk.enabled or age >= rtk.float_age or loss_db > _FLOAT_LOSS:
            possible = min(possible, Quality.SINGLE)
        elif age >= rtk.fixed_age or loss_db > _FIXED_LOSS:
            possible = min(possible, Quality.FLOAT)
        if self._carrier.length(now, holds=possible is Quality.FIXED) < rtk.convergence_time:
            return min(possible, Quality.FLOAT)
        return possible
