"""A stream's way through resets of time, changes of clock and stray stamps."""

import copy
from dataclasses import dataclass, field

from sensor_noise_ros.maths.timeline import OTHER_CLOCK_NS, RESET_NS, Jump, Tick, Timeline
from sensor_noise_ros.pipeline.timing import TimingModel

# A jump that this many messages have followed is real.
_CONFIRMING_MESSAGES = 8


@dataclass
class Epoch:
    """What a stream's messages leave for the next, from one reset of time to the next.

    Attributes:
        number: How often time had been reset.
        scenario_zero_ns: The time at which the scenario started, unless `time_zero` says it.
        is_shared: Whether the rig's other sensors have had their say in that.
    """

    number: int = 0
    timeline: Timeline = field(default_factory=Timeline)
    timing: TimingModel = field(default_factory=TimingModel)
    scenario_zero_ns: int | None = None
    is_shared: bool = False


class Epochs:
    """Takes each jump of the stamps for real at once, and undoes it if they come back.

    Only the next stamp tells a stray from a reset, and waiting for it would make the result depend
    on when it arrives.

    Attributes:
        now: The epoch of the latest message.
    """

    def __init__(self) -> None:
        self.now = Epoch()
        self._before_jump: Epoch | None = None
        self._since_jump = 0
        self._given_zero_ns: int | None = None

    def jump_to(self, stamp_ns: int) -> Jump | None:
        """Tell how the next stamp would break with those so far, if it would."""
        before = self._before_jump
        if before and stamp_ns and before.timeline.resumes_at(stamp_ns, self.now.timeline):
            return Jump.RETURN
        return self.now.timeline.jump_to(stamp_ns)

    def offered_zero(self, stamp_ns: int) -> int | None:
        """Return the scenario zero to agree on with other sensors before a message, if any.

        After a jump, that waits for a second stamp, so that a stray never reaches the others.
        """
        now = self.now
        if now.is_shared or not stamp_ns or self._given_zero_ns is not None:
            return None
        if self.jump_to(stamp_ns) not in (None, Jump.GAP):
            return None
        own_ns = now.scenario_zero_ns
        return now.timeline.time_of(stamp_ns) if own_ns is None else own_ns

    def share_zero(self, zero_ns: int) -> None:
        """Count the scenario, and the drifts of a stream that is yet to start, from a zero."""
        self._given_zero_ns = zero_ns

    def forget_zero(self) -> None:
        """Let the next scenario find a zero of its own."""
        self._given_zero_ns = None
        for epoch in filter(None, (self.now, self._before_jump)):
            epoch.scenario_zero_ns, epoch.is_shared = None, False

    def advance(
        self, stamp_ns: int, arrival_ns: int, time_zero_ns: int | None, *, needs_zero: bool
    ) -> tuple[Tick, Jump | None]:
        """Place the next message.

        Args:
            stamp_ns: Its stamp.
            arrival_ns: Its arrival, which stands in if the stream has no stamps.
            time_zero_ns: Time zero, if the user gave it.
            needs_zero: Whether a scenario runs that has none.
        """
        jump = self.jump_to(stamp_ns)
        if jump is Jump.RETURN and self._before_jump:
            self.now, self._before_jump = self._before_jump, None
        elif jump:
            self._before_jump, self._since_jump = copy.deepcopy(self.now), 0
            if jump in (Jump.RESET, Jump.START):
                self.now = self._next_epoch(stamp_ns, jump)
        elif self._before_jump:
            self._since_jump += 1
            if self._since_jump == _CONFIRMING_MESSAGES:
                self._before_jump = None

        now = self.now
        if self._given_zero_ns is not None:
            now.scenario_zero_ns, now.is_shared = self._given_zero_ns, True
            self._given_zero_ns = None
        tick = now.timeline.advance(stamp_ns, arrival_ns, time_zero_ns, now.scenario_zero_ns)
        if not needs_zero:
            now.scenario_zero_ns, now.is_shared = None, False
        elif now.scenario_zero_ns is None:
            now.scenario_zero_ns = tick.time_ns
        return tick, jump

    def _next_epoch(self, stamp_ns: int, jump: Jump) -> Epoch:
        """Keep the scenario's zero, so that a loop repeats it, unless it is now out of reach."""
        old, is_reset = self.now, jump is Jump.RESET
        new = Epoch(
            old.number + is_reset, timing=TimingModel(after_reset=True) if is_reset else old.timing
        )
        zero_ns = old.scenario_zero_ns
        was_false = not is_reset and (zero_ns == old.timeline.first_ns or not old.is_shared)
        if zero_ns is not None and 0 <= stamp_ns - zero_ns <= OTHER_CLOCK_NS and not was_false:
            new.scenario_zero_ns, new.is_shared = zero_ns, old.is_shared
        if is_reset and old.timeline.previous_ns == 0 and stamp_ns <= RESET_NS:
            # That zero was the simulator's first stamp, and not a missing one.
            new.timeline.advance(0, 0, None, new.scenario_zero_ns)
        return new
