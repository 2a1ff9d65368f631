"""The errors of a depth camera."""

import numpy as np
import pytest
from support.camera import shoot_pixels


@pytest.mark.parametrize("metres", [0.5, 1.5, 2.75])
def test_the_kinect_has_its_published_noise(metres):
    out = shoot_pixels(np.full((200, 200), metres, np.float32), "32FC1", {"preset": "kinect_v1"})
    sigma = 0.0012 + 0.0019 * (metres - 0.4) ** 2
    assert out.std(dtype=float) == pytest.approx(sigma, rel=5 / np.sqrt(2 * out.size))
    assert out.mean(dtype=float) == pytest.approx(metres, abs=5 * sigma / 200)


def test_every_encoding_gets_the_same_noise():
    params, weights = {"preset": "typical"}, np.array([65536, 256, 1, 0]) * 1000 / (2**24 - 1)
    metres = shoot_pixels(np.full((20, 20), 5, np.float32), "32FC1", params)
    millimetres = shoot_pixels(np.full((20, 20), 5000, np.uint16), "16UC1", params)
    wall = np.full((20, 20, 4), (1, 71, 174, 255), np.uint8)
    packed = shoot_pixels(wall, "bgra8", {**params, "content": "packed_depth"})
    assert metres.std() > 0.02
    assert np.allclose(millimetres / 1000, metres, atol=6e-4)
    assert np.allclose(packed @ weights, metres, atol=2e-4)


@pytest.mark.parametrize("metres", [50, 300, 600])
def test_a_far_wall_is_noisy_in_disparity_and_never_near(metres):
    out = shoot_pixels(np.full((200, 200), metres, np.float32), "32FC1", {"preset": "typical"})
    disparities, sigma = 1 / out, 0.001
    assert np.median(disparities) == pytest.approx(1 / metres, abs=7 * sigma / 200)
    assert np.mean(disparities > 1 / metres + sigma) == pytest.approx(0.159, abs=0.01)
    assert disparities.max() < 1 / metres + 6 * sigma
    assert np.all((out < 1001) | (out == np.inf))


def test_steps_are_even_in_disparity():
    ramp = np.linspace(1, 10, 1000, dtype=np.float32)[None]
    out = shoot_pixels(ramp, "32FC1", {"depth.disparity_step": 0.05})
    assert np.allclose(np.unique(1 / out), np.arange(2, 21) * 0.05)


def test_holes_open_at_edges_but_not_on_a_grazing_floor():
    floor = np.tile(200 / np.arange(1, 1001, dtype=np.float32)[:, None], 20)
    assert np.array_equal(shoot_pixels(floor, "32FC1", {"depth.edge_holes": 1}), floor)
    floor[:, 10:] *= 2
    lost = np.isnan(shoot_pixels(floor, "32FC1", {"depth.edge_holes": 0.3}))
    assert np.flatnonzero(lost.any(axis=0)).tolist() == [9, 10]
    assert lost[:, 9:11].mean() == pytest.approx(0.3, abs=5 * np.sqrt(0.21 / 2000))


def test_what_is_out_of_range_gets_its_marker():
    params = {"depth": {"nearest": 0.5, "farthest": 8}}
    metres = shoot_pixels(np.float32([[0.3, 2, 9]]), "32FC1", params)
    assert metres.tolist() == [[-np.inf, 2, np.inf]]
    assert shoot_pixels(np.uint16([[300, 2000, 9000]]), "16UC1", params).tolist() == [[0, 2000, 0]]


def test_markers_get_no_errors():
    params = {"preset": "kinect_v1", "depth": {"disparity_step": 0.1, "farthest": 5}}
    markers = np.float32([[np.nan, np.inf, -np.inf, 0, 1000]])
    assert shoot_pixels(markers, "32FC1", params).tobytes() == markers.tobytes()
