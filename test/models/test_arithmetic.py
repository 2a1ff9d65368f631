"""Vectorised arithmetic against NumPy's."""

import numpy as np

from sensor_noise_ros.simd.arithmetic import exp


def test_exp_is_good_to_two_units_in_the_last_place():
    x = np.random.default_rng(0).uniform(-80, 80, 20_000).astype(np.float32)
    np.testing.assert_allclose([exp(each) for each in x], np.exp(x.astype(float)), rtol=2 * 2**-23)
    assert exp(np.float32(0)) == 1
