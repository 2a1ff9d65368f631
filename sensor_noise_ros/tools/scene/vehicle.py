"""The drive in closed form, and where the sensors sit on the vehicle.

The lane is a straight, a quarter circle to the left and another straight. The vehicle follows it
smoothed by a Gaussian in time, so that every derivative exists. Times are in seconds.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import ndtr

from sensor_noise_ros.maths.arrays import Floats

GRAVITY = 9.80665
SPEED = 9.0
BEND_RADIUS = 19.0

_BEND_ENTRY = 0.5
_SMOOTHING = 0.25

# The body rocks on its springs, so that no axis of a rotation is ever trivially zero.
_PITCH_AMPLITUDE, _PITCH_FREQUENCY = math.radians(0.25), 2.9
_ROLL_AMPLITUDE, _ROLL_FREQUENCY = math.radians(0.5), 2.1

_MOUNT_KEYS = ("x", "y", "z", "roll_deg", "pitch_deg", "yaw_deg")

# Rig parameters. `base_link` is on the road under the rear axle; the camera's frame is optical.
MOUNTS = {
    sensor: {f"mount.{key}": value for key, value in zip(_MOUNT_KEYS, values, strict=True)}
    for sensor, values in {
        "camera": (1.9, 0.1, 1.5, -89.0, 0.0, -88.0),
        "lidar": (1.2, -0.15, 1.95, 0.0, 1.0, 2.0),
        "radar": (3.7, 0.3, 0.6, 0.0, 0.0, 3.0),
        "imu": (0.6, 0.2, 0.5, 0.0, 0.0, 0.0),
        "gnss": (-0.3, 0.35, 1.7, 0.0, 0.0, 0.0),
        "ultrasonic": (1.0, -0.9, 0.6, 0.0, 0.0, -90.0),
    }.items()
}


def transform(
    x: float = 0.0,
    y: float = 0.0,
    z: float = 0.0,
    roll_deg: float = 0.0,
    pitch_deg: float = 0.0,
    yaw_deg: float = 0.0,
) -> Floats:
    """Return the 4x4 pose of a position and of roll, pitch and yaw about fixed axes."""
    pose = np.eye(4)
    angles = (roll_deg, pitch_deg, yaw_deg)
    pose[:3, :3] = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    pose[:3, 3] = x, y, z
    return pose


# The street's frame starts where the bend does, with x along the first straight.
WORLD_FROM_STREET = transform(4000.0, -2500.0, 30.0, yaw_deg=25.0)


class Kinematics(NamedTuple):
    """The pose of a frame fixed to the vehicle, and its rates in its own axes."""

    world_from_frame: Floats
    velocity: Floats
    angular_velocity: Floats
    angular_acceleration: Floats
    specific_force: Floats


def vehicle_from_sensor(sensor: str) -> Floats:
    """Return the 4x4 mount of one of the sensors in `MOUNTS`."""
    return transform(*MOUNTS[sensor].values())


def world_from_vehicle(time: float) -> Floats:
    """Return the 4x4 pose of `base_link` in the east-north-up world."""
    return vehicle_motion(time).world_from_frame


def world_from_sensor(sensor: str, time: float) -> Floats:
    """Return the 4x4 pose of a sensor in the east-north-up world."""
    return sensor_motion(sensor, time).world_from_frame


def vehicle_motion(time: float) -> Kinematics:
    """Return the exact motion of `base_link`."""
    position, velocity, acceleration, jerk = _path(time - _BEND_ENTRY)
    turning = acceleration / velocity
    yaw = (float(np.angle(velocity)), turning.imag, (jerk / velocity - turning**2).imag)
    pitch = _rocking(_PITCH_AMPLITUDE, _PITCH_FREQUENCY, time)
    roll = _rocking(_ROLL_AMPLITUDE, _ROLL_FREQUENCY, time)

    rotation, spin, spin_rate = np.eye(3), np.zeros(3), np.zeros(3)
    for axis, (angle, rate, change) in zip(np.eye(3)[::-1], (yaw, pitch, roll), strict=True):
        turn = Rotation.from_rotvec(angle * axis).as_matrix()
        rotation = rotation @ turn
        spin = spin @ turn + rate * axis
        spin_rate = spin_rate @ turn + change * axis + np.cross(spin, rate * axis)

    street_from_vehicle = np.eye(4)
    street_from_vehicle[:3, :3] = rotation
    street_from_vehicle[:2, 3] = position.real, position.imag
    return Kinematics(
        WORLD_FROM_STREET @ street_from_vehicle,
        np.array([velocity.real, velocity.imag, 0.0]) @ rotation,
        spin,
        spin_rate,
        np.array([acceleration.real, acceleration.imag, GRAVITY]) @ rotation,
    )


def sensor_motion(sensor: str, time: float) -> Kinematics:
    """Return the exact motion of a sensor, with the effects of its lever arm."""
    pose, velocity, spin, spin_rate, force = vehicle_motion(time)
    mount = vehicle_from_sensor(sensor)
    rotation, arm = mount[:3, :3], mount[:3, 3]
    swing = np.cross(spin, arm)
    return Kinematics(
        pose @ mount,
        (velocity + swing) @ rotation,
        spin @ rotation,
        spin_rate @ rotation,
        (force + np.cross(spin_rate, arm) + np.cross(spin, swing)) @ rotation,
    )


def _rocking(amplitude: float, frequency: float, time: float) -> tuple[float, float, float]:
    angle = amplitude * math.sin(frequency * time)
    return angle, amplitude * frequency * math.cos(frequency * time), -(frequency**2) * angle


def _path(time: float) -> tuple[complex, complex, complex, complex]:
    """Return the position x + iy and three derivatives, `time` after entering the bend.

    The lane's direction is 1, then exp(iωt), then i. Each piece has a closed-form Gaussian mean.
    """
    rate = SPEED / BEND_RADIUS
    entry, leave = -time / _SMOOTHING, (math.pi / 2 / rate - time) / _SMOOTHING
    shift = 1j * rate * _SMOOTHING
    bend = np.exp(1j * rate * time + shift**2 / 2) * (ndtr(leave - shift) - ndtr(entry - shift))
    direction = ndtr(entry) + bend + 1j * ndtr(-leave)

    straights = 1j * _smooth_ramp(-leave) - _smooth_ramp(entry)
    position = SPEED * (_SMOOTHING * straights + (direction - 1) / (1j * rate))
    bend_rate = 1j * rate * bend + (_bell(entry) - 1j * _bell(leave)) / _SMOOTHING
    return position, SPEED * direction, 1j * rate * SPEED * bend, 1j * rate * SPEED * bend_rate


def _bell(x: float) -> float:
    return math.exp(-x * x / 2) / math.sqrt(math.tau)


def _smooth_ramp(x: float) -> float:
    return x * ndtr(x) + _bell(x)
