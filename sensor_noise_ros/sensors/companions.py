"""The odometry, TF, camera info and depth of a message, and whether to wait for them."""

from collections import deque
from collections.abc import Collection

from sensor_noise_ros.errors import MalformedMessageError, SensorNoiseError, suggestion
from sensor_noise_ros.messages import geometry
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.messages.header import frame_of, plain_frame, stamp_of
from sensor_noise_ros.models.frame_tree import FrameTree
from sensor_noise_ros.models.timeline import RESET_NS, Tick
from sensor_noise_ros.models.trajectory import Trajectory

COMPANION_TYPES = {
    "odometry": "nav_msgs/msg/Odometry",
    "tf": "tf2_msgs/msg/TFMessage",
    "tf_static": "tf2_msgs/msg/TFMessage",
    "camera_info": "sensor_msgs/msg/CameraInfo",
    "depth": "sensor_msgs/msg/Image",
}
_KEPT_INFOS = 256
_KEPT_DEPTHS = 16
# A depth image further than this from a colour image shows another view.
_DEPTH_TOLERANCE_NS = 20_000_000
# Gazebo sends its mounts once a second, to whoever listens by then.
_MOUNT_PERIOD_NS = 1_250_000_000
# Of several publishers of odometry, one that falls this far behind has stopped.
_SILENT_NS = 500_000_000


