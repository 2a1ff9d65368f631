"""Drives at a steady twist, and how far degraded odometry strays from them."""

import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation
from support import build

from sensor_noise_ros import degrader
from sensor_noise_ros.maths.rigid import pose_from_degrees
from sensor_noise_ros.messages.geometry import odometry_sample

START = pose_from_degrees((4000, -2500, 30), 0, 0, 25)


def screw(twist, seconds):
    motion = np.zeros((4, 4))
    motion[:3, :3], motion[:3, 3] = np.cross(np.eye(3), twist[3:]), twist[:3]
    return expm(motion * seconds)


def drive(twist, times, start=START, world_axes=False):
    poses = [start @ screw(twist, time) for time in times]
    return [
        build.odometry(
            round((100 + time) * 1e9),
            pose,
            twist[:3],
            pose[:3, :3] @ twist[3:] if world_axes else twist[3:],
        )
        for time, pose in zip(times, poses, strict=True)
    ]


def wheels(params):
    return degrader("odometry", {"preset": "ideal", **params})


def poses(messages):
    return np.array([odometry_sample(each).pose() for each in messages])


def twists(messages):
    return np.array([odometry_sample(each).twist for each in messages])


def normalised_errors(degraded, clean):
    """Return the normalised squared errors of x, y and yaw, and of speed and yaw rate."""

    def normalised(error, covariance, axes):
        covariance = covariance.reshape(6, 6)[np.ix_(axes, axes)]
        return error[axes] @ np.linalg.solve(covariance, error[axes])

    pose, truth = poses([degraded, clean])
    turn = Rotation.from_matrix(pose[:3, :3] @ truth[:3, :3].T).as_rotvec()
    return (
        normalised(np.r_[(pose - truth)[:3, 3], turn], degraded.pose.covariance, [0, 1, 5]),
        normalised(np.subtract(*twists([degraded, clean])), degraded.twist.covariance, [0, 5]),
    )
