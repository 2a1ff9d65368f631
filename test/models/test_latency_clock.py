"""The clock that counts latency, driven by made-up simulators. Times are in milliseconds."""

import numpy as np
import pytest

from sensor_noise_ros.pipeline.latency_clock import LatencyClock

MS = 1_000_000
TICK = 50 * MS


def hold(clock, wall_ns, latency_ns):
    """Return the wall time at which a message that arrives now is delivered."""
    return clock.wall_time_of(clock.at(wall_ns) + latency_ns)


def test_without_ticks_it_is_the_wall_clock():
    assert hold(LatencyClock(), 1234 * MS, 20 * MS) == 1254 * MS


@pytest.mark.parametrize("pace", [0.1, 0.5, 1, 4])
@pytest.mark.parametrize("latency", [5, 20, 80])
def test_latency_is_simulated_time_and_not_rounded_to_a_tick(pace, latency):
    clock, idle_ns = LatencyClock(), 0
    for tick in range(30):
        wall_ns = round(tick * TICK / pace)
        clock.tick(tick * TICK, wall_ns, idle_ns if idle_ns < wall_ns else None)
        idle_ns = hold(clock, wall_ns, latency * MS)
    assert idle_ns - wall_ns == pytest.approx(latency * MS / pace, rel=1e-6)


@pytest.mark.parametrize("latencies", [[20], [45], [80], [200], [80, 80], [80, 70, 20]])
def test_a_lockstep_simulator_is_not_slowed_ever_more(latencies):
    random, clocks = np.random.default_rng(1), [LatencyClock() for _ in latencies]
    walls, idle = [0], [0] * len(latencies)
    for tick in range(1000):
        for node, (clock, latency) in enumerate(zip(clocks, latencies, strict=True)):
            clock.tick(tick * TICK, walls[-1], idle[node])
            idle[node] = hold(clock, walls[-1], round(latency * MS * random.normal(1, 0.1)))
        walls.append(max(idle) + round(20 * MS * random.lognormal(0, 0.2)))
    assert np.diff(walls)[500:].mean() < 2 * (max(latencies) + 20) * MS


@pytest.mark.parametrize("resumes_at", [10 * TICK, 0], ids=["pause", "reset"])
def test_it_runs_on_through_a_pause_or_a_reset(resumes_at):
    clock = LatencyClock()
    for tick in range(10):
        clock.tick(tick * TICK, tick * TICK, 0)
    later = 60_000 * MS
    due_ns = clock.at(later) + 20 * MS
    clock.tick(resumes_at, later + MS, None)
    assert clock.wall_time_of(due_ns) == pytest.approx(later + 20 * MS, abs=MS)
