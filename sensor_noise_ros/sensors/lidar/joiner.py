"""Collects the degraded slices of a turn until it is whole."""

from collections import Counter

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.point_times import LONGEST_SWEEP
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.sensors.lidar.joined_cloud import can_join, joined
from sensor_noise_ros.sensors.lidar.models.sweep import Slice
from sensor_noise_ros.sensors.lidar.settings import LidarSettings

# A slice belongs to the turn that holds the ray this share of it before its end. That is near
# its middle, but on no simple fraction, which rounding could put on either side of the seam.
_ANCHOR = 0.43


class Joiner:
    """Holds the slices of the turn in progress."""

    def __init__(self) -> None:
        self._slices: list[tuple[Message, dict[str, int]]] = []
        self._place, self._time_ns, self._period = 0.0, 0, 0.0

    def add(
        self, cloud: Message, covered: Slice, period: float, context: Context[LidarSettings]
    ) -> Message | None:
        """Take a slice, and return a turn if that is now over.

        A turn whose last slice was lost is over when the next begins, if that is within seconds.
        The points of a slice are counted when its turn goes out.
        """
        counts, context.counts = context.counts, {}
        if not covered.length:
            return None
        place = (covered.end - _ANCHOR * covered.length) % 1
        pause = (context.tick.time_ns - self._time_ns) * 1e-9
        follows, over = place > self._place and pause < self._period, []
        if self._slices and not (follows and can_join(self._slices[0][0], cloud)):
            over, self._slices = self._slices if pause < LONGEST_SWEEP else [], []
        self._slices.append((cloud, counts))
        self._place, self._time_ns = place, context.tick.time_ns
        # A pause must not be judged by a period that was measured from it.
        self._period = period or LONGEST_SWEEP
        # One turn goes out at a time, so a second waits, unless the next slice will end a third.
        can_wait = bool(over) and place + 2 * covered.length < 2
        if place + covered.length >= 1 and not can_wait:
            over, self._slices = self._slices, []
        if not over:
            return None
        total: Counter[str] = Counter()
        for _, each in over:
            total.update(each)
        context.counts = dict(total)
        return joined([each for each, _ in over], context.settings.scan.stamp == "start")
