"""The inertial measurement unit."""

import math
from typing import Any

import numpy as np

from sensor_noise_ros.messages.access import Message, replaced
from sensor_noise_ros.messages.geometry import quaternion_of, vector_of, with_elements
from sensor_noise_ros.models import covariance, rigid
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.models.imu import lever_arm
from sensor_noise_ros.models.imu.unit import Unit
from sensor_noise_ros.models.rigid import Quaternion, Vector
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.common import OFFSETS
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.imu import ImuSettings

# The first message comes before any interval can be measured.
_FIRST_INTERVAL = 0.01
# sensor_msgs/Imu marks a quantity as absent by this first element of its covariance.
_ABSENT = -1.0
_ZERO = (0.0, 0.0, 0.0)
_STUCK_AXES = {"none": (), "x_axis": (0,), "y_axis": (1,), "z_axis": (2,), "all": (0, 1, 2)}
_G_SENSITIVITIES = tuple(f"gyroscope.g_sensitivity{axis}" for axis in ("", "_x", "_y", "_z"))


class Imu(Sensor[ImuSettings]):
    """Degrades sensor_msgs/Imu."""

    has_memory = True

    def __init__(self) -> None:
        self._unit: Unit | None = None
        self.restart()

    def warm_up(self) -> None:
        """Load NumPy's generators, which it imports on first use."""
        np.random.default_rng(0)

    def restart(self) -> None:
        """Forget the previous angular velocity, and what stuck axes hold."""
        self._previous: tuple[int, Vector] | None = None
        self._spin_rate: Vector = _ZERO
        self._held: dict[str, dict[int, float]] = {"gyroscope": {}, "accelerometer": {}}

    def memory(self) -> dict[str, Any]:
        """Return the same."""
        held = {name: list(axes.items()) for name, axes in self._held.items() if axes}
        slope = {"spin": [*self._previous, self._spin_rate]} if self._previous else {}
        return held | slope

    def recall(self, memory: dict[str, Any]) -> None:
        """Take it back."""
        self._held = {name: dict(memory.get(name, ())) for name in self._held}
        if "spin" in memory:
            time_ns, spin, self._spin_rate = memory["spin"]
            self._previous = time_ns, spin

    def alters(self, configuration: Configuration) -> bool:
        """Count the changes that have no size too."""
        settings = configuration.settings
        return (
            super().alters(configuration)
            or settings.covariance.scale != 1
            or settings.orientation.absent
            or not settings.gyroscope.stuck == settings.accelerometer.stuck == "none"
        )

    def skip(self, message: Message, moment: Moment[ImuSettings]) -> None:
        """Measure a lost message all the same, as the lever arm and stuck axes remember it."""
        self.degrade(message, moment)

    def degrade(self, message: Message, moment: Moment[ImuSettings]) -> Message:
        """Misplace the unit, then add its own errors to each quantity that it reports."""
        settings, draws, elapsed_ns = moment.settings, moment.draws, moment.tick.elapsed_ns
        unit, policy = self._unit_for(moment), settings.covariance
        spin_given = message.angular_velocity_covariance
        force_given = message.linear_acceleration_covariance
        has_spin, has_force = spin_given.item(0) != _ABSENT, force_given.item(0) != _ABSENT
        spin = vector_of(message.angular_velocity) if has_spin else _ZERO
        force = vector_of(message.linear_acceleration) if has_force else _ZERO
        orientation = quaternion_of(message.orientation)

        if (error := moment.mounting_error) is not None:
            if has_force and any(arm := error[:3, 3].tolist()):
                force = self._felt_at(arm, force, spin if has_spin else None, moment)
            spin, force, orientation = _turned(error, spin, force, orientation)
        if has_spin and not has_force and unit.gyroscope.g_sensitivity:
            moment.cannot("g-sensitivity", "the message has no acceleration", *_G_SENSITIVITIES)

        paths, normals = unit.paths_at(elapsed_ns), draws.normals("white noise", 6)
        fields: dict[str, Any] = {}
        if has_spin:
            if unit.gyroscope.is_on:
                spin = unit.gyroscope.reading(spin, force, normals[:3], paths, elapsed_ns, draws)
            if settings.gyroscope.stuck != "none":
                spin = self._stuck("gyroscope", spin, settings)
            fields["angular_velocity"] = with_elements(message.angular_velocity, spin)
            fields["angular_velocity_covariance"] = covariance.widened(
                spin_given, unit.gyroscope.covariance, policy
            )
        if has_force:
            triad = unit.accelerometer
            if triad.is_on:
                force = triad.reading(force, force, normals[3:], paths, elapsed_ns, draws)
            if settings.accelerometer.stuck != "none":
                force = self._stuck("accelerometer", force, settings)
            fields["linear_acceleration"] = with_elements(message.linear_acceleration, force)
            fields["linear_acceleration_covariance"] = covariance.widened(
                force_given, triad.covariance, policy
            )
        _report_orientation(fields, message, orientation, unit, paths, moment)
        return replaced(message, **fields)

    def truth(self, moment: Moment[ImuSettings]) -> dict[str, Any]:
        """Tell the true biases, for scoring a filter's estimates."""
        unit, elapsed_ns = self._unit_for(moment), moment.tick.elapsed_ns
        paths = unit.paths_at(elapsed_ns)
        return {
            "gyroscope_bias": unit.gyroscope.bias(_ZERO, paths, elapsed_ns),
            "accelerometer_bias": unit.accelerometer.bias(_ZERO, paths, elapsed_ns),
        }

    def _unit_for(self, moment: Moment[ImuSettings]) -> Unit:
        settings, tick, unit = moment.settings, moment.tick, self._unit
        interval = (
            1 / settings.rate if settings.rate else tick.interval_ns * 1e-9 or _FIRST_INTERVAL
        )
        if unit is None or unit.settings is not settings:
            unit = self._unit = Unit(settings, moment.traits)
            for name, held in self._held.items():
                still_stuck = _STUCK_AXES[getattr(settings, name).stuck]
                self._held[name] = {axis: held[axis] for axis in still_stuck if axis in held}
        if interval != unit.interval:
            unit.sample_every(interval)
        return unit

    def _stuck(self, name: str, reading: Vector, settings: ImuSettings) -> Vector:
        values = list(reading)
        for axis in _STUCK_AXES[getattr(settings, name).stuck]:
            if math.isfinite(values[axis]):
                values[axis] = self._held[name].setdefault(axis, values[axis])
        return values

    def _felt_at(
        self, arm: Vector, force: Vector, spin: Vector | None, moment: Moment[ImuSettings]
    ) -> Vector:
        if spin is None:
            moment.cannot("the lever arm", "the message has no angular velocity", *OFFSETS)
            return force
        if not math.isfinite(sum(spin)):
            moment.cannot("the lever arm", "the angular velocity is not finite")
            return force
        if not moment.settings.lever_arm.tangential:
            return lever_arm.felt_at(arm, force, spin, _ZERO)
        # A late stamp gives no slope, and goes by the latest one.
        time_ns = moment.tick.time_ns
        then_ns, then = self._previous or (time_ns - 1, spin)
        if (seconds := moment.tick.seconds_since(then_ns)) > 0:
            self._spin_rate = [(a - b) / seconds for a, b in zip(spin, then, strict=True)]
            self._previous = (time_ns, spin)
        return lever_arm.felt_at(arm, force, spin, self._spin_rate)


