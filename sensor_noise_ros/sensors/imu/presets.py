"""Grades and devices of IMU. docs/imu.md tells which figures have a source."""

import math
from collections.abc import Mapping

from sensor_noise_ros.params.common import standard_presets
from sensor_noise_ros.params.declaration import Value

_DEGREE = math.pi / 180
_G = 9.80665

_HEALTHY: Mapping[str, Value] = {
    "timing.latency": 0.0005,
    "timing.latency_jitter": 0.0001,
    "orientation.tilt_stddev_deg": 0.3,
    "orientation.correlation_time": 30.0,
    "orientation.heading_stddev_deg": 1.0,
    "orientation.heading_walk_deg": 0.05,
}


def _noise(triad: str, density: float, floor: float) -> dict[str, Value]:
    # Datasheets give no random walk. This one rises above the floor at five minutes.
    return {
        f"{triad}.noise_density": density,
        f"{triad}.bias_instability": floor,
        f"{triad}.random_walk": floor * math.sqrt(3 / 300),
    }


def _gyroscope_noise(deg_per_s_root_hz: float, deg_per_hour: float) -> dict[str, Value]:
    return _noise("gyroscope", deg_per_s_root_hz * _DEGREE, deg_per_hour * _DEGREE / 3600)


def _accelerometer_noise(micro_g_per_root_hz: float, micro_g: float) -> dict[str, Value]:
    return _noise("accelerometer", micro_g_per_root_hz * 1e-6 * _G, micro_g * 1e-6 * _G)


def _ranges(deg_per_s: float, g: float) -> dict[str, Value]:
    return {"gyroscope.range": deg_per_s * _DEGREE, "accelerometer.range": g * _G}


def _calibration(coarseness: float) -> dict[str, Value]:
    """Return what calibration leaves, as a multiple of an automotive unit's errors."""
    errors = {
        "gyroscope.bias_stddev": 0.002,
        "gyroscope.scale_stddev": 0.002,
        "gyroscope.cross_axis_stddev": 0.001,
        "gyroscope.temperature_bias": 0.005 * _DEGREE,
        "gyroscope.temperature_scale": 2e-5,
        "gyroscope.g_sensitivity": 0.01 * _DEGREE / _G,
        "accelerometer.bias_stddev": 0.02,
        "accelerometer.scale_stddev": 0.002,
        "accelerometer.cross_axis_stddev": 0.001,
        "accelerometer.temperature_bias": 1e-4 * _G,
        "accelerometer.temperature_scale": 2e-5,
    }
    return {**_HEALTHY, **{name: coarseness * size for name, size in errors.items()}}


# Noise and random walk are those of the ADIS16448 in the EuRoC data set.
_TYPICAL: Mapping[str, Value] = {
    **_HEALTHY,
    "gyroscope.noise_density": 1.6968e-4,
    "gyroscope.random_walk": 1.9393e-5,
    "gyroscope.bias_stddev": 0.002,
    "gyroscope.scale_stddev": 0.002,
    "gyroscope.temperature_bias": 0.005 * _DEGREE,
    "accelerometer.noise_density": 2e-3,
    "accelerometer.random_walk": 3e-3,
    "accelerometer.bias_stddev": 0.02,
    "accelerometer.scale_stddev": 0.002,
    "accelerometer.temperature_bias": 1e-4 * _G,
}
_CONSUMER = (
    _calibration(5)
    | _gyroscope_noise(0.01, 20)
    | _accelerometer_noise(200, 60)
    | _ranges(2000, 16)
    | {"orientation.tilt_stddev_deg": 1.0, "orientation.heading_stddev_deg": 3.0}
)
_AUTOMOTIVE = (
    _calibration(1) | _gyroscope_noise(0.005, 5) | _accelerometer_noise(100, 30) | _ranges(300, 6)
)
_TACTICAL = (
    _calibration(0.05)
    | _gyroscope_noise(0.001, 0.8)
    | _accelerometer_noise(30, 10)
    | _ranges(500, 10)
    | {
        "orientation.tilt_stddev_deg": 0.03,
        "orientation.heading_stddev_deg": 0.1,
        "orientation.heading_walk_deg": 0.001,
    }
)

PRESETS: Mapping[str, Mapping[str, Value]] = {
    **standard_presets(_TYPICAL),
    "consumer": _CONSUMER,
    "automotive": _AUTOMOTIVE,
    "tactical": _TACTICAL,
    "bosch_bmi270": _CONSUMER | _gyroscope_noise(0.007, 20) | _accelerometer_noise(160, 60),
    "xsens_mti_1": _CONSUMER | _gyroscope_noise(0.007, 10) | _accelerometer_noise(120, 30),
    "xsens_mti_300": _AUTOMOTIVE | _gyroscope_noise(0.01, 10) | _accelerometer_noise(60, 30),
    "aceinna_300za": _AUTOMOTIVE
    | _gyroscope_noise(0.3 / 60, 6)
    | _accelerometer_noise(0.05 / 60 / _G * 1e6, 20)
    | _ranges(400, 8),
}
