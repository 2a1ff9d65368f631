"""The randomness that stays with one unit of a sensor: its constants and its drifts."""

from sensor_noise_ros.maths.drift import STEP_BITS, Drift
from sensor_noise_ros.maths.rng import Rng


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
