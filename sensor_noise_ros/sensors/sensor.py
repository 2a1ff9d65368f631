"""What differs between the kinds of sensor."""

from collections.abc import Collection
from importlib import import_module
from typing import Any, ClassVar, Generic

import numpy as np

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.header import with_stamp
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.sensors.moment import Moment, Settings
from sensor_noise_ros.settings.configuration import Configuration


class Sensor(Generic[Settings]):
    """The measurement of one kind of sensor. This base leaves it as it is.

    Timing, dropout, `tf` mode and waiting for companions are the `Degrader`'s work.
    """

    # How a message for which `degrade` returns nothing is counted: `joined` or `dropped`.
    absence: ClassVar[str] = "joined"
    # Whether `skip` must see the messages that dropout takes.
    has_memory: ClassVar[bool] = False

    def warm_up(self) -> None:
        """Compile, or load from the cache, every kernel that a message could need."""

    def restart(self) -> None:
        """Forget earlier messages, because time was reset."""

    def memory(self) -> dict[str, Any]:
        """Return a copy, in JSON's types, of what earlier messages have left for later ones.

        With it, a stray stamp can be undone, and a replay can start in the middle of a run.
        """
        return {}

    def recall(self, memory: dict[str, Any]) -> None:
        """After a `restart`, go on exactly as the sensor would whose `memory` this was."""

    def alters(self, configuration: Configuration) -> bool:
        """Tell whether `degrade` has anything to do. If not, messages are not even read."""
        shared: tuple[str, ...] = ("timing.", "dropout.", "stream.")
        if configuration.values.get("extrinsics.mode") == "tf":
            shared += ("extrinsics.",)
        return any(not key.startswith(shared) for key in configuration.errors)

    def wants(self, configuration: Configuration, expected: Collection[str]) -> set[str]:
        """Return the companions to wait for, given those that are expected to come at all.

        They are `odometry`, which brings the mount, `tf` alone, `camera_info` and `depth`.
        """
        moves = configuration.errors.intersection(configuration.settings.need_odometry)
        return {"odometry"} if moves and "odometry" in expected else set()

    def vehicle_from_frame(self, moment: Moment[Settings]) -> Floats | None:
        """Return the nominal pose of the message's frame on the vehicle, if it is known."""
        return moment.mount()

    def body_from_frame(self, moment: Moment[Settings]) -> Floats:  # noqa: ARG002
        """Return the message's frame in the axes of the sensor's body, which looks along x."""
        return np.eye(4)

    def at_sensor(self, message: Message, moment: Moment[Settings]) -> Moment[Settings]:  # noqa: ARG002
        """Return the moment whose frame is the sensor's own, where the message's may not be."""
        return moment

    def degrade(self, message: Message, moment: Moment[Settings]) -> Message:  # noqa: ARG002
        """Return the degraded message, or None if there is none, leaving `message` as it is.

        Raises:
            MalformedMessageError: The message cannot be read.
            MissingCompanionError: An effect that the user set cannot be applied.
        """
        return message

    def skip(self, message: Message, moment: Moment[Settings]) -> None:
        """Take note of a message that dropout takes, so that its loss changes no other."""

    def truth(self, moment: Moment[Settings]) -> dict[str, Any]:  # noqa: ARG002
        """Return, for the truth log, what was true of the message that was just degraded."""
        return {}

    def restamp(self, message: Message, stamp_ns: int) -> Message:
        """Return a message with another stamp, and with all that mirrors the stamp moved too."""
        return with_stamp(message, stamp_ns)


def load_sensor(kind: str) -> Sensor[Any]:
    """Make the sensor of a kind, importing only what that kind needs."""
    if kind == "topic":
        return Sensor()
    return getattr(import_module(f"sensor_noise_ros.sensors.{kind}"), kind.capitalize())()
