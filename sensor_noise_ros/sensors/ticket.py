"""One input message's way through a pipeline."""

from dataclasses import dataclass
from typing import Any

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.models.timeline import Jump, Tick
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.recipe import Recipe


@dataclass(slots=True)
class Ticket:
    """What is decided for a message when it arrives, and what becomes of it.

    Attributes:
        message: The clean message.
        recipe: The settings in force when it arrived.
        tick: Its place in the stream.
        number: How many messages came before it.
        epoch: How many times time had been reset by then.
        jump: How its stamp broke with those before, if it did.
        arrival_ns: When it arrived, on the clock that counts latency.
        wall_ns: The same on the clock that bounds its wait for companions.
        deadline_ns: The wall time at which it stops waiting for companions.
        changes: The live changes that it is the first to feel.
        scenario_zero_ns: The stamp from which its scenario's time counts, if that was found.
        delay_ns: Its latency.
        stamp_error_ns: What is added to its stamp.
        earlier_due_ns: The time by which it makes all earlier messages due, if it does.
        copies: How often it is delivered.
        loss: The injected fault that takes it, if any.
        fate: In the end, the counter of the `Report` that it goes into.
        error: Why it was withheld.
        moment: What the sensor saw and told, if it came so far.
        memory: In a replay that lacks the message, what it left in the sensor.
    """

    message: Message
    recipe: Recipe
    tick: Tick
    number: int
    epoch: int
    jump: Jump | None
    arrival_ns: int
    wall_ns: int
    deadline_ns: int
    changes: dict[str, Any] | None
    scenario_zero_ns: int | None
    delay_ns: int = 0
    stamp_error_ns: int = 0
    earlier_due_ns: int | None = None
    copies: int = 1
    loss: str = ""
    fate: str = ""
    error: SensorNoiseError | None = None
    moment: Moment[Any] | None = None
    memory: dict[str, Any] | None = None