def _turned(
    error: Floats, spin: Vector, force: Vector, orientation: Quaternion
) -> tuple[Vector, Vector, Quaternion]:
    """Return the three quantities in the axes of the misplaced unit."""
    turn = rigid.quaternion_of(error)
    if not any(turn[:3]):
        return spin, force, orientation
    axes = error[:3, :3].T.tolist()
    spin, force = ([x * a + y * b + z * c for a, b, c in axes] for x, y, z in (spin, force))
    return spin, force, rigid.quaternion_product(orientation, turn)


def _report_orientation(
    fields: dict[str, Any],
    message: Message,
    orientation: Quaternion,
    unit: Unit,
    paths: Vector,
    moment: Moment[ImuSettings],
) -> None:
    """Add the orientation and its covariance to `fields`, unless they are to stay as they are."""
    given, elapsed_ns = message.orientation_covariance, moment.tick.elapsed_ns
    if moment.settings.orientation.absent:
        # Many stacks ignore the mark, so the true orientation must go too.
        orientation, reported = (0.0, 0.0, 0.0, 1.0), np.array([_ABSENT] + [0.0] * 8)
    elif given.item(0) == _ABSENT or not any(orientation):
        return
    else:
        if unit.attitude.is_on:
            orientation = unit.attitude.perturbed(orientation, paths, elapsed_ns, moment.draws)
        added = unit.attitude.covariance(elapsed_ns)
        reported = covariance.widened(given, added, moment.settings.covariance)
    fields["orientation"] = with_elements(message.orientation, orientation)
    fields["orientation_covariance"] = reported
