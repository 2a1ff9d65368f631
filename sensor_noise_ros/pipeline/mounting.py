"""The error with which a sensor is mounted."""

import math
from functools import lru_cache

import numpy as np

from sensor_noise_ros.maths import rigid
from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.params.common import Extrinsics, Mount, SensorSettings

# REP 103: a body frame points x forward and z up, an optical frame z forward and y down.
BODY_FROM_OPTICAL = rigid.pose_from((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))


@lru_cache(maxsize=64)
def pose_of(place: Extrinsics | Mount) -> Floats:
    """Return the pose that six parameters give, read-only."""
    position = (place.x, place.y, place.z)
    pose = rigid.pose_from_degrees(position, place.roll_deg, place.pitch_deg, place.yaw_deg)
    pose.setflags(write=False)
    return pose


def mounting_error(settings: SensorSettings, device_from_sensor: Floats, seconds: float) -> Floats:
    """Return ΔT, the sensor's true pose in its nominal frame, at a time since time zero.

    The drawn parts move the whole device, so that its sensors stay rigid with one another. The
    fixed part is the sensor's own.
    """
    extrinsics, device = settings.extrinsics, Rng(settings.seed, "device", settings.device)
    offset, turn, creep_way, creep_axis = np.reshape(device.normals("mounting", 12), (4, 3))
    offset = extrinsics.translation_stddev * offset + extrinsics.creep * seconds * _unit(creep_way)
    turn = extrinsics.rotation_stddev_deg * turn + extrinsics.creep_deg * seconds * _unit(
        creep_axis
    )
    drawn = rigid.pose_from(offset, rigid.quaternion_from_vector(np.radians(turn)))
    return rigid.inverse(device_from_sensor) @ drawn @ device_from_sensor @ pose_of(extrinsics)


def _unit(vector: Floats) -> Floats:
    return vector / math.hypot(*vector)
