"""The kernels that pack and sort points, against plain NumPy, for any size, stride and offset."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor_noise_ros.messages.cloud_fields import fitted
from sensor_noise_ros.messages.packing import copy_items, copy_kept, read_words
from sensor_noise_ros.sensors.lidar.models.ordering import sorting_order

quick = settings(derandomize=True, max_examples=100, deadline=None)
COUNTS = st.sampled_from([0, 1, 7, 8, 11, 12, 256, 259, 600])
SEEDS = st.integers(0, 1000).map(np.random.default_rng)


@quick
@given(COUNTS, st.integers(4, 70), st.integers(0, 6), SEEDS)
def test_words_are_read_from_any_offsets(count, step, adjacent, rng):
    items = rng.integers(0, 256, (count, step), np.uint8)
    offsets = [*range(0, step - 3, 4)[:adjacent], *rng.integers(0, step - 3, 3).tolist()]
    rows = read_words(items.ravel(), step, offsets)
    for row, offset in zip(rows, offsets, strict=True):
        assert row.tobytes() == items[:, offset : offset + 4].tobytes()


@quick
@given(COUNTS, st.integers(0, 90), st.integers(0, 5), st.sampled_from([0, 0.3, 1]), SEEDS)
def test_kept_items_get_new_values_and_nothing_else_is_written(count, size, leading, loss, rng):
    step, lost = size + int(rng.integers(0, 9)), rng.random(count) < loss
    items = rng.integers(0, 256, (count, size), np.uint8)
    expected = np.zeros((count, step), np.uint8)
    expected[:, :size] = items
    columns, offset = {}, 0
    for place, width in enumerate([4] * leading + rng.choice([1, 2, 4, 8], 9).tolist()):
        offset += 0 if place < leading else int(rng.integers(0, 5))
        if offset + width <= step:
            expected[:, offset : offset + width] = values = rng.integers(0, 256, (count, width))
            columns[offset] = values.astype(np.uint8).ravel().view(f"u{width}")
        offset += width
    target = np.zeros(expected[~lost].size + 64, np.uint8)
    copy_kept(items.ravel(), size, lost, target[:-64], step, columns)
    assert target.tobytes() == expected[~lost].tobytes() + bytes(64)


@pytest.mark.parametrize("size", [1, 3, 7, 12, 16, 22, 32, 48, 64, 65])
def test_items_are_copied_in_any_order(size):
    rng = np.random.default_rng(size)
    items, order = rng.integers(0, 256, (9, size), np.uint8), rng.integers(0, 9, 20)
    target = np.zeros((20, size + 1), np.uint8)
    copy_items(items.ravel(), size, order, target.ravel(), size + 1)
    np.testing.assert_array_equal(target, np.pad(items[order], ((0, 0), (0, 1))))


@pytest.mark.parametrize("given_kind", ["f4", "f8"])
@pytest.mark.parametrize("kind", ["u1", "i1", "<u2", ">i2", "<u4", "<i4", ">i4"])
def test_floats_are_rounded_and_clamped_into_integers(given_kind, kind):
    values = np.array([-np.inf, -1e30, -1.6, 0.5, 1.5, 99.7, 1e30, np.inf, np.nan], given_kind)
    least, most = np.iinfo(np.dtype(kind)).min, np.iinfo(np.dtype(kind)).max
    result = fitted(values, np.dtype(kind))
    assert result.dtype == kind
    assert result.tolist() == [least, least, max(-2, least), 0, 2, 100, most, most, 0]


@quick
@given(COUNTS, st.integers(0, 32), SEEDS)
def test_keys_are_sorted_stably(count, bits, rng):
    keys = rng.integers(0, 2**bits, count).astype(np.uint32)
    np.testing.assert_array_equal(sorting_order(keys), np.argsort(keys, kind="stable"))
