"""False returns from the particles near the sensor.

Rain, snow and the intensity are a VLP-16's, as measured by Linnhoff et al. (Sensors 22:5266) and
held in OpenMSL's lidar model. Fog and dust are assumed.
"""

import math

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.params.common import Environment
from sensor_noise_ros.sensors.common.weather import haze_extinction
from sensor_noise_ros.sensors.lidar.models.echoes import Echoes, Label
from sensor_noise_ros.sensors.lidar.models.point_draws import chosen_points, point_normals

# False returns a ray, for each mm/h.
_RAIN_RATE, _SNOW_RATE = 1.69e-4, 1.569e-2
# A false return is as likely as being scattered within this many metres.
_FOG_DEPTH, _DUST_DEPTH = 0.5, 1.0
# Mean and standard deviation of the logarithm of the range in metres.
_LOG_RANGE, _LOG_RANGE_STDDEV = 1.362, 0.784
_REFLECTIVITY = 0.69 / 255


def add_backscatter(
    echoes: Echoes,
    free_paths: Array,
    full_scale: float,
    environment: Environment,
    factor: float,
    rng: Rng,
) -> None:
    """Offer the echoes of each kind of weather, where they lie within a ray's free path."""
    chances = {
        Label.FOG: -math.expm1(-haze_extinction(environment.visibility) * _FOG_DEPTH),
        Label.DUST: -math.expm1(-haze_extinction(environment.dust_visibility) * _DUST_DEPTH),
        Label.RAIN: _RAIN_RATE * environment.rain,
        Label.SNOW: _SNOW_RATE * environment.snow,
    }
    for label, chance in chances.items():
        if chance * factor:
            (rays,) = chosen_points(rng, label.name, len(free_paths), chance * factor).nonzero()
            normals = point_normals(rng, f"{label.name} range", len(rays))
            ranges = np.exp(_LOG_RANGE + _LOG_RANGE_STDDEV * normals)
            in_front = ranges < free_paths[rays]
            echoes.offer(rays[in_front], ranges[in_front], _REFLECTIVITY * full_scale, label)
