"""Everything that a sensor may ask about the message in hand."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.models import mounting
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.models.draws import Draws
from sensor_noise_ros.models.ego_motion import EgoMotion
from sensor_noise_ros.models.timeline import Tick
from sensor_noise_ros.models.traits import Traits
from sensor_noise_ros.models.trajectory import Path
from sensor_noise_ros.sensors.companions import Companions
from sensor_noise_ros.settings.configuration import Configuration

Settings = TypeVar("Settings")


@dataclass
class Moment(Generic[Settings]):
    """One message's settings, time, randomness and companions.

    Attributes:
        settings: The settings in force, after `severity`.
        tick: The message's place in its stream.
        frame: The frame of its header.
        traits: The draws that stay with the sensor.
        draws: The draws of this message.
        misplacement: ΔT, the true pose in the nominal frame; None if the mounting is true.
        mounting_error: The same if the data is to move by it, and None in `tf` mode.
        camera_info: The CameraInfo to go out beside the message. A camera may replace it.
        left_out: The effects that this message goes without, and why.
        facts: What is true of this message but has no field in it, such as a bias.
        odometry_ns: The stamps of the first and last odometry that gave its motion.
        counts: Its `points_in`, `points_lost` and `points_invented`, which the report adds up.
    """

    configuration: Configuration
    companions: Companions
    settings: Settings
    tick: Tick
    frame: str
    traits: Traits
    draws: Draws
    misplacement: Floats | None = None
    mounting_error: Floats | None = None
    camera_info: Message | None = None
    left_out: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    odometry_ns: tuple[int, int] | None = None
    counts: dict[str, int] = field(default_factory=dict)

    def cannot(self, effect: str, reason: str, *keys: str) -> None:
        """Leave an effect out, unless the user set one of its parameters: that is an error."""
        if demanded := self.configuration.demanded(*keys):
            raise MissingCompanionError(f"Cannot apply {effect} ('{demanded[0]}'): {reason}.")
        self.left_out.append(f"{effect}: {reason}")

    def wander(self, effect: str, correlation_time: float, count: int) -> list[float]:
        """Return unit Gauss-Markov errors, which are white if the correlation time is zero."""
        if not correlation_time:
            return self.draws.normals(effect, count)
        return self.traits.drift(effect, (correlation_time,) * count, self.tick.elapsed_ns)

    def mount(self) -> Floats | None:
        """Return the sensor's nominal pose on the vehicle, if it is known."""
        place: Any = self.configuration.settings.mount
        if place.source == "parameters":
            return mounting.pose_of(place)
        if not self.companions.trajectory.stamps:
            return None
        stamp_ns = self.companions.motion_stamp(self.tick)
        return self.companions.frames.lookup(self.companions.vehicle_frame, self.frame, stamp_ns)

    def vehicle_path(self, effect: str, *keys: str, span_ns: int = 0) -> Path | None:
        """Return the vehicle's path up to the stamp; without one, the effect `cannot` be had."""
        trajectory, stamp_ns = self.companions.trajectory, self.companions.motion_stamp(self.tick)
        if trajectory.covers(stamp_ns):
            path = trajectory.path(stamp_ns, span_ns)
            self.odometry_ns = path.read_ns
            return path
        if trajectory.stamps:
            reason = "the odometry's stamps do not reach this message's"
        elif topic := self.configuration.inputs.get("odometry"):
            reason = f"no odometry has arrived on {topic}"
        else:
            reason = "'motion.odometry' names no topic"
        self.cannot(effect, reason, *keys)
        return None

    def motion(self, effect: str, *keys: str, span_ns: int = 0) -> EgoMotion | None:
        """Return the sensor's motion up to the stamp; without it, the effect `cannot` be had."""
        path = self.vehicle_path(effect, *keys, span_ns=span_ns)
        if path is None:
            return None
        mount = self.mount()
        if mount is None:
            frames = f"'{self.companions.vehicle_frame}' to '{self.frame}'"
            self.cannot(effect, f"no TF joins {frames}, and no 'mount.' is set", *keys)
            return None
        return EgoMotion(path, mount)
