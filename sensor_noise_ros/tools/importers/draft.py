"""What the importers share: the user's options, and turning foreign figures into parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pymap3d import rcurve

from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.params.kinds import parameters_of
from sensor_noise_ros.tools.rig_text import Block, rounded

# Axes that agree this well are alike: a degree of latitude and of longitude, at the equator.
_ALIKE = 0.01


@dataclass(frozen=True)
class Options:
    """What a file may lack.

    Attributes:
        topics: Inputs by sensor name; that of a file's only sensor may stand under "".
        rate: An IMU's sample rate, in Hz.
        latitude: Where the world lies, in degrees.
        density: Whether imu_utils' white noise is already a density.
    """

    topics: Mapping[str, str] = field(default_factory=dict)
    rate: float | None = None
    latitude: float | None = None
    density: bool = False


def sensor(name: str, kind: str, topic: str) -> Block:
    """Start the block of a sensor that has no error yet. The topic is empty if it is unknown."""
    block = Block(name)
    block.set("sensor", kind)
    block.set("input", topic)
    block.set("preset", "ideal")
    return block


def set_error(block: Block, key: str, value: float, origin: str = "") -> None:
    """List an error with its unit, unless it is zero."""
    if value:
        unit = parameters_of(str(block.values["sensor"]))[key].unit
        block.set(key, value, ", ".join(filter(None, (unit, origin))))


def set_axes(block: Block, key: str, axes: Sequence[float], origin: str) -> None:
    """List an IMU's error: as one value if its axes agree, or else for x, y and z."""
    if len(set(axes)) == 1:
        set_error(block, key, rounded(axes[0]), origin)
        return
    for axis, value in zip("xyz", axes, strict=True):
        set_error(block, f"{key}_{axis}", rounded(value), origin)


def set_horizontal_noise(block: Block, east: float, north: float, origin: str) -> None:
    """List a receiver's noise as one value with the same total variance."""
    value = rounded(math.hypot(east, north) / math.sqrt(2))
    set_error(block, "noise.horizontal_stddev", value, origin)
    if not math.isclose(east, north, rel_tol=_ALIKE):
        block.warnings.append(
            f"The noise is {east:.4g} m east and {north:.4g} m north. Both get their root mean "
            "square."
        )


def set_white_noise(block: Block, triad: str, stddevs: Sequence[float], rate: float | None) -> None:
    """List an IMU's white noise, given as the standard deviation of one sample on each axis."""
    if not any(stddevs):
        return
    if not rate:
        raise SettingsError(
            f"The noise of '{block.name}' is per sample, but the file does not say how often it "
            "samples. Give --rate in Hz: by default, one over the simulator's time step."
        )
    block.set("rate", rounded(rate), "Hz")
    densities = [stddev / math.sqrt(rate) for stddev in stddevs]
    set_axes(block, f"{triad}.noise_density", densities, "σ of a sample / √rate")


def metres_per_degree(block: Block, latitude: float | None) -> tuple[float, float]:
    """Return the length of a degree of longitude and of latitude on the WGS 84 ellipsoid."""
    if latitude is None:
        raise SettingsError(
            f"The error of '{block.name}' is in degrees, whose length depends on where the world "
            "lies. Give --latitude in degrees, as the sensor reports it."
        )
    east, north = rcurve.parallel(latitude), rcurve.meridian(latitude)
    return math.radians(float(east)), math.radians(float(north))


def not_imported(block: Block, what: str) -> None:
    """Warn of an error that the file lists and no parameter expresses."""
    block.warnings.append(f"No parameter expresses {what}, so it is not imported.")
