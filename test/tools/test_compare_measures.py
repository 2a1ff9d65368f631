"""The arithmetic of a comparison, against theory and against other ways to the same figure."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sensor_noise_ros.sensors.camera.compare_features import add_frechet
from sensor_noise_ros.tools.comparison import distances
from sensor_noise_ros.tools.comparison.findings import Findings
from sensor_noise_ros.tools.comparison.matching import match

PERIOD = 10_000_000


@pytest.fixture
def random():
    return np.random.default_rng(3)


def test_chamfer_is_the_mean_of_both_nearest_distances(random):
    a, b = random.normal(size=(50, 3)), random.normal(size=(70, 3))
    table = cdist(a, b)
    assert distances.chamfer(a, b) == pytest.approx((table.min(0).mean() + table.min(1).mean()) / 2)


def test_the_sliced_distance_is_about_half_a_shift_and_under_the_exact_one(random):
    a, b = random.normal(size=(2, 60, 3))
    # The mean of |cos| over all directions is a half.
    assert distances.sliced_earth_movers(a, np.add(a, [1, 0, 0])) == pytest.approx(0.5, abs=0.05)
    table = cdist(a, b)
    assert distances.sliced_earth_movers(a, b) < table[linear_sum_assignment(table)].mean()


def test_frechet_agrees_with_the_matrix_root(random):
    a, b = (random.normal(size=(count, 6)) @ random.normal(size=(6, 6)) for count in (200, 90))
    x, y = np.cov(a.T), np.cov(b.T)
    expected = np.sum((a.mean(0) - b.mean(0)) ** 2) + np.trace(x + y - 2 * sqrtm(x @ y).real)
    assert distances.frechet(a, b) == pytest.approx(expected)


def test_frechet_is_exact_with_fewer_samples_than_features(random):
    a = random.normal(size=(10, 300))
    a -= a.mean(0)
    assert distances.frechet(a, a) == pytest.approx(0, abs=1e-9)
    assert distances.frechet(a, 3 * a + 2) == pytest.approx(300 * 2**2 + 4 * np.trace(np.cov(a.T)))


def test_few_images_give_no_frechet_distance_and_more_give_its_floor(random):
    found = Findings(None)
    add_frechet(found, "net", *random.normal(size=(2, 7, 100)), paired=False)
    assert not found.metrics
    assert "needs 8 images" in found.notes[0]

    add_frechet(found, "net", *random.normal(size=(2, 30, 100)), paired=False)
    distance, floor = (found.metrics[key].between for key in ("frechet", "frechet_by_chance"))
    assert distance > 50
    assert distance == pytest.approx(floor, rel=0.15)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 1000), st.floats(-3, 3), st.floats(-500, 500), st.booleans())
def test_messages_are_matched_through_offset_drift_jitter_and_loss(seed, offset, ppm, is_told):
    random = np.random.default_rng(seed)
    a = 10**10 + PERIOD * np.arange(5000)
    is_kept = random.random(len(a)) > 0.2
    # An offset that is not told shows only at the ends.
    is_kept[[0, -1]] = not is_told
    errors = offset * 1e9 + ppm * 1e-6 * (a - a[0]) + random.normal(0, PERIOD / 20, len(a))
    matches = match(a, (a + errors.astype(int))[is_kept], round(offset * 1e9) * is_told)
    assert np.array_equal(matches.a, np.flatnonzero(is_kept))
    assert np.array_equal(matches.b, np.arange(is_kept.sum()))


def test_shared_stamps_duplicates_and_overtaking_are_matched_once():
    matches = match(PERIOD * np.array([1, 1, 2, 3, 4]), PERIOD * np.array([1, 1, 3, 2, 2, 4]))
    assert (matches.a.tolist(), matches.b.tolist()) == ([0, 1, 2, 3, 4], [0, 1, 3, 2, 5])