class Companions:
    """Keeps the recent companions of one sensor.

    Attributes:
        trajectory: The vehicle's poses, of `vehicle_frame` in `world_frame`.
        expects_mount: Whether static transforms may come after the first messages.
    """

    def __init__(self) -> None:
        self.expects_mount = False
        self.trajectory = Trajectory()
        self.world_frame = self.vehicle_frame = ""
        self.frames = FrameTree()
        self._odometries: dict[tuple[str, str], Trajectory] = {}
        self._sensor_frame = ""
        self._first_ns = self._newest_ns = 0
        self._infos: deque[tuple[int, Message]] = deque(maxlen=_KEPT_INFOS)
        self._depths: deque[tuple[int, Message]] = deque(maxlen=_KEPT_DEPTHS)
        self._previous_stamp_ns: int | None = None
        # For each role, how far it had come when a wait for it ran out.
        self._given_up: dict[str, int | None] = {}

    @property
    def mount_is_due(self) -> bool:
        """Whether the sensor's mount is unknown, and has not yet had its turn to be sent."""
        is_early = 0 < self._newest_ns <= self._first_ns + _MOUNT_PERIOD_NS
        return self.expects_mount and is_early and not self._is_mounted_on(self.vehicle_frame)

    def note_time(self, stamp_ns: int) -> None:
        """Take a stamp that shows how long the simulation has run since we began to listen."""
        self._first_ns, self._newest_ns = self._first_ns or stamp_ns, stamp_ns

    def add(self, role: str, message: Message) -> None:
        """Take a companion."""
        if role not in COMPANION_TYPES:
            raise SensorNoiseError(
                f"The role is {role!r}, but must be one of {', '.join(COMPANION_TYPES)}."
                + suggestion(role, COMPANION_TYPES)
            )
        expected, found = COMPANION_TYPES[role], type_of(message)
        if role.startswith("tf") and found in (expected, "geometry_msgs/msg/TransformStamped"):
            for transform in geometry.transforms_in(message):
                self.frames.add(*transform, static=role == "tf_static")
        elif found != expected:
            raise MalformedMessageError(f"The {role} is a {found}, but must be a {expected}.")
        elif role == "odometry":
            self._add_odometry(message)
        elif role == "depth":
            self._depths.append((stamp_of(message), message))
        else:
            self._infos.append((stamp_of(message), message))

    def restart(self, stamp_ns: int) -> None:
        """Forget what came before time was reset to a stamp."""
        if self.trajectory.is_ahead_of(stamp_ns):
            self.trajectory.set_aside()
        # The latest calibration stays: it may have been published only once.
        latest = list(self._infos)[-1:]
        current = [info for info in list(self._infos)[-3:] if abs(info[0] - stamp_ns) <= RESET_NS]
        self._infos = deque(current or latest, maxlen=_KEPT_INFOS)
        near = [depth for depth in self._depths if depth[0] - stamp_ns <= RESET_NS]
        self._depths = deque(near, maxlen=_KEPT_DEPTHS)
        self._given_up.clear()

    def motion_stamp(self, tick: Tick) -> int:
        """Return the stamp at which to read the motion: for unstamped data, the newest."""
        stamps = self.trajectory.stamps
        starts_at_zero = tick.repeat == 0 and self.trajectory.covers(0)
        return tick.stamp_ns if tick.stamp_ns or starts_at_zero or not stamps else stamps[-1]

    def camera_info(self, stamp_ns: int) -> Message | None:
        """Return the CameraInfo with a stamp, or else the one in force then, or the first."""
        in_force = (info for stamp, info in reversed(self._infos) if stamp <= stamp_ns)
        return next(in_force, self._infos[0][1] if self._infos else None)

    def depth(self, stamp_ns: int) -> Message | None:
        """Return the depth image nearest to a stamp, if one is near."""
        nearest = min(
            reversed(self._depths), key=lambda each: abs(each[0] - stamp_ns), default=None
        )
        return nearest[1] if nearest and abs(nearest[0] - stamp_ns) <= _DEPTH_TOLERANCE_NS else None

    def awaited(self, roles: Collection[str], tick: Tick, frame: str) -> dict[str, int | None]:
        """Return the roles that are worth waiting for, each with how far it has come.

        A role that has made no progress since a wait for it ran out is not waited for again, so
        a missing or dead topic delays the stream only once.
        """
        if frame != self._sensor_frame:
            self._sensor_frame = frame
            self._choose_odometry()
        awaited = {}
        for role in roles:
            complete, progress = self._progress(role, tick, frame)
            if complete:
                self._given_up.pop(role, None)
            elif self._given_up.get(role, ...) != progress or (role == "tf" and self.mount_is_due):
                awaited[role] = progress
        return awaited

    def settle(self, stamp_ns: int, still_awaited: dict[str, int | None]) -> None:
        """Note that a message goes ahead, without the companions that were still awaited."""
        self._given_up.update(still_awaited)
        if "tf" in still_awaited and self.mount_is_due:
            self.expects_mount = False
        self._previous_stamp_ns = stamp_ns
        while len(self._depths) > 1 and self._depths[1][0] <= stamp_ns:
            self._depths.popleft()

    def _add_odometry(self, message: Message) -> None:
        """Keep each pair of frames apart, as a topic may have several publishers."""
        stamp_ns, sample = stamp_of(message), geometry.odometry_sample(message)
        frames = frame_of(message), plain_frame(message.child_frame_id)
        is_only = len(self._odometries) == 1 and frames in self._odometries
        if not is_only:
            own = self._odometries.get(frames) or Trajectory()
            self._odometries = {
                key: other
                for key, other in self._odometries.items()
                if other.stamps and abs(stamp_ns - other.stamps[-1]) <= _SILENT_NS
            } | {frames: own}
        self._odometries[frames].add(stamp_ns, sample)
        self.note_time(stamp_ns)
        if not is_only:
            self._choose_odometry()

    def _choose_odometry(self) -> None:
        """Prefer the vehicle that carries the sensor, and a world frame to one that drifts."""

        def demerit(frames: tuple[str, str]) -> tuple[bool, bool, tuple[str, str]]:
            return not self._is_mounted_on(frames[1]), "odom" in frames[0], frames

        if self._odometries:
            self.world_frame, self.vehicle_frame = frames = min(self._odometries, key=demerit)
            self.trajectory = self._odometries[frames]

    def _is_mounted_on(self, vehicle_frame: str) -> bool:
        if not vehicle_frame:
            return self.frames.root_of(self._sensor_frame) != self._sensor_frame
        return self.frames.joins(vehicle_frame, self._sensor_frame)

    def _progress(self, role: str, tick: Tick, frame: str) -> tuple[bool, int | None]:
        if role == "camera_info":
            return self._info_progress(tick.stamp_ns)
        if role == "depth":
            depth_ns = _if_near(self._depths[-1][0], tick.stamp_ns) if self._depths else None
            return (
                depth_ns is not None and depth_ns >= tick.stamp_ns - _DEPTH_TOLERANCE_NS // 4,
                depth_ns,
            )
        stamp_ns = self.motion_stamp(tick)
        if role == "tf" and not self.vehicle_frame:
            return self.frames.root_of(frame) != frame, None
        if role == "tf":
            reached_ns = self.frames.known_until(self.vehicle_frame, frame, stamp_ns)
            return reached_ns == stamp_ns, _if_near(reached_ns, stamp_ns)
        newest_ns = self.trajectory.stamps[-1] if self.trajectory.stamps else None
        complete = newest_ns is not None and newest_ns >= stamp_ns
        return complete and self.trajectory.covers(stamp_ns), _if_near(newest_ns, stamp_ns)

    def _info_progress(self, stamp_ns: int) -> tuple[bool, int | None]:
        if not self._infos:
            return False, None
        newest_ns = self._infos[-1][0]
        # An info is on its way only if images and infos have been coming in pairs.
        paired = any(stamp == self._previous_stamp_ns for stamp, _ in reversed(self._infos))
        return newest_ns >= stamp_ns or not paired, newest_ns


def _if_near(reached_ns: int | None, stamp_ns: int) -> int | None:
    """Count a companion on another clock altogether as absent."""
    return reached_ns if reached_ns is not None and abs(reached_ns - stamp_ns) <= RESET_NS else None
