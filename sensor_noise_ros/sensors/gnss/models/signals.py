"""What the air, the buildings of a street and a jammer do to a signal on GPS L1.

Directions are unit vectors above the horizon, and delays are in metres. Strengths are
carrier-to-noise densities in dB-Hz, assumed as usual for a patch antenna and a mass-market
receiver.
"""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval
from pymap3d import geodetic2ecef

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.rng import Rng

_LIGHT_SPEED = 299_792_458.0
# Klobuchar's coefficients as GPS broadcast them on 1 January 2022.
ALPHA = (1.211e-8, -7.451e-9, -5.960e-8, 1.192e-7)
BETA = (1.167e5, -2.458e5, -6.554e4, 1.114e6)
HUMIDITY = 0.7

_BUILDING_LENGTH = 40.0

USUAL_STRENGTH = 45.0
WEAKEST_TRACKED = 25.0
_AT_HORIZON, _GAIN_AT_ZENITH, _LOSS_PER_REFLECTION = 38.0, 10.0, 6.0
_USUAL_THERMAL_STDDEV = 0.3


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


def roofs(rng: Rng, latitude_deg: float, longitude_deg: float, mean_height: float) -> Floats:
    """Return the heights to the left and right, which belong to the place and not to the time."""
    # Earth-fixed cells have no seam at the poles or the date line.
    cell = (
        round(float(axis) / _BUILDING_LENGTH)
        for axis in geodetic2ecef(latitude_deg, longitude_deg, 0.0)
    )
    return mean_height * (0.5 + np.array(rng.at(*cell).uniforms("roofs", 2)))


def street_paths(
    directions: Floats, heading: float, width: float, heights: Floats
) -> tuple[Floats, Floats]:
    """Return each signal's number of reflections, infinite if it is hidden, and its extra path.

    Args:
        directions: Unit vectors to the satellites.
        heading: The street's direction, in radians anticlockwise from east.
        width: The distance between the walls.
        heights: Those of the left and right wall, above the antenna.
    """
    leftward = directions[:, 1] * math.cos(heading) - directions[:, 0] * math.sin(heading)
    across = np.abs(leftward)
    # Traced back from the antenna, a ray meets the walls at 1, 3 and 5 times `rise / across`.
    rise = directions[:, 2] * width / 2
    near, far = np.where(leftward > 0, heights[:, None], heights[::-1, None]) * across
    direct = rise >= near
    once = (rise < far) & (3 * rise >= near)
    twice = (3 * rise < far) & (5 * rise >= near)
    reflections = np.where(direct, 0, np.where(once, 1, np.where(twice, 2, np.inf)))
    # Each reflection moves the antenna's mirror image one width further from the satellite.
    return reflections, np.where(np.isinf(reflections), 0, reflections) * width * across


def strengths(directions: Floats, reflections: Floats) -> Floats:
    """Return each signal's strength without jamming."""
    return _AT_HORIZON + _GAIN_AT_ZENITH * directions[:, 2] - _LOSS_PER_REFLECTION * reflections


def jamming_stddev(loss_db: float) -> float:
    """Return the noise that jamming adds to a usual range, whose variance goes as N₀/C."""
    return _USUAL_THERMAL_STDDEV * math.sqrt(10 ** (loss_db / 10) - 1)
