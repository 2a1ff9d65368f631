"""Keep large buffers in the process, for programs that are ours alone."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_KEPT_BYTES = 400 << 20
# What a camera node needs for 1080p, and the size of frame that is worth it.
_RESERVED_BYTES, _LARGE_FRAME_BYTES = 128 << 20, 2 << 20
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Have glibc reuse a freed frame, not hand it back to the system.

    Faulting a fresh 4K frame in, for each of its copies on the way through DDS, takes longer than
    degrading it. Call this before any thread starts.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)


@cache
def reserve() -> None:
    """Fault in memory for large frames before the first comes, for `keep_freed_memory` to keep.

    Otherwise the first frames are slow, a queue forms, and its fresh memory is slow in turn.
    """
    if _GLIBC:
        _ = bytearray(b"\1") * _RESERVED_BYTES


def fit_reserve(frame_bytes: int) -> None:
    """Hand the reserve back, if frames turn out small."""
    if _GLIBC and frame_bytes < _LARGE_FRAME_BYTES:
        _GLIBC.malloc_trim(0)
