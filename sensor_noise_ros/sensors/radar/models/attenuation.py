"""What weather and a covered radome take from an echo."""

import math

import numpy as np

from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.params.common import Environment
from sensor_noise_ros.sensors.radar.settings import Blockage

# k and α of ITU-R P.838-3 for a level path and horizontal polarisation, then the coefficient of
# ITU-R P.840 for droplets at 15 °C, in dB/km for each g/m³.
_BANDS = {
    "24ghz": (0.14250, 1.01011, 0.3403),
    "60ghz": (0.86061, 0.76563, 1.9120),
    "77ghz": (1.13197, 0.71768, 2.9267),
    "79ghz": (1.15791, 0.71350, 3.0522),
}
# Droplets of radius r = 10 µm give a visibility V with 2·ρ·r / V of water, in g/m³ here.
_FOG_WATER_BY_VISIBILITY = 20.0


def specific_attenuation(environment: Environment, band: str) -> float:
    """Return the loss one way, in dB/km. Snow counts as rain while it melts; ice absorbs little."""
    k, alpha, per_water = _BANDS[band]
    rate = environment.rain + (environment.snow if environment.temperature >= 0 else 0.0)
    water = _FOG_WATER_BY_VISIBILITY / environment.visibility if environment.visibility else 0.0
    return k * math.pow(rate, alpha) + per_water * water


def blockage_loss(azimuth: Floats, blockage: Blockage) -> Floats:
    """Return the loss in dB at each bearing."""
    is_covered = polar.within_sector(azimuth, blockage.azimuth_deg, blockage.width_deg)
    return np.where(is_covered, blockage.loss, 0.0)
