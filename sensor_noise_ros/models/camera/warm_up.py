"""Compile the camera's kernels, or load them from Numba's cache."""

import numpy as np

from sensor_noise_ros.models.camera import adc, depth, depth_noise, gains, mosaic, tone_curve
from sensor_noise_ros.models.camera.defocus import defocus
from sensor_noise_ros.models.camera.fog import transmission
from sensor_noise_ros.models.camera.noise import SensorNoise, record
from sensor_noise_ros.models.camera.photosite import Photosite
from sensor_noise_ros.models.camera.resample import resample
from sensor_noise_ros.models.camera.warp import Warp
from sensor_noise_ros.models.draws import Draws
from sensor_noise_ros.settings.camera_sensor import Depth


def warm_up() -> None:
    """Run each kernel on one pixel. They serve every kind of image."""
    pixel, light = np.zeros((1, 1, 1), np.uint8), np.zeros((1, 1, 1), np.float32)
    warp, plane = Warp(np.zeros((2, 4, 2), np.float32), 1), np.ones((1, 1), np.float32)
    recording = SensorNoise(0).recording(light, "linear", Photosite(white=1.0), key=0)
    record(pixel, "srgb", recording)
    record(light, "linear", recording)
    resample(pixel, "srgb", warp, None, 0, recording)
    depths = depth.moved(depth.read(light, "rgb"), warp, plane[0])
    depth.set_metres(depths, depth.metres_of(depths))
    gains.veil(light, transmission(depth.nearness_of(depths), 1.0), 0)
    gains.scale_lamps(light, 1.0, 1.0)
    defocus(light, pixel[0], light.copy())
    tone_curve.compress(light, "reinhard")
    mosaic.sample(np.zeros((1, 1, 3), np.float32), "rgb", "rggb", light)
    adc.quantise(light, 8)
    depth_noise.measured(plane, Depth(*(0.0,) * 6), Draws())
