"""Collects the degraded slices of a turn, and puts them together as one cloud."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sensor_noise_ros.messages.access import Message, new_sequence, replaced
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.messages.cloud_fields import declared_by
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.messages.point_times import LONGEST_SWEEP, point_times
from sensor_noise_ros.pipeline.context import Context
from .models.sweep import Slice
from .settings import LidarSettings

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


def can_join(one: Message, other: Message) -> bool:
    """Tell whether two clouds have the same frame and the same layout."""
    return _kind_of(one) == _kind_of(other)


def joined(slices: Sequence[Message], at_start: bool) -> Message:
    """Return one flat cloud, with the header of the first slice or the last, and times from it."""
    clouds = [Cloud(each) for each in slices]
    times = [point_times(cloud, stamp_of(each)) for cloud, each in zip(clouds, slices, strict=True)]
    like = slices[0 if at_start or (times[0] and times[0].starts_at_header) else -1]
    width = sum(cloud.count for cloud in clouds)
    storage, data = new_sequence(like, np.uint8, width * like.point_step)
    np.concatenate([cloud.point_bytes for cloud in clouds], out=data)
    shape = {"height": 1, "width": width, "row_step": len(data)}
    is_dense = all(each.is_dense for each in slices)
    whole = Cloud(replaced(like, data=storage, is_dense=is_dense, **shape))

    start = 0
    for own, each in zip(times, slices, strict=True):
        if own and not own.is_absolute:
            shift = (stamp_of(each) - stamp_of(like)) * (own.per_second / 1e9)
            places = slice(start, start + len(own.values))
            whole.put(own.name, places, own.values.astype(float) + shift)
        start += each.width * each.height
    return whole.message()


def _kind_of(message: Message) -> object:
    return message.header.frame_id, message.point_step, message.is_bigendian, declared_by(message)
