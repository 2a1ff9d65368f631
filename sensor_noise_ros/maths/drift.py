"""Random paths that can be read at any time, in any order, always with the same result."""

import math
from collections.abc import Sequence

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.rng import Rng

RANDOM_WALK = math.inf
STEP_BITS = 20

# Each tier splits a step of the tier above into 2^9, so five tiers reach any stamp, and no block
# takes long enough to build to delay a message.
_BLOCK_BITS = 9
_TIERS = 5
_BLOCK = 1 << _BLOCK_BITS


class Drift:
    """Independent paths, one for each correlation time in seconds.

    A finite time gives a stationary Gauss-Markov path of unit variance. `RANDOM_WALK` gives one
    that is zero at time zero and gains unit variance each second. Paths move in steps of
    2^`step_bits` ns: by default, about a millisecond.

    Paths are built by Lévy's bisection: given its two ends, the middle of a span is normal, with
    a known mean and variance. Each block of midpoints has its own key, so a jump in time costs
    one block a tier, and reading in order costs almost nothing.
    """

    def __init__(
        self, rng: Rng, correlation_times: Sequence[float], step_bits: int = STEP_BITS
    ) -> None:
        self.correlation_times = correlation_times
        self._rng = rng
        self._step_bits = step_bits
        self._times = np.array(correlation_times, dtype=float)
        self._bridges = [self._bridges_of(tier) for tier in range(_TIERS)]
        self._blocks: dict[int, tuple[tuple[bool, int], Floats]] = {}

    def at(self, elapsed_ns: int) -> Floats:
        """Return the paths' values at a time since time zero, which may be negative."""
        index, step = divmod(abs(elapsed_ns) >> self._step_bits, _BLOCK)
        return self._block(0, elapsed_ns < 0, index)[step]

    def _block(self, tier: int, backwards: bool, index: int) -> Floats:
        held = self._blocks.get(tier)
        if held and held[0] == (backwards, index):
            return held[1]
        if tier + 1 == _TIERS:
            ends = self._outermost(backwards)
        else:
            outer, step = divmod(index, _BLOCK)
            ends = self._block(tier + 1, backwards, outer)[step : step + 2]

        generator = self._rng.at(tier, backwards, index).generator("midpoints")
        block = generator.standard_normal((_BLOCK + 1, self._times.size))
        block[::_BLOCK] = ends
        for half, pull, stddev in self._bridges[tier]:
            known, middle = block[:: 2 * half], block[half :: 2 * half]
            middle[:] = stddev * middle + pull * (known[:-1] + known[1:])
        self._blocks[tier] = ((backwards, index), block)
        return block

    def _span(self, tier: int) -> float:
        return 2.0 ** (self._step_bits + _BLOCK_BITS * (tier + 1)) * 1e-9

    def _outermost(self, backwards: bool) -> Floats:
        start = np.array(self._rng.normals("start", self._times.size))
        end = np.array(self._rng.at(backwards).normals("end", self._times.size))
        walked = math.sqrt(self._span(_TIERS - 1)) * end
        return np.where(np.isinf(self._times), [0 * start, walked], [start, end])

    def _bridges_of(self, tier: int) -> list[tuple[int, Floats, Floats]]:
        """Return, level by level, a midpoint's steps to its ends, their weight and its spread."""
        halves = _BLOCK >> np.arange(1, _BLOCK_BITS + 1)
        seconds = self._span(tier) / _BLOCK * halves[:, None]
        # The Ornstein-Uhlenbeck bridge, and the Brownian bridge that is its limit.
        lags = seconds / np.maximum(self._times, 1e-12)
        decay = np.exp(-lags)
        variance = np.where(np.isinf(self._times), seconds / 2, np.tanh(lags))
        return list(zip(halves.tolist(), decay / (1 + decay**2), np.sqrt(variance), strict=True))


class UnitRandomness(Rng):
    """Unit-sized draws, which callers scale, so that a live change redraws nothing."""

    def __init__(self, *key: int | str) -> None:
        super().__init__(*key)
        self._constants: dict[tuple[str, int], list[float]] = {}
        self._drifts: dict[str, Drift] = {}

    def constants(self, effect: str, count: int) -> list[float]:
        """Return standard normal numbers that last for the sensor's life."""
        if (effect, count) not in self._constants:
            self._constants[effect, count] = self.normals(effect, count)
        return self._constants[effect, count]

    def drift(
        self, effect: str, correlation_times: tuple[float, ...], elapsed_ns: int
    ) -> list[float]:
        """Return the values of an effect's `Drift` at a time since time zero."""
        return self.paths(effect, correlation_times).at(elapsed_ns).tolist()

    def paths(
        self, effect: str, correlation_times: tuple[float, ...], step_bits: int = STEP_BITS
    ) -> Drift:
        """Return an effect's `Drift`, for a caller that reads it often."""
        drift = self._drifts.get(effect)
        if drift is None or drift.correlation_times != correlation_times:
            drift = Drift(self.at(effect), correlation_times, step_bits)
            self._drifts[effect] = drift
        return drift
