"""Find the odometry, and tell whether it can move a sensor."""

import math
from collections.abc import Sequence

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.frame_tree import FrameTree
from sensor_noise_ros.maths.timeline import RESET_NS
from sensor_noise_ros.maths.trajectory import Sample as Pose
from sensor_noise_ros.maths.trajectory import Trajectory
from sensor_noise_ros.messages import geometry
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.params.kinds import parameters_of
from sensor_noise_ros.tools.discovery.sample import TF_TOPICS, Sample, TopicSample, kinship
from sensor_noise_ros.tools.discovery.vehicles import Vehicles, vehicle_frame


class OdometrySources:
    """The odometry topics and transforms of a sample."""

    def __init__(self, sample: Sample, sensors: Sequence[TopicSample]) -> None:
        self.odometries = sample.of_role("odometry")
        self._transforms = [
            (transform, stream.topic == "/tf_static")
            for stream in sample.of_role("tf")
            if stream.topic in TF_TOPICS
            for transform in _transforms_of(stream)
        ]
        self._other_mounts = [s for s in sample.of_role("tf") if s.topic not in TF_TOPICS]
        self.frames = self._frames_until(math.inf)
        parents = {child: parent for (parent, child, *_), _ in self._transforms}
        self.odometry_for = Vehicles(self.odometries, sensors, parents).odometry_for

    def mount_elsewhere(
        self, stream: TopicSample, odometry: TopicSample
    ) -> tuple[str, Floats] | None:
        """Return a mount that only a topic which nodes do not read has, such as `/r1/tf_static`."""
        for source in sorted(self._other_mounts, key=lambda s: -kinship(s.topic, stream.topic)):
            frames = FrameTree()
            for transform in _transforms_of(source):
                frames.add(*transform, static=True)
            mount = frames.lookup(vehicle_frame(odometry), stream.frame, stream.stamps[0])
            if mount is not None:
                return source.topic, mount
        return None

    def missing_mount(self, stream: TopicSample, odometry: TopicSample) -> str:
        """Say why a sensor's place on the vehicle is unknown, if it is."""
        vehicle = vehicle_frame(odometry)
        if self.frames.lookup(vehicle, stream.frame, stream.stamps[0]) is None:
            return f"No TF joins '{stream.frame}' to the odometry's '{vehicle}'"
        return ""

    def obstacle(self, stream: TopicSample, odometry: TopicSample) -> str:
        """Say why some messages of a sensor with a known mount would find no motion, if so."""
        if stream.total is None or odometry.total is None:
            apart_ns = abs(stream.stamps[-1] - odometry.stamps[-1])
            is_near = apart_ns <= RESET_NS + stream.interval_ns
            return "" if is_near else "The odometry is on another clock"

        start_ns = stream.stamps[0]
        wait_ns = float(parameters_of("lidar")["companions.timeout"].default) * 1e9
        early = self._frames_until(start_ns + wait_ns)
        is_in_tf = not self.missing_mount(stream, odometry)
        if is_in_tf and early.lookup(vehicle_frame(odometry), stream.frame, start_ns) is None:
            return "Its TF starts after its first message"
        trajectory = Trajectory()
        for message in odometry.messages:
            trajectory.add(stamp_of(message), geometry.odometry_sample(message))
        # The odometry is extrapolated as far after its end as before its start.
        first_ns = trajectory.stamps[0]
        overhang_ns = max(first_ns - start_ns, _end_ns(stream) - _end_ns(odometry), 0)
        is_covered = trajectory.covers(first_ns - overhang_ns)
        return "" if is_covered else "The odometry does not seem to span all its messages"

    def _frames_until(self, end_ns: float) -> FrameTree:
        frames = FrameTree()
        for transform, static in self._transforms:
            if static or transform[2] <= end_ns:
                frames.add(*transform, static=static)
        return frames


def _transforms_of(stream: TopicSample) -> list[tuple[str, str, int, Pose]]:
    return [each for message in stream.messages for each in geometry.transforms_in(message)]


def _end_ns(stream: TopicSample) -> int:
    """Estimate a recorded topic's last stamp from its count, without reading the whole bag."""
    unread = (stream.total or 0) - len(stream.messages)
    return stream.stamps[-1] + unread * stream.interval_ns
