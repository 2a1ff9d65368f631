"""Rigid motions as 4x4 matrices, and their twists (linear, then angular).

SciPy has rotations too, but loading them would double the memory of an IMU node.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sensor_noise_ros.maths.arrays import Floats

Vector = Sequence[float]
Quaternion = Sequence[float]  # x, y, z, w

_IDENTITY = np.eye(4)
_IS_ANGULAR = np.repeat([0.0, 1.0], 3)
# For each element of a twist, its part in the twist's 4x4 matrix, flattened.
_GENERATORS = np.zeros((6, 16))
_GENERATORS[range(6), (3, 7, 11, 9, 2, 4)] = 1
_GENERATORS[range(3, 6), (6, 8, 1)] = -1


def quaternion_product(a: Quaternion, b: Quaternion) -> Quaternion:
    """Return the rotation b, then a."""
    ax, ay, az, aw = a
    bx, by, bz, bw = b
    return (
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    )


def quaternion_from_vector(turn: Vector) -> Quaternion:
    """Return the rotation about a vector by its length."""
    angle = math.hypot(*turn)
    scale = math.sin(angle / 2) / angle if angle else 0.5
    return (turn[0] * scale, turn[1] * scale, turn[2] * scale, math.cos(angle / 2))


def quaternion_of(pose: Floats) -> Quaternion:
    """Return the rotation of a pose, with w >= 0."""
    (a, b, c), (d, e, f), (g, h, i) = pose[:3, :3].tolist()
    # Each row is the quaternion times one of its elements; the largest is the most exact.
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    diagonal = (rows[0][0], rows[1][1], rows[2][2], rows[3][3])
    x, y, z, w = rows[diagonal.index(max(diagonal))]
    length = math.copysign(math.hypot(x, y, z, w), w)
    return (x / length, y / length, z / length, w / length)


def pose_from(position: Vector, rotation: Quaternion) -> Floats:
    """Return the pose with a position and a quaternion of any length."""
    x, y, z, w = rotation
    s = 2 / (x * x + y * y + z * z + w * w)
    elements = (
        *(1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), position[0]),
        *(s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), position[1]),
        *(s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), position[2]),
        *(0.0, 0.0, 0.0, 1.0),
    )
    return np.array(elements).reshape(4, 4)


def pose_from_degrees(position: Vector, roll: float, pitch: float, yaw: float) -> Floats:
    """Return the pose with a position and turns about the fixed x, y and z axes, as in URDF."""
    x, y, z = map(math.radians, (roll, pitch, yaw))
    about_x, about_y, about_z = map(quaternion_from_vector, ((x, 0, 0), (0, y, 0), (0, 0, z)))
    return pose_from(position, quaternion_product(about_z, quaternion_product(about_y, about_x)))


def inverse(pose: Floats) -> Floats:
    """Return the inverse of a pose, or of each in a stack."""
    result = np.zeros(pose.shape)
    result[..., :3, :3] = turn = pose[..., :3, :3].swapaxes(-1, -2)
    result[..., :3, 3:] = -(turn @ pose[..., :3, 3:])
    result[..., 3, 3] = 1.0
    return result


def cross(a: Vector, b: Vector) -> Vector:
    """Return a × b, fifty times faster than NumPy does for one pair."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def exp(twist: Floats, seconds: ArrayLike) -> Floats:
    """Return the pose reached by holding a body twist for a time. Either may be a stack."""
    step = np.asarray(seconds, dtype=float)[..., None] * twist
    angle = np.maximum(np.sqrt((step * step) @ _IS_ANGULAR), 1e-4)[..., None, None]
    once = (step @ _GENERATORS).reshape(*step.shape[:-1], 4, 4)
    # The exponential series folds into the first three powers of the twist's matrix.
    second, third = 2 * (np.sin(angle / 2) / angle) ** 2, (angle - np.sin(angle)) / angle**3
    return _IDENTITY + once + (second * once + third * (once @ once)) @ once


def log(start: Vector, start_rotation: Quaternion, end: Vector, end_rotation: Quaternion) -> Vector:
    """Return the body twist that leads from one position and rotation to another in one second."""
    x, y, z, w = start_rotation
    back, scale = (-x, -y, -z), 2 / (x * x + y * y + z * z + w * w)
    offset: Vector = (end[0] - start[0], end[1] - start[1], end[2] - start[2])
    offset = _turned(offset, back, scale * w, scale)

    x, y, z, w = quaternion_product((*back, w), end_rotation)
    sine = math.copysign(math.hypot(x, y, z), w)
    angle = 2 * math.atan2(abs(sine), abs(w))
    scale = angle / sine if sine else 0.0
    turn = (x * scale, y * scale, z * scale)
    weight = (1 - angle * w / (2 * sine)) / angle**2 if angle > 1e-4 else 1 / 12
    return (*_turned(offset, turn, -0.5, weight), *turn)


def twist_at(twist: Floats, body_from_part: Floats) -> Floats:
    """Return the twist that a part fixed to a moving body has in its own axes."""
    linear = twist[:3] + cross(twist[3:].tolist(), body_from_part[:3, 3].tolist())
    return (np.array([linear, twist[3:]]) @ body_from_part[:3, :3]).ravel()


def _turned(vector: Vector, axis: Vector, first: float, second: float) -> Vector:
    """Return v + first·(a × v) + second·(a × (a × v)), the form of every series in a rotation."""
    x, y, z = once = cross(axis, vector)
    u, v, w = cross(axis, once)
    return (
        vector[0] + first * x + second * u,
        vector[1] + first * y + second * v,
        vector[2] + first * z + second * w,
    )
