"""Sensor noise, against plain Gaussian noise from OpenCV and shot noise from albumentations."""

import importlib.util
import itertools
import os

import cv2
import numpy as np

from sensor_noise_ros.sensors.camera.models.noise import SensorNoise, record
from sensor_noise_ros.sensors.camera.models.photosite import Photosite
from sensor_noise_ros.sensors.camera.models.transfer import decoding_table

DAY = Photosite(white=20_000, read=3, prnu=0.005, dsnu=1)
NIGHT = Photosite(white=200, read=3, dark=0.01, prnu=0.005, dsnu=1)
# With so little read noise, single electrons show. They are counted in the deepest shadows, or
# everywhere, which is slowest at night.
QUIET = Photosite(white=20_000, read=1.5, prnu=0.005, dsnu=1)
COUNTED = Photosite(white=200, read=0.5, dark=0.01, prnu=0.005, dsnu=1)


def scene(width, height):
    """Return an rgb8 image with the 1/f spectrum of a photograph, and shadows down to black."""
    rng = np.random.default_rng(0)
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    frequency[0, 0] = np.inf

    def field():
        values = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(height, width))) / frequency)
        return values / values.std()

    brightness = 95 + 60 * field()
    return np.dstack([brightness + 10 * field() for _ in range(3)]).clip(0, 255).astype(np.uint8)


def ours(source, site):
    sensor, target, keys = SensorNoise(0), np.zeros(source.shape, np.uint8), itertools.count()
    return lambda: record(source, "srgb", sensor.readout(target, "srgb", site, next(keys)))


def opencv(image):
    noise, target = np.zeros(image.shape, np.int16), np.zeros_like(image)

    def run():
        cv2.randn(noise, (0, 0, 0, 0), (2, 2, 2, 0))
        cv2.add(image, noise, target, dtype=cv2.CV_8U)

    return {"cv2.randn + cv2.add": run}


def shot_noise(image):
    """Return albumentations as a peer, if it is installed."""
    if importlib.util.find_spec("albumentations") is None:
        return {}
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations

    transform = albumentations.ShotNoise(scale_range=(1 / DAY.white, 1 / DAY.white), p=1)
    return {"albumentations ShotNoise": lambda: transform(image=image)}


def cases():
    rgb = scene(1920, 1080)
    bgra, mono = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), rgb[..., 1:2].copy()
    light = decoding_table(np.uint8, "srgb")[rgb]
    yield "Sensor noise, 1080p rgb8", ours(rgb, DAY), opencv(rgb) | shot_noise(rgb)
    yield "Sensor noise, 1080p bgra8", ours(bgra, DAY), opencv(bgra)
    yield "Sensor noise, 1080p mono8", ours(mono, DAY), opencv(mono)
    yield "Sensor noise, 1080p linear float to rgb8", ours(light, DAY), opencv(rgb)
    yield "Sensor noise, 1080p rgb8 at night", ours(rgb, NIGHT), opencv(rgb)
    yield "Sensor noise, 1080p rgb8, 1.5 e- of read noise", ours(rgb, QUIET), opencv(rgb)
    yield "Sensor noise, 1080p rgb8, counting electrons", ours(rgb, COUNTED), opencv(rgb)
    for name, size in ("VGA", (640, 480)), ("4K", (3840, 2160)):
        image = scene(*size)
        yield f"Sensor noise, {name} rgb8", ours(image, DAY), opencv(image)
