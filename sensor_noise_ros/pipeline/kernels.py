"""Get ready the kernels that a sensor's settings need, and no others."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext

from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.kinds import KINDS, effects_of

_MESSAGES = "reading messages"
_WarmUp = Callable[[], object]


def is_compiled(kind: str) -> bool:
    """Tell whether any effect of a kind has kernels."""
    return any(effect.warm_up for effect in effects_of(kind))


def prepare(
    configuration: Configuration,
    tell: Callable[[str], object] = lambda _: None,
    *,
    apart: bool = False,
) -> None:
    """Load the kernels of some settings and of their scenario, and compile those that are new.

    Args:
        configuration: The settings.
        tell: Takes a line of progress.
        apart: Whether to compile in another process. Compiling holds Python's lock, and would
            starve the threads that degrade messages.
    """
    kind, variants = configuration.kind, (configuration, *configuration.under_events())
    names = {effect.name for each in variants if each.alters for effect in each.effects}
    wanted = _warm_ups(kind, [_MESSAGES, *names] if names else [])
    if not is_compiled(kind):
        for warm_up in wanted.values():
            warm_up()
        return
    from sensor_noise_ros.simd.compiling import loads

    if not (missing := [name for name, warm_up in wanted.items() if not loads(warm_up)]):
        return
    # A process that had to wait for the lock finds the kernels in the cache.
    with _lock():
        for number, name in enumerate(missing, 1):
            if loads(wanted[name]):
                continue
            tell(f"Compiling {name} ({number} of {len(missing)}). This is needed only once.")
            if apart:
                command = [sys.executable, "-m", __name__, kind, json.dumps(missing[number - 1 :])]
                subprocess.run(command, check=False, stdin=subprocess.DEVNULL)
                apart = False
            wanted[name]()


def _warm_ups(kind: str, names: Iterable[str]) -> dict[str, _WarmUp]:
    known: dict[str, _WarmUp] = {_MESSAGES: KINDS[kind].load("sensor")().warm_up}
    known |= {effect.name: effect.warm_up for effect in effects_of(kind) if effect.warm_up}
    return {name: warm_up for name, warm_up in known.items() if name in set(names)}


def _lock() -> AbstractContextManager[object]:
    from filelock import FileLock

    from sensor_noise_ros.simd import cache

    folder = cache.folder_for(cache.__name__)
    return FileLock(folder / "compiling.lock") if folder else nullcontext()


if __name__ == "__main__":
    os.nice(5)
    for each in _warm_ups(sys.argv[1], json.loads(sys.argv[2])).values():
        each()
