"""A kernel serves Python and other kernels alike, and is assembled only for the former."""

import gc

import numpy as np
import pytest

from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel
from sensor_noise_ros.simd.views import viewed


@vector_kernel
def doubled(x):
    return 2 * x


@inline_kernel
def sometimes_doubled(x, wanted):
    return doubled(x) if wanted else x


@vector_kernel
def eightfold(x):
    return doubled(sometimes_doubled(doubled(sometimes_doubled(x, False)), True))


@vector_kernel
def last_word(values):
    words = viewed(values, np.uint16)
    return len(words), words[-1]


def test_a_kernel_that_others_call_is_assembled_only_once_python_calls_it():
    assert eightfold(1) == 8
    assert not doubled.signatures
    assert doubled(3) == 6
    assert gc.isenabled()


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_view_is_that_of_numpy(dtype):
    values = np.arange(8).astype(dtype)
    words = values.view(np.uint16)
    assert last_word(values) == (len(words), words[-1])
