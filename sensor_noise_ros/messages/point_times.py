"""The per-point time of each lidar driver.

Names do not tell the meaning: `timestamp` is absolute seconds from a Hesai, absolute nanoseconds
from a Livox and a 64-bit integer from Isaac Sim. So the type and the values decide.
"""

import math
from dataclasses import dataclass

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_copy
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.messages.header import stamp_of, with_stamp

TIME_FIELDS = ("time", "t", "timestamp", "time_stamp", "offset_time", "time_offset", "timestamps")
LONGEST_SWEEP = 2.0


@dataclass(frozen=True)
class PointTimes:
    """A cloud's time field, and its convention.

    Attributes:
        name: The field's name.
        values: Its values.
        per_second: Its units in a second.
        is_absolute: Whether it counts from the clock's zero, not from the header's stamp.
        is_blank: Whether every point has the same time, zero or the stamp, as in a snapshot.
    """

    name: str
    values: Array
    per_second: int
    is_absolute: bool
    is_blank: bool

    @property
    def starts_at_header(self) -> bool:
        """Whether the field cannot hold a time before the header's stamp."""
        return self.values.dtype.kind == "u" and not self.is_absolute

    def seconds(self, stamp_ns: int) -> Array:
        """Return each point's time from a header's stamp, as float32."""
        if self.is_absolute:
            seconds = (self.values - stamp_ns * (self.per_second / 1e9)).astype(np.float32)
            # A zero among absolute times is a point with no time.
            seconds[self.values == 0] = 0
        else:
            seconds = work_copy(self.values, np.float32)
        if self.per_second != 1:
            seconds *= np.float32(1 / self.per_second)
        return seconds

    def encoded(self, seconds: Array, stamp_ns: int) -> Array:
        """Return times from a header's stamp in the field's convention."""
        if self.per_second == 1 and not self.is_absolute:
            return seconds
        values: Array = np.multiply(seconds, self.per_second, dtype=float)
        if self.is_absolute and self.values.dtype.kind != "f":
            return np.maximum(np.rint(values).astype(np.int64) + stamp_ns, 0)
        if self.is_absolute:
            values += stamp_ns * (self.per_second / 1e9)
        return values

    def shifted(self, shift_ns: int) -> Array:
        """Return absolute times moved with their header. Zeros stay."""
        moved: Array
        if self.values.dtype.kind != "f":
            moved = np.maximum(self.values.astype(np.int64) + shift_ns, 0).astype(self.values.dtype)
        else:
            moved = self.values + shift_ns * (self.per_second / 1e9)
        return np.where(self.values == 0, self.values, moved)


def point_times(cloud: Cloud, stamp_ns: int) -> PointTimes | None:
    """Return a cloud's per-point times, if it has a field for them."""
    name = cloud.first_of(TIME_FIELDS)
    if not name:
        return None
    values = cloud.column(name)
    is_float, is_wide = values.dtype.kind == "f", values.dtype.itemsize == 8
    first, last = _span(values)
    if not math.isfinite(first + last) or (is_wide and first <= 0 <= last and first < last):
        first, last = _span(values[np.isfinite(values) & (values != 0)])
    if first == last == 0:
        # With no value to go by, follow the drivers. Of them, only Livox has a `tag`.
        is_absolute = is_wide and name == "timestamp"
        in_seconds = is_float and not (is_absolute and "tag" in cloud.fields)
        return PointTimes(name, values, 1 if in_seconds else 10**9, is_absolute, is_blank=True)

    stamp = stamp_ns * 1e-9
    is_stamp_in_ns = last > 1e6 and abs(last * 1e-9 - stamp) < LONGEST_SWEEP
    in_seconds = is_float and last < 2**32 and last - first < 1000 and not is_stamp_in_ns
    per_second = 1 if in_seconds else 10**9
    start = first / per_second
    is_absolute = is_wide and (start > LONGEST_SWEEP or abs(start - stamp) < abs(start))
    is_blank = is_absolute and first == last and abs(start - stamp) < 1e-6
    return PointTimes(name, values, per_second, is_absolute, is_blank)


def restamped(message: Message, stamp_ns: int) -> Message:
    """Return a cloud with another stamp, and with absolute point times moved as far."""
    shift_ns = stamp_ns - stamp_of(message)
    if shift_ns and any(field.name.lower() in TIME_FIELDS for field in message.fields):
        cloud = Cloud(message)
        is_wide = cloud.fields[cloud.first_of(TIME_FIELDS)].dtype.itemsize == 8
        times = point_times(cloud, stamp_of(message)) if is_wide else None
        if times and times.is_absolute:
            cloud = cloud.copy()
            cloud.put(times.name, slice(None), times.shifted(shift_ns))
            message = cloud.message()
    return with_stamp(message, stamp_ns)


def _span(values: Array) -> tuple[float, float]:
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
