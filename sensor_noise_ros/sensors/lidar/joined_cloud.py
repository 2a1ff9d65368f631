"""Slices of a turn, put together as one cloud."""

from collections.abc import Sequence

import numpy as np

from sensor_noise_ros.messages.access import Message, new_sequence, replaced
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.messages.cloud_fields import declared_by
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.messages.point_times import point_times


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
