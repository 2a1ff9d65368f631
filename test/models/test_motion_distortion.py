"""Points that share a knot move together, and must land where each would have alone."""

import numpy as np
import pytest

from sensor_noise_ros.maths import polar, rigid
from sensor_noise_ros.sensors.lidar.models.motion_distortion import distort, knot_times

PERIOD = 0.1
TWIST = np.array([15.0, 1, 0.5, 0.1, -0.2, 0.6])


def distorted(xyz, times):
    xyz = np.array(xyz, order="C")
    distort(xyz, polar.ranges_of(xyz), times, rigid.exp(TWIST, -knot_times(PERIOD)), PERIOD)
    return xyz


@pytest.mark.parametrize("count", [5, 16, 4099])
def test_the_order_of_the_points_changes_none(count):
    generator = np.random.default_rng(0)
    xyz = generator.uniform(-50, 50, (3, count)).astype(np.float32)
    xyz[:, 1::7], xyz[:, 2::13] = 0, np.nan
    times = np.linspace(-PERIOD, 0, 4099, dtype=np.float32)[:count]
    order = generator.permutation(count)
    in_turn = distorted(xyz, times)
    np.testing.assert_array_equal(distorted(xyz[:, order], times[order]), in_turn[:, order])
    assert np.abs(in_turn[:, 0] - xyz[:, 0]).max() > 0.1
