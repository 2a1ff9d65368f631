"""How hot loops are compiled, and how they are spread over cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba

from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.simd.cache import folder_for
from sensor_noise_ros.simd.parts import compiled

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Below this many values, waking a thread costs more than it saves.
_SMALLEST_BAND = 400_000

# Without Numba's runtime, a slice costs no atomic reference count.
_VECTOR_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "_nrt": False,
}


def _cached(function: _Function, **options: Any) -> _Function:
    if not (folder := folder_for(function.__module__)):
        return cast("_Function", compiled(function, cache=False, **options))
    # Numba reads the folder when it decorates, and the user's own kernels are to keep theirs.
    users, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast("_Function", compiled(function, cache=True, **options))
    finally:
        numba.config.CACHE_DIR = users


def kernel(function: _Function) -> _Function:
    """Compile a function with Numba, cached on disk and free of the interpreter lock."""
    return _cached(function, nogil=True, error_model="numpy")


def vector_kernel(function: _Function) -> _Function:
    """Compile like `kernel` a function that makes no arrays, and fuse its multiply-adds.

    Nothing is reordered. But of `a*b + c*d`, a loop's last few turns may fuse the other product. So
    a loop that holds such a sum must end at the same place with any number of threads.
    """
    return _cached(function, forceinline=False, **_VECTOR_OPTIONS)


def inline_kernel(function: _Function) -> _Function:
    """Compile like `vector_kernel`, but into the callers, so that their loops still vectorise.

    A function with a long loop of its own is best a `vector_kernel`, if it is called in a loop.
    """
    return cast("_Function", compiled(function, cache=False, forceinline=True, **_VECTOR_OPTIONS))


def address_of(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> Any:
    """Return, in an intrinsic, the pointer to an element of a contiguous array of a Numba type."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [place])


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Return a process's own threads, as a forked child inherits none.

    Plain threads sleep between frames. Numba's own pools spin, which starves the other nodes.
    """
    return ThreadPoolExecutor(thread_name_prefix="band")


def thread_count() -> int:
    """Return the threads that one message may use: SENSOR_NOISE_THREADS, or up to four cores."""
    given = os.environ.get("SENSOR_NOISE_THREADS", "").strip()
    if given and not given.isdecimal():
        raise SettingsError(f"SENSOR_NOISE_THREADS is {given!r}, but must be a whole number.")
    return int(given or min(4, numba.config.NUMBA_NUM_THREADS))


def in_bands(work: Callable[[int, int], object], rows: int, values_per_row: int) -> None:
    """Call `work(first_row, end_row)` on bands that cover `rows`, side by side if that pays."""
    bands = max(1, min(thread_count(), rows, rows * values_per_row // _SMALLEST_BAND))
    own, *others = pairwise(rows * band // bands for band in range(bands + 1))
    running = [_pool(os.getpid()).submit(work, *band) for band in others]
    work(*own)
    for band in running:
        band.result()
