import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor_noise_ros.maths.drift import RANDOM_WALK, Drift, UnitRandomness
from sensor_noise_ros.maths.rng import Rng

PATHS = 2000
VARIANCE_TOLERANCE = 5 * math.sqrt(2 / PATHS)
STEP = 2**20


def test_a_walk_starts_at_zero_and_gains_unit_variance_each_second():
    walk = Drift(Rng(1), (RANDOM_WALK,) * PATHS)
    assert not walk.at(0).any()
    for elapsed_ns in (STEP, 700 * STEP, 10**12, 10**18, -(10**10)):
        variance = np.mean(walk.at(elapsed_ns) ** 2)
        assert variance == pytest.approx(abs(elapsed_ns) * 1e-9, rel=VARIANCE_TOLERANCE)


@pytest.mark.parametrize("edge", [0, 2**29, 2**38, 2**47, 2**60])
def test_a_walks_steps_are_independent_across_the_edges_of_blocks(edge):
    walk = Drift(Rng(2), (RANDOM_WALK,) * PATHS)
    before, after = np.diff([walk.at(edge + k * STEP) for k in (-3, 0, 3)], axis=0)
    for steps in before, after:
        assert np.mean(steps**2) == pytest.approx(3e-9 * STEP, rel=VARIANCE_TOLERANCE)
    assert abs(np.corrcoef(before, after)[0, 1]) < 5 / math.sqrt(PATHS)


@pytest.mark.parametrize(("time", "start"), [(0.05, 0.5), (30, -15), (1e6, 1e9)])
def test_gauss_markov_paths_have_unit_variance_and_decay_exponentially(time, start):
    drift = Drift(Rng(3), (time,) * PATHS)
    first = drift.at(round(start * 1e9))
    for lag in (0.2, 1, 3):
        later, expected = drift.at(round((start + lag * time) * 1e9)), math.exp(-lag)
        assert np.mean(later**2) == pytest.approx(1, abs=VARIANCE_TOLERANCE)
        tolerance = 5 * (1 - expected**2) / math.sqrt(PATHS) + 1e-9 * STEP / time
        assert np.corrcoef(first, later)[0, 1] == pytest.approx(expected, abs=tolerance)


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.integers(-(2**63), 2**63) | st.integers(-(2**31), 2**31), max_size=6))
def test_values_do_not_depend_on_the_order_of_reading(times):
    forwards, backwards = (Drift(Rng(4), (RANDOM_WALK, 2.0, 1e-300)) for _ in range(2))
    values = [forwards.at(time).tolist() for time in times]
    assert values == [backwards.at(time).tolist() for time in reversed(times)][::-1]
    assert np.isfinite(values).all()


def test_changing_one_correlation_time_leaves_the_other_paths():
    unit_rng = UnitRandomness(5)
    one, other = (unit_rng.drift("effect", (RANDOM_WALK, time), 10**10) for time in (1.0, 9.0))
    assert one[0] == other[0]
    assert one[1] != other[1]


def test_constants_have_the_length_asked_for():
    unit_rng = UnitRandomness(6)
    assert unit_rng.constants("effect", 2) == unit_rng.constants("effect", 5)[:2]
    assert len(unit_rng.constants("effect", 5)) == 5
