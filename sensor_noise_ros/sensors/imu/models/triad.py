"""The errors of three gyroscopes or three accelerometers.

Plain floats are several times faster than NumPy for three numbers, and whatever does not change
from one message to the next is worked out beforehand.
"""

import math
from dataclasses import fields

import numpy as np

from sensor_noise_ros.maths.rigid import Vector
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.maths.unit_randomness import UnitRandomness
from sensor_noise_ros.sensors.imu.models import readout, thermal, wander
from sensor_noise_ros.sensors.imu.models.vibration import Shaking
from sensor_noise_ros.sensors.imu.settings import Gyroscope, ImuSettings, Triad

_NOT_ERRORS = ("markov_time", "spike_size", "stuck")


class TriadErrors:
    """One triad under one configuration.

    Attributes:
        is_on: Whether it has any error.
        g_sensitivity: Its bias for each unit of specific force, if it has any.
        covariance: The flat covariance of its noise, vibration and rounding.
    """

    def __init__(self, name: str, settings: ImuSettings, unit_rng: UnitRandomness) -> None:
        triad: Triad = getattr(settings, name)
        self._name, self._triad, self._settings = name, triad, settings
        self.is_on = any(
            getattr(triad, each.name) for each in fields(triad) if each.name not in _NOT_ERRORS
        )

        turn_on = np.multiply(triad.axes("bias_stddev"), unit_rng.constants(f"{name} bias", 3))
        self._bias: Vector = (turn_on + triad.axes("bias")).tolist()
        self._gain: Vector = _gain(name, triad, unit_rng)
        self._walk, self._walks = triad.axes("random_walk"), wander.WALKS[name]

        self._per_degree = (triad.axes("temperature_bias"), triad.axes("temperature_scale"))
        is_off_reference = settings.environment.temperature != settings.thermal.reference
        self._feels_heat = any(map(any, self._per_degree)) and bool(
            is_off_reference or settings.thermal.self_heating
        )
        pull = triad.axes("g_sensitivity") if isinstance(triad, Gyroscope) else []
        self.g_sensitivity = pull if any(pull) else None

        self._density, self._floors = triad.axes("noise_density"), triad.axes("bias_instability")
        self._flicker = wander.flicker_paths(name, unit_rng) if any(self._floors) else None
        self._markov_stddev, self._markov = triad.axes("markov_stddev"), None
        if any(self._markov_stddev):
            self._markov = unit_rng.paths(f"{name} markov", (triad.markov_time,) * 3)
        self._shaking = None
        if any(rms := triad.axes("vibration")):
            self._shaking = Shaking(rms, settings.vibration, unit_rng.at(name, "vibration"))

    def sample_every(self, interval: float) -> None:
        """Size the errors for a nominal interval in seconds. This comes before any reading."""
        self._interval = interval
        self._white = [density / math.sqrt(interval) for density in self._density]
        self.covariance = np.zeros(9)
        self.covariance[::4] = [each**2 + self._triad.resolution**2 / 12 for each in self._white]
        if self._flicker:
            self._flicker_weights = wander.flicker_weights(self._floors, interval)
        if self._shaking:
            self._amplitudes = self._shaking.sampled(interval)
            self.covariance[::4] += (self._amplitudes**2).sum(axis=1) / 2

    def bias(self, truth: Vector, paths: Vector, elapsed_ns: int) -> Vector:
        """Return the sum of the slow errors. `truth` matters only to a thermal scale error."""
        (x, y, z), walk, walked = self._bias, self._walk, paths[self._walks]
        bias: Vector = (x + walk[0] * walked[0], y + walk[1] * walked[1], z + walk[2] * walked[2])
        if self._flicker:
            bias = _sum(bias, self._flicker_weights.dot(self._flicker.at(elapsed_ns)).tolist())
        if self._markov:
            bias = _sum(bias, _product(self._markov_stddev, self._markov.at(elapsed_ns).tolist()))
        if self._feels_heat:
            bias = _sum(bias, self._thermal_error(truth, elapsed_ns))
        return bias

    def reading(
        self,
        truth: Vector,
        force: Vector,
        normals: Vector,
        paths: Vector,
        elapsed_ns: int,
        rng: Rng,
    ) -> Vector:
        """Return (I + S)·truth + bias + noise, as it is read out.

        Args:
            truth: What a perfect triad would read. An axis that is not finite stays as it is.
            force: The specific force that the unit feels.
            normals: Three standard normal numbers for the white noise.
            paths: The values of `wander.common_paths`.
            elapsed_ns: The time since time zero.
            rng: The message's draws.
        """
        x, y, z = truth
        if not math.isfinite(x + y + z) and not all(map(math.isfinite, truth)):
            known = self.reading(_finite(truth), force, normals, paths, elapsed_ns, rng)
            return [b if math.isfinite(a) else a for a, b in zip(truth, known, strict=True)]
        if self._shaking:
            x, y, z = truth = _sum(truth, self._shaking.at(elapsed_ns, self._amplitudes))

        xx, xy, xz, yx, yy, yz, zx, zy, zz = self._gain
        bias, white = self.bias(truth, paths, elapsed_ns), self._white
        read: Vector = (
            xx * x + xy * y + xz * z + bias[0] + white[0] * normals[0],
            yx * x + yy * y + yz * z + bias[1] + white[1] * normals[1],
            zx * x + zy * y + zz * z + bias[2] + white[2] * normals[2],
        )
        if self.g_sensitivity:
            read = _sum(read, _product(self.g_sensitivity, _finite(force)))

        triad = self._triad
        if triad.spike_rate:
            uniforms = rng.uniforms(f"{self._name} spikes", 2)
            read = readout.spiked(read, triad, self._interval, uniforms)
        return readout.digitised(read, triad) if triad.resolution or triad.range else read

    def _thermal_error(self, truth: Vector, elapsed_ns: int) -> Vector:
        settings, (bias, scale) = self._settings, self._per_degree
        degrees = thermal.excess(settings.thermal, settings.environment.temperature, elapsed_ns)
        return [degrees * each for each in _sum(bias, _product(scale, truth))]


def _gain(name: str, triad: Triad, unit_rng: UnitRandomness) -> list[float]:
    """Return I + S, row by row."""
    gain = triad.cross_axis_stddev * np.reshape(unit_rng.constants(f"{name} cross", 9), (3, 3))
    gain += [
        [0.0, triad.cross_axis_xy, triad.cross_axis_xz],
        [triad.cross_axis_yx, 0.0, triad.cross_axis_yz],
        [triad.cross_axis_zx, triad.cross_axis_zy, 0.0],
    ]
    drawn = triad.scale_stddev * np.array(unit_rng.constants(f"{name} scale", 3))
    np.fill_diagonal(gain, 1 + drawn + triad.axes("scale_error"))
    return gain.ravel().tolist()


def _sum(a: Vector, b: Vector) -> Vector:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def _product(a: Vector, b: Vector) -> Vector:
    return (a[0] * b[0], a[1] * b[1], a[2] * b[2])


def _finite(vector: Vector) -> Vector:
    return [value if math.isfinite(value) else 0.0 for value in vector]
