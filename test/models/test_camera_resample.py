"""Resampling keeps only some rows at a time, which must never show."""

import numpy as np
import pytest
from scipy import ndimage

from sensor_noise_ros.sensors.camera.models.motion_blur import Streaks
from sensor_noise_ros.sensors.camera.models.noise import SensorNoise, noiseless, record
from sensor_noise_ros.sensors.camera.models.photosite import Photosite
from sensor_noise_ros.sensors.camera.models.resample import resample
from sensor_noise_ros.sensors.camera.models.rows import colour_shape
from sensor_noise_ros.sensors.camera.models.warp import Warp

HEIGHT, WIDTH, STEP, TILE = 150, 101, 4, 16


def turned(angle, x, y):
    x, y, cos, sin = x - WIDTH / 2, y - HEIGHT / 2, np.cos(angle), np.sin(angle)
    return cos * x - sin * y + WIDTH / 2, sin * x + cos * y + HEIGHT / 2


def turn(angle):
    y, x = np.mgrid[: HEIGHT + STEP : STEP, : WIDTH + STEP : STEP]
    nodes = np.stack([*turned(angle, x, y), np.ones(x.shape), np.ones(x.shape)], axis=1)
    return Warp(nodes.astype(np.float32), STEP)


def resampled(source, angle, streaks=None):
    light = np.empty(colour_shape(source), np.float32)
    resample(source, "linear", turn(angle), streaks, 1e6, noiseless(light))
    return light


@pytest.mark.parametrize("channels", [1, 2, 3, 5])
@pytest.mark.parametrize("angle", [0.0, 0.1, 0.27, np.pi / 2, 3.0])
def test_any_turn_is_scipys_bilinear_interpolation(angle, channels):
    source = np.random.default_rng(0).random((HEIGHT, WIDTH, channels), np.float32)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    places = turned(angle, x, y)[::-1]
    planes = [
        ndimage.map_coordinates(plane, places, order=1, mode="nearest")
        for plane in np.moveaxis(source, 2, 0)
    ]
    np.testing.assert_allclose(resampled(source, angle), np.dstack(planes), atol=1e-4)


@pytest.mark.parametrize("channels", [1, 3, 5])
def test_streaks_that_differ_from_tile_to_tile_keep_a_flat_colour(channels):
    source = np.tile(np.arange(1, channels + 1, dtype=np.float32), (HEIGHT, WIDTH, 1))
    tiles = -(-HEIGHT // TILE), -(-WIDTH // TILE)
    streaks = Streaks(np.random.default_rng(0).normal(0, 12, (2, *tiles)), TILE)
    np.testing.assert_allclose(resampled(source, 0.1, streaks), source, rtol=1e-5)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_recording_row_by_row_gives_what_recording_the_whole_image_does(channels):
    rng = np.random.default_rng(0)
    source = rng.integers(0, 256, (HEIGHT, WIDTH, channels), np.uint8)
    streaks = Streaks(rng.normal(0, 5, (2, -(-HEIGHT // TILE), -(-WIDTH // TILE))), TILE)
    site, sensor = Photosite(white=500, read=1.5, prnu=0.02, row=2), SensorNoise(1)
    at_once, in_turn = source.copy(), source.copy()
    resample(source, "linear", turn(0.1), streaks, 1e6, sensor.readout(at_once, "srgb", site, 2))
    record(resampled(source, 0.1, streaks), "linear", sensor.readout(in_turn, "srgb", site, 2))
    np.testing.assert_array_equal(at_once, in_turn)
