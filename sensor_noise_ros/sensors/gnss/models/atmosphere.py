"""The delays of a signal on GPS L1, in metres, for unit vectors above the horizon."""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval

from sensor_noise_ros.maths.arrays import Floats

_LIGHT_SPEED = 299_792_458.0
# Klobuchar's coefficients as GPS broadcast them on 1 January 2022.
ALPHA = (1.211e-8, -7.451e-9, -5.960e-8, 1.192e-7)
BETA = (1.167e5, -2.458e5, -6.554e4, 1.114e6)
HUMIDITY = 0.7


def ionosphere(
    directions: Floats, latitude_deg: float, longitude_deg: float, gps_time: float
) -> Floats:
    """Return Klobuchar's delay: a floor at night, and half a cosine that peaks at 14:00."""
    east, north, up = directions.T
    # The model counts angles in half turns, and works where the signal pierces the ionosphere.
    azimuth, elevation = np.arctan2(east, north), np.arcsin(np.minimum(up, 1)) / np.pi
    arc = 0.0137 / (elevation + 0.11) - 0.022
    latitude = np.clip(latitude_deg / 180 + arc * np.cos(azimuth), -0.416, 0.416)
    longitude = longitude_deg / 180 + arc * np.sin(azimuth) / np.cos(np.pi * latitude)
    geomagnetic = latitude + 0.064 * np.cos(np.pi * (longitude - 1.617))

    local_time = (43_200 * longitude + gps_time) % 86_400
    phase = 2 * np.pi * (local_time - 50_400) / np.maximum(polyval(geomagnetic, BETA), 72_000)
    daylight = np.where(np.abs(phase) < 1.57, 1 - phase**2 / 2 + phase**4 / 24, 0)
    vertical = 5e-9 + np.maximum(polyval(geomagnetic, ALPHA), 0) * daylight
    return _LIGHT_SPEED * vertical * (1 + 16 * (0.53 - elevation) ** 3)


def troposphere(directions: Floats, latitude_deg: float, height: float) -> Floats:
    """Return Saastamoinen's delay in the standard atmosphere."""
    # Outside these heights the standard atmosphere's formulas fail.
    height = min(max(height, 0), 30_000)
    pressure_hpa = 1013.25 * (1 - 2.2557e-5 * height) ** 5.2568
    kelvin = 288.16 - 0.0065 * height
    vapour_hpa = 6.108 * HUMIDITY * math.exp((17.15 * kelvin - 4684) / (kelvin - 38.45))
    gravity = 1 - 0.00266 * math.cos(2 * math.radians(latitude_deg)) - 2.8e-7 * height
    dry = 0.0022768 * pressure_hpa / gravity
    wet = 0.002277 * (1255 / kelvin + 0.05) * vapour_hpa
    return (dry + wet) / directions[:, 2]
