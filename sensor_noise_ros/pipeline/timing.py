"""The way from a sensor to the stack: when a message arrives, how often, and with what stamp."""

import math
from typing import NamedTuple

from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.maths.timeline import Tick
from sensor_noise_ros.params.common import Dropout, StreamSettings, Timing


class Transit(NamedTuple):
    """What the driver and the network do to one message.

    Attributes:
        delay_ns: Its latency.
        stamp_error_ns: What is added to its stamp.
        earlier_due_ns: The time by which it makes all earlier messages due, if it does.
        copies: How often it is delivered.
        loss: The injected fault that takes it, if any.
    """

    delay_ns: int
    stamp_error_ns: int
    earlier_due_ns: int | None
    copies: int
    loss: str


class TimingModel:
    """Decides each message's timing and loss, from one reset of time to the next."""

    def __init__(self, *, after_reset: bool = False) -> None:
        self._after_reset, self._is_shortened = after_reset, False
        self._latest_due_ns: int | None = None
        self._newest_ns = self._newest_jittered_ns = 0
        self._lost_last: bool | None = None
        self._latest_period: tuple[float, int] | None = None

    def shorten(self) -> None:
        """Take a shorter latency at once, rather than queue behind what the longer one holds."""
        self._latest_due_ns, self._is_shortened = None, True

    def decide(self, settings: StreamSettings, device: Rng, tick: Tick, arrival_ns: int) -> Transit:
        """Draw everything, also for a lost message, so that its loss changes no other."""
        stamp_rng = device.at(tick.stamp_ns)
        rng = stamp_rng.at(tick.repeat) if tick.repeat else stamp_rng
        delay_ns, earlier_due_ns = self._delay_ns(settings.timing, arrival_ns, rng), None
        if self._after_reset or self._is_shortened:
            earlier_due_ns = arrival_ns + (0 if self._after_reset else delay_ns)
            self._after_reset = self._is_shortened = False
        stamp_error_ns = self._stamp_error_ns(settings.timing, tick, stamp_rng)
        loss = "dropout" if self._loses(settings.dropout, rng) else ""

        faults, copies = settings.stream, 1
        if faults.max_rate and self._exceeds(faults.max_rate, tick):
            loss = "lower rate"
        if faults.duplicate and rng.uniforms("duplicate", 1)[0] < faults.duplicate:
            copies = 2
        if faults.reorder and rng.uniforms("reorder", 1)[0] < faults.reorder:
            # Just enough for the next message to overtake it.
            delay_ns += tick.interval_ns * 3 // 2
        return Transit(delay_ns, stamp_error_ns, earlier_due_ns, copies, loss)

    def _delay_ns(self, timing: Timing, arrival_ns: int, rng: Rng) -> int:
        """Return a delay, lengthened if it would overtake an earlier one.

        Delays are log-normal: never negative, with the long tail of real drivers and networks.
        """
        seconds = timing.latency
        if timing.latency_jitter:
            # Delays that scatter cannot average zero, so jitter alone brings a mean of its size.
            mean = timing.latency or timing.latency_jitter
            spread = math.sqrt(2 * math.log(math.hypot(1, timing.latency_jitter / mean)))
            seconds = mean * math.exp(spread * (rng.normals("latency", 1)[0] - spread / 2))
        due_ns = arrival_ns + round(seconds * 1e9)
        if self._latest_due_ns is None or due_ns > self._latest_due_ns:
            self._latest_due_ns = due_ns
        return (due_ns if timing.allow_reorder else self._latest_due_ns) - arrival_ns

    def _stamp_error_ns(self, timing: Timing, tick: Tick, rng: Rng) -> int:
        """Return the error of a clock that jitters, is offset, and runs fast or slow."""
        jitter_ns = 0
        if timing.stamp_jitter:
            jitter_ns = round(timing.stamp_jitter * 1e9 * rng.normals("stamp jitter", 1)[0])
            if not timing.allow_reorder:
                jitter_ns = self._in_order(tick.stamp_ns, tick.stamp_ns + jitter_ns) - tick.stamp_ns
        if tick.stamp_ns > self._newest_ns:
            self._newest_ns, self._newest_jittered_ns = tick.stamp_ns, tick.stamp_ns + jitter_ns
        period_ns = round(timing.resync_period * 1e9)
        adrift_ns = tick.elapsed_ns % period_ns if period_ns else tick.elapsed_ns
        drift_ns = timing.clock_drift_ppm * 1e-6 * adrift_ns
        return jitter_ns + round(timing.clock_offset * 1e9 + drift_ns)

    def _in_order(self, stamp_ns: int, jittered_ns: int) -> int:
        # A microsecond keeps stamps apart under any drift, and in stacks that hold them as floats.
        if stamp_ns > self._newest_ns:
            gap_ns = min(1000, stamp_ns - self._newest_ns)
            return max(jittered_ns, self._newest_jittered_ns + gap_ns)
        if stamp_ns < self._newest_ns:
            return min(jittered_ns, self._newest_jittered_ns - 1)
        return self._newest_jittered_ns

    def _loses(self, dropout: Dropout, rng: Rng) -> bool:
        """Step Gilbert's two-state chain, set by its share of losses and their mean run."""
        chance = share = dropout.probability
        if dropout.burst_length > 1 and share not in (0, 1) and self._lost_last is not None:
            # A large share cannot be had with short bursts; then the share wins.
            recovery = min(1 / dropout.burst_length, (1 - share) / share)
            chance = 1 - recovery if self._lost_last else recovery * share / (1 - share)
        self._lost_last = chance > 0 and rng.uniforms("dropout", 1)[0] < chance
        return self._lost_last

    def _exceeds(self, rate: float, tick: Tick) -> bool:
        """Tell whether a message is not the first of its period, counted from time zero."""
        # Half an interval keeps stamps that fall on a period's edge from flickering across it.
        period = int((tick.elapsed_ns + tick.interval_ns // 2) * 1e-9 * rate // 1)
        previous, self._latest_period = self._latest_period, (rate, period)
        return previous == self._latest_period
