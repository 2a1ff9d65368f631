"""The point layouts of real drivers, and a reader that shares no code with the package."""

import numpy as np
from support import build

from sensor_noise_ros import degrader
from sensor_noise_ros.maths import rigid

STAMP_NS = 1_700_000_000 * build.SECOND
_TYPES = {number: code for code, number in build.POINT_TYPES.items()}


def layout(step, others=""):
    """Return the dtype of x, y, z and fields written as `name:type@offset`; float32 by default."""
    fields = [each.split("@") for each in f"x@0 y@4 z@8 {others}".split()]
    names = [name.partition(":")[0] for name, _ in fields]
    formats = [name.partition(":")[2] or "f4" for name, _ in fields]
    offsets = [int(offset) for _, offset in fields]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": step})


def points_in(dtype, xyz, **others):
    """Return points whose padding and other fields hold arbitrary, but finite, bytes."""
    noise = np.random.default_rng(1).integers(1, 60, len(xyz) * dtype.itemsize, np.uint8)
    points = noise.view(dtype)
    for name, values in (dict(zip("xyz", np.transpose(xyz), strict=True)) | others).items():
        if name in dtype.names:
            points[name] = values
    return points


def message_of(points, stamp_ns=STAMP_NS, height=1):
    """Return the cloud of some points, with the bytes between their fields kept."""
    message = build.cloud(stamp_ns, points.reshape(height, -1))
    message.data = points.view(np.uint8).copy()
    return message


def bytes_of(message):
    """Return one row of bytes for each point."""
    rows = np.asarray(message.data).reshape(message.height, message.row_step)
    used = rows[:, : message.width * message.point_step]
    return np.ascontiguousarray(used).reshape(-1, message.point_step)


def read(message):
    order = ">" if message.is_bigendian else "<"
    fields = message.fields
    dtype = {
        "names": [each.name for each in fields],
        "formats": [
            (order + _TYPES[each.datatype], (each.count,) * (each.count > 1)) for each in fields
        ],
        "offsets": [each.offset for each in fields],
        "itemsize": message.point_step,
    }
    return bytes_of(message).ravel().view(np.dtype(dtype))


def xyz_of(points):
    return np.column_stack([points[name] for name in "xyz"]).astype(float)


def bytes_outside(message, *names):
    """Return each point's bytes with the first elements of some fields cleared."""
    rows = bytes_of(message).copy()
    for each in message.fields:
        if each.name in names:
            rows[:, each.offset : each.offset + int(_TYPES[each.datatype][1])] = 0
    return rows


def scattered(count, seed=0, azimuths=(-np.pi, np.pi)):
    """Return positions, and their ranges, azimuths and elevations."""
    generator = np.random.default_rng(seed)
    distance, azimuth = generator.uniform(5, 60, count), generator.uniform(*azimuths, count)
    elevation = generator.uniform(-0.3, 0.2, count)
    level = distance * np.cos(elevation)
    xyz = np.c_[level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)]
    return xyz, distance, azimuth, elevation


def fan(elevations_deg, columns):
    """Return a spinning lidar's rays, ring by ring and clockwise, with azimuths and rings."""
    rings, places = np.divmod(np.arange(len(elevations_deg) * columns), columns)
    azimuth = np.pi - (places + 0.5) * 2 * np.pi / columns
    elevation = np.radians(elevations_deg)[rings]
    level = np.cos(elevation)
    return (
        np.c_[level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)],
        azimuth,
        rings,
    )


def polar_of(xyz):
    x, y, z = xyz.T
    return np.linalg.norm(xyz, axis=1), np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def degraded(kind, message, params, twist=None):
    """Return a message with only some errors on, and check that the input is left as it was.

    With a `twist`, the sensor is at the vehicle's origin, which holds that twist.
    """
    params = {"preset": "ideal", **params}
    sensor = degrader(kind, params if twist is None else {"mount.x": 0.0, **params})
    stamp_ns = message.header.stamp.sec * build.SECOND + message.header.stamp.nanosec
    for step in range(-3, 1) if twist is not None else ():
        if (then_ns := stamp_ns + step * 50_000_000) >= 0:
            pose = rigid.exp(np.array(twist, float), step * 0.05)
            sensor.observe("odometry", build.odometry(then_ns, pose, twist[:3], twist[3:]))
    given = bytes(getattr(message, "data", b""))
    (output,) = build.degrade_all(sensor, [message])
    assert bytes(getattr(message, "data", b"")) == given
    return output


def assert_normal(errors, stddev):
    """Check the mean and the standard deviation, each to five sigma of its estimate."""
    assert abs(errors.mean()) < 5 * stddev / len(errors) ** 0.5
    assert abs(errors.std() / stddev - 1) < 5 / (2 * len(errors)) ** 0.5


def assert_share(found, count, share):
    assert abs(found - count * share) < 5 * (count * share * (1 - share)) ** 0.5
