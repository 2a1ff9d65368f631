"""A new kind of sensor: a thermometer that warms in the sun, lags and scatters."""

import math
from dataclasses import dataclass
from typing import Any

from sensor_noise_ros import (
    Context,
    Covariance,
    Effect,
    Message,
    Sensor,
    SensorKind,
    SideTopic,
    StreamSettings,
    Waiting,
    group,
    magnitude,
    new_message,
    replaced,
    setting,
    side_input,
    standard_presets,
)

TEMPERATURE = "sensor_msgs/msg/Temperature"
FULL_SUN_LUX = 100_000.0


@dataclass(frozen=True)
class Sun:
    """Light that warms the probe above the air."""

    heating: float = magnitude("How much too warm the probe is in full sun.", "K", 50)
    topic: str = setting("", "Topic of the light on it (sensor_msgs/Illuminance).", live=False)


@dataclass(frozen=True)
class ThermometerSettings(StreamSettings):
    """The thermometer's parameters. Topics, timing, dropout and scenarios come with the base."""

    message_types = (TEMPERATURE,)
    presets = standard_presets({"lag": 2.0, "stddev": 0.05}, is_mounted=False)

    lag: float = magnitude("Time in which the probe follows 63 % of a step.", "s", 3600)
    stddev: float = magnitude("Standard deviation of a reading.", "K", 100)
    sun: Sun = group(Sun)
    covariance: Covariance = group(Covariance)
    companions: Waiting = group(Waiting)


@dataclass
class Reading:
    """What each effect hands to the next.

    Attributes:
        probe: The time and temperature of the probe, at first those of the previous message.
    """

    context: Context[ThermometerSettings]
    celsius: float
    variance: float
    probe: tuple[int, float] | None


def warm_in_the_sun(reading: Reading) -> None:
    """Add an error in proportion to the light."""
    context = reading.context
    light = context.input("light")
    if light is None or not math.isfinite(light.illuminance):
        context.cannot("sunshine", "no illuminance has arrived", "sun.heating")
    else:
        reading.celsius += context.settings.sun.heating * light.illuminance / FULL_SUN_LUX


def lag_behind(reading: Reading) -> None:
    """Follow Newton's law of cooling, solved exactly for any time step."""
    tick, lag = reading.context.tick, reading.context.settings.lag
    then_ns, then = reading.probe or (tick.time_ns, reading.celsius)
    if lag:
        seconds = max(tick.seconds_since(then_ns), 0.0)
        reading.celsius += (then - reading.celsius) * math.exp(-seconds / lag)
    reading.probe = max(tick.time_ns, then_ns), reading.celsius


def add_noise(reading: Reading) -> None:
    """Add white noise, and own up to it in the variance."""
    settings = reading.context.settings
    reading.celsius += settings.stddev * reading.context.rng.normals("noise", 1)[0]
    reading.variance = settings.covariance.widened(reading.variance, settings.stddev**2)


class Thermometer(Sensor[ThermometerSettings]):
    """Degrades sensor_msgs/Temperature."""

    effects = (
        Effect("sunshine", warm_in_the_sun, ("sun.heating",), (side_input("light", "sun.topic"),)),
        # It also runs while `lag` is 0, so that a lag which starts later knows where the probe is.
        Effect("lag", lag_behind, ("lag",), always=True),
        Effect("noise", add_noise, ("stddev", "covariance.scale")),
    )
    has_memory = True

    def __init__(self) -> None:
        self._probe: tuple[int, float] | None = None

    def degrade(self, message: Message, context: Context[ThermometerSettings]) -> Message:
        """Run the effects, and publish beside the reading how wrong it is."""
        if not math.isfinite(message.temperature):
            return message
        reading = Reading(context, message.temperature, message.variance, self._probe)
        context.run(reading)
        self._probe = reading.probe

        error = reading.celsius - message.temperature
        context.outputs["error"] = new_message(
            message, TEMPERATURE, header=message.header, temperature=error, variance=0.0
        )
        return replaced(message, temperature=reading.celsius, variance=reading.variance)

    def skip(self, message: Message, context: Context[ThermometerSettings]) -> None:
        """Let the probe follow the air while a message is lost."""
        self.degrade(message, context)

    def restart(self) -> None:
        """Start again at the temperature of the air."""
        self._probe = None

    def memory(self) -> dict[str, Any]:
        """Give the probe's state to the truth log, so that a replay can start anywhere."""
        return {"probe": list(self._probe)} if self._probe else {}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take up what `memory` gave."""
        time_ns, celsius = memory["probe"]
        self._probe = time_ns, celsius


KIND = SensorKind(
    ThermometerSettings,
    Thermometer,
    inputs={"light": SideTopic("sensor_msgs/msg/Illuminance", "sun.topic")},
    outputs={"error": SideTopic(TEMPERATURE)},
    detect="sensor_noise_example.thermometer_tools:DETECTOR",
    calibrate="sensor_noise_example.thermometer_tools:CALIBRATOR",
    compare="sensor_noise_example.thermometer_tools:COMPARER",
)
