"""What a package declares to add a kind of sensor, or an effect to another's kind."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from sensor_noise_ros.params.common import StreamSettings
    from sensor_noise_ros.params.configuration import Configuration
    from sensor_noise_ros.params.effect import Effect


@dataclass(frozen=True)
class SideTopic:
    """A further input or output of a kind.

    Attributes:
        type_name: Its message type.
        parameter: For an input, the parameter that names it.
        beside: Gives its name from that of `input` or `output`, unless the parameter is set.
        tolerance: For an input, how many seconds its stamp may be from a message's. With none, each
            of its messages holds until the next, as a calibration does.
        made_from: For an input that is an output too, a parameter that can stand in for the input.
        shaped_by: For the same, gives the settings that decide its contents. Sensors for which
            those are equal may share the output.
    """

    type_name: str
    parameter: str = ""
    beside: Callable[[str], str] | None = None
    tolerance: float = 0.0
    made_from: str = ""
    shaped_by: Callable[[Configuration[Any]], object] | None = None


@dataclass(frozen=True)
class SensorKind:
    """A kind of sensor, as an entry point in `sensor_noise_ros.sensors` names it.

    Every node may read every kind's settings. So the parts that are slow to import are given as
    text, `package.module:name`, and imported when they are needed.

    Attributes:
        settings: Its parameters, presets and message types.
        sensor: Its `Sensor` class, which has the table of effects.
        inputs: Its further inputs, by role.
        outputs: Its further outputs, by role. Each goes out beside a message, with that message's
            stamp and delay. One that has an input's role passes that input on.
        detect: What `init` asks about a topic.
        calibrate: What `calibrate` fits beyond timing.
        compare: What `compare` measures beyond timing.
        has_large_messages: Whether its nodes need the Fast DDS profile for large messages.
    """

    settings: type[StreamSettings]
    sensor: type | str = "sensor_noise_ros.pipeline.sensor:Sensor"
    inputs: Mapping[str, SideTopic] = field(default_factory=dict)
    outputs: Mapping[str, SideTopic] = field(default_factory=dict)
    detect: object = None
    calibrate: object = None
    compare: object = None
    has_large_messages: bool = False

    def load(self, part: Literal["sensor", "detect", "calibrate", "compare"]) -> Any:
        """Return one of its parts, or None if it has no such part."""
        given = getattr(self, part)
        return resolve_name(given) if isinstance(given, str) else given


@dataclass(frozen=True)
class Extension:
    """An effect for an existing kind, as an entry point in `sensor_noise_ros.effects` names it.

    Attributes:
        kind: The name of the kind.
        settings: A dataclass of its parameters. They form a group with the entry point's name.
        effect: The effect.
        before: The name of the effect that it comes before. It joins that one's stage.
    """

    kind: str
    settings: type
    effect: Effect[Any]
    before: str
