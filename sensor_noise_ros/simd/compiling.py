"""Tell loading kernels from compiling them, which is hundreds of times as slow."""

import threading
from collections.abc import Callable
from typing import Any

from numba.core import event


class _NotCachedError(BaseException):
    """Ends a compilation before it begins. Numba would take an `Exception` for the kernel's."""


class _Refusal(event.Listener):
    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def on_start(self, _: Any) -> None:
        if threading.get_ident() == self._thread:
            raise _NotCachedError

    def on_end(self, _: Any) -> None:
        pass


def loads(warm_up: Callable[[], object]) -> bool:
    """Run a function that calls kernels, unless one is not in the cache. Tell whether it ran."""
    try:
        with event.install_listener("numba:compile", _Refusal()):
            warm_up()
    except _NotCachedError:
        return False
    return True
