"""What ideal range sensors and an ideal GNSS receiver measure, each from one frozen pose."""

import math

import numpy as np
from numpy.typing import ArrayLike
from pymap3d import enu2geodetic

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.tools.scene.rays import cast, probe
from sensor_noise_ros.tools.scene.vehicle import sensor_motion, world_from_sensor

# Latitude and longitude (degrees) and height above the WGS 84 ellipsoid of the world's origin.
WORLD_ORIGIN = (48.0, 11.0, 500.0)

LIDAR_RANGE = 100.0
RADAR_RANGE = 150.0
ULTRASONIC_MIN_RANGE, ULTRASONIC_MAX_RANGE = 0.2, 5.0
ULTRASONIC_FIELD_OF_VIEW = math.radians(30.0)


def _fan(azimuths_deg: ArrayLike, elevations_deg: ArrayLike) -> Floats:
    azimuth, elevation = np.radians(np.meshgrid(azimuths_deg, elevations_deg)).reshape(2, -1)
    level = np.cos(elevation)
    return np.column_stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)])


# Ring by ring from the top, and clockwise from the rear, as CARLA orders its points.
_LIDAR_RAYS = _fan(180 - (np.arange(1024) + 0.5) * 360 / 1024, np.linspace(10, -25, 32))
_RADAR_RAYS = _fan(np.linspace(-60, 60, 81), (0.5, 3.5))
_ULTRASONIC_RAYS = _fan(np.linspace(-0.5, 0.5, 31) * math.degrees(ULTRASONIC_FIELD_OF_VIEW), (0,))


def lidar_points(time: float) -> Floats:
    """Return rows of x, y, z and intensity (0 to 1), with misses left out."""
    pose = world_from_sensor("lidar", time)
    ranges, faces = probe(pose[:3, 3], _LIDAR_RAYS @ pose[:3, :3].T)
    seen = ranges <= LIDAR_RANGE
    return np.column_stack([_LIDAR_RAYS[seen] * ranges[seen, None], faces["reflectivity"][seen]])


def radar_points(time: float) -> Floats:
    """Return rows of x, y, z, range rate (positive when receding) and cross-section (dBsm)."""
    pose, velocity, *_ = sensor_motion("radar", time)
    ranges, faces = probe(pose[:3, 3], _RADAR_RAYS @ pose[:3, :3].T)
    seen = (ranges <= RADAR_RANGE) & np.isfinite(faces["rcs"])
    rays = _RADAR_RAYS[seen]
    return np.column_stack([rays * ranges[seen, None], -rays @ velocity, faces["rcs"][seen]])


def ultrasonic_range(time: float) -> float:
    """Return the distance to the nearest surface in a level fan, or inf if it is out of range."""
    pose = world_from_sensor("ultrasonic", time)
    nearest = float(cast(pose[:3, 3], _ULTRASONIC_RAYS @ pose[:3, :3].T).min())
    return nearest if nearest <= ULTRASONIC_MAX_RANGE else math.inf


def gnss_position(time: float) -> tuple[float, float, float]:
    """Return the antenna's latitude and longitude in degrees, and its ellipsoidal height."""
    position = world_from_sensor("gnss", time)[:3, 3]
    latitude, longitude, height = map(float, enu2geodetic(*position, *WORLD_ORIGIN))
    return latitude, longitude, height
