"""The warm-up of a sensor and of the effects that run leaves no kernel to compile."""

from functools import cache

import pytest
from numba import typeof
from numba.core.registry import CPUDispatcher
from support import pinned
from support.inputs import inputs, run
from support.parameters import trials

from sensor_noise_ros import SettingsError, degrader


@pytest.fixture
def kernels_of(monkeypatch):
    """Return a function that makes a call, and gives the kernels it ran with their signatures."""
    ran, call_kernel = set(), CPUDispatcher.__call__

    def spy(kernel, *arguments):
        ran.add((f"{kernel.__module__}.{kernel.__name__}", tuple(map(typeof, arguments))))
        return call_kernel(kernel, *arguments)

    def record(call, *arguments):
        ran.clear()
        call(*arguments)
        return set(ran)

    monkeypatch.setattr(CPUDispatcher, "__call__", spy)
    return record


def cases(kind):
    """Yield each parameter and preset on one input, and each effect alone on every input."""
    for name, (params, stream) in pinned.cases(kind).items():
        # Scenarios and live changes turn other effects on later. With all on, all are warm.
        if not ("scenario" in params or name.startswith(("live", "all"))):
            yield name, params, stream
    seen = set()
    for name, trial in trials(kind).items():
        params = trial.base | {name: trial.value}
        effects = running(kind, params, inputs(kind)[trial.input])
        if "scenario" not in params and (names := tuple(each.name for each in effects)) not in seen:
            seen.add(names)
            yield from ((f"{name}, {key}", params, each) for key, each in inputs(kind).items())


def running(kind, params, stream):
    try:
        return degrader(kind, {"preset": "ideal"} | stream.params | params).configuration.effects
    except SettingsError:
        return ()


@pytest.mark.parametrize("kind", ["camera", "lidar", "radar", "ultrasonic"])
def test_no_message_runs_a_kernel_that_was_not_warmed_up(kind, kernels_of):
    own = kernels_of(degrader(kind)._runner.sensor.warm_up)
    warmed_by, cold = cache(kernels_of), {}
    for name, params, stream in cases(kind):
        effects = running(kind, params, stream)
        warm = own.union(*(warmed_by(each.warm_up) for each in effects if each.warm_up))
        for kernel in kernels_of(run, kind, {"preset": "ideal"} | params, stream) - warm:
            cold.setdefault(kernel, []).append(name)
    lines = [f"{kernel}: {len(names)} cases, {names[:6]}" for kernel, names in cold.items()]
    assert not lines, "\n".join(lines)
