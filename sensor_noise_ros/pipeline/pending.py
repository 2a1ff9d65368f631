"""One input message's way through a pipeline."""

from dataclasses import dataclass
from typing import Any

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.maths.timeline import Jump, Tick
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.pipeline.resolved import ResolvedSettings
from sensor_noise_ros.pipeline.timing import Transit


@dataclass(slots=True)
class PendingMessage:
    """What is decided for a message when it arrives, and what becomes of it.

    Only the `Degrader` writes to it.

    Attributes:
        message: The clean message.
        resolved: The settings in force when it arrived.
        tick: Its place in the stream.
        transit: Its delay, stamp error and loss.
        number: How many messages came before it.
        epoch: How many times time had been reset by then.
        jump: How its stamp broke with those before, if it did.
        arrival_ns: When it arrived, on the clock that counts latency.
        wall_ns: The same on the clock that bounds its wait for other inputs.
        deadline_ns: The wall time at which it stops waiting for those.
        changes: The live changes that it is the first to feel.
        scenario_zero_ns: The stamp from which its scenario's time counts, if that was found.
        error: Why it was withheld.
        fate: In the end, the counter of the `Report` that it goes into.
        context: What the sensor saw and told, if it came so far.
        memory: In a replay that lacks the message, what it left in the sensor.
    """

    message: Message
    resolved: ResolvedSettings
    tick: Tick
    transit: Transit
    number: int
    epoch: int
    jump: Jump | None
    arrival_ns: int
    wall_ns: int
    deadline_ns: int
    changes: dict[str, Any] | None
    scenario_zero_ns: int | None
    error: SensorNoiseError | None
    fate: str = ""
    context: Context[Any] | None = None
    memory: dict[str, Any] | None = None
