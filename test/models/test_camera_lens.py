"""The lens formulas against OpenCV, and their inverse."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor_noise_ros.sensors.camera.models.lens import Lens

FOCAL, CENTRE = (410.0, 400.0), (322.0, 236.5)
MATRIX = np.array([[FOCAL[0], 0, CENTRE[0]], [0, FOCAL[1], CENTRE[1]], [0, 0, 1]])


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [
        ("plumb_bob", (-0.3, 0.1, 0.01, -0.02, 0.03)),
        ("rational_polynomial", (0.26, 0.2, -0.001, 0.002, 0.03, 0.63, 0.21, 0.11)),
        ("equidistant", (-0.02, 0.014, -0.017, 0.012)),
    ],
)
def test_projection_is_opencvs(model, coefficients):
    points = np.random.default_rng(0).uniform((-1, -1, 0.8), (1, 1, 2), (100, 3))
    function = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected = function(points[:, None], np.zeros(3), np.zeros(3), MATRIX, np.array(coefficients))
    ours = Lens(FOCAL, CENTRE, model, coefficients).project(points.T)
    assert np.allclose(ours.T, expected[0][:, 0], atol=1e-8)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.floats(-1, 1), st.floats(-0.3, 0.3), st.floats(-0.01, 0.01), st.floats(-0.01, 0.01))
def test_every_pixel_with_a_direction_projects_back(k1, k2, p1, p2):
    lens = Lens(FOCAL, CENTRE, "plumb_bob", (k1, k2, p1, p2, 0))
    pixels = np.mgrid[0:640:16, 0:480:16].astype(float)
    rays, margin = lens.unproject(pixels)
    assert margin[20, 15] > 0
    misses = np.hypot(*(lens.project(rays) - pixels))
    assert misses[margin > 0].max() < 0.5
    assert misses[margin > 0.05].max() < 0.01
