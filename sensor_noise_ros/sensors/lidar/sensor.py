"""The lidar."""

from typing import Any

from sensor_noise_ros.maths.work_arrays import WorkArrays
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.sensors.common.point_sensor import PointSensor, is_cloud
from .cloud import CloudMeasurement
from .effects import EFFECTS
from .joiner import Joiner
from .models.sweep import Slice
from .motion import turn_time
from .profile import Profile
from .scan import degrade_scan
from .settings import LidarSettings


class Lidar(PointSensor[LidarSettings]):
    """Degrades sensor_msgs/PointCloud2 and sensor_msgs/LaserScan."""

    effects = EFFECTS
    has_memory = True

    def __init__(self) -> None:
        self._profile, self._joiner = Profile(), Joiner()
        self._work_arrays = WorkArrays()

    def restart(self) -> None:
        """Drop an unfinished turn, and the profile. The rings keep their numbers."""
        self._profile, self._joiner = Profile(self._profile.rings), Joiner()

    def memory(self) -> dict[str, Any]:
        """Return the lidar's profile."""
        return self._profile.memory()

    def recall(self, memory: dict[str, Any]) -> None:
        """Take up a profile."""
        self._profile = Profile.recalled(memory)

    def skip(self, message: Message, context: Context[LidarSettings]) -> None:  # noqa: ARG002
        """Drop the turn that a freeze cuts short, which would come out after later stamps."""
        if context.settings.stream.freeze:
            self._joiner = Joiner()

    def degrade(self, message: Message, context: Context[LidarSettings]) -> Message | None:
        """Move the points as the moving, misplaced lidar sees them, then measure along each ray."""
        if not is_cloud(message):
            return degrade_scan(message, context, self._profile.scale)
        covered = Slice(length=0)

        def degraded(given: Message, own: Context[LidarSettings]) -> Message:
            nonlocal covered
            if not (cloud := Cloud(given)).has_positions:
                return given
            work = CloudMeasurement(given, cloud, own, self._profile)
            for stage in ("cloud", "", "writing"):
                own.run(work, stage)
            covered = work.sweep.covered if work.sweep else Slice()
            return work.message

        with self._work_arrays.in_use():
            cloud = self.in_own_frame(degraded, message, context)
        if not context.settings.scan.join:
            return cloud
        # Severity scales the period, but not the pace of the simulator.
        period = turn_time(context, self._profile.slices)
        return self._joiner.add(cloud, covered, period, context)
