"""Work arrays are reused, but never while something still views them."""

import tracemalloc

import numpy as np
import pytest
from support import build

from sensor_noise_ros import degrader
from sensor_noise_ros.maths.work_arrays import WorkArrays, work_array

SHAPE = (3, 50_000)


def lent(arrays, shape=SHAPE):
    with arrays.in_use():
        return work_array(shape, np.float32)


def test_memory_serves_the_next_message_of_about_that_size():
    arrays = WorkArrays()
    address = lent(arrays).ctypes.data
    in_the_way = np.empty(SHAPE, np.float32)
    assert lent(arrays, (3, 51_000)).ctypes.data == address != in_the_way.ctypes.data


@pytest.mark.parametrize("view", [np.asarray, memoryview, lambda each: each[1].view("u1")[5:]])
def test_memory_that_is_still_viewed_is_not_lent(view):
    arrays = WorkArrays()
    kept = view(lent(arrays))
    assert not np.shares_memory(lent(arrays), kept)


def test_memory_is_freed_once_messages_have_no_use_for_it():
    arrays = WorkArrays()
    tracemalloc.start()
    try:
        lent(arrays, (10_000_000,))
        for _ in range(10):
            lent(arrays)
        assert tracemalloc.get_traced_memory()[0] < 2_000_000
    finally:
        tracemalloc.stop()


def test_later_sweeps_leave_a_delivered_cloud_as_it_was():
    lidar = degrader("lidar", {"preset": "ideal", "noise.range_stddev": 0.1})
    xyz = np.random.default_rng(0).uniform(1, 30, SHAPE).T
    clouds = (build.xyz_cloud(tick * build.SECOND, xyz) for tick in range(1, 4))
    outputs = (lidar.process(cloud)[0].message.data for cloud in clouds)
    for data, original in [(data, data.copy()) for data in outputs]:
        np.testing.assert_array_equal(data, original)
