"""The lidar."""

from typing import Any

import numpy as np

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.models import polar
from sensor_noise_ros.models.draws import Draws
from sensor_noise_ros.models.lidar import angle_noise, measurement, rebinning, sweep
from sensor_noise_ros.models.lidar.neighbours import Neighbours
from sensor_noise_ros.models.lidar.ordering import sorting_order
from sensor_noise_ros.models.lidar.rays import Rays
from sensor_noise_ros.models.lidar.rings import RingFinder
from sensor_noise_ros.sensors.lidar.cloud import degrade_cloud
from sensor_noise_ros.sensors.lidar.joiner import Joiner
from sensor_noise_ros.sensors.lidar.pace import turn_time
from sensor_noise_ros.sensors.lidar.profile import Profile
from sensor_noise_ros.sensors.lidar.scan import degrade_scan
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.point_sensor import PointSensor, is_cloud
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.lidar import LidarSettings

_KEPT_BLOCK_BYTES = 31 * 2**20


class Lidar(PointSensor[LidarSettings]):
    """Degrades sensor_msgs/PointCloud2 and sensor_msgs/LaserScan."""

    has_memory = True

    def __init__(self) -> None:
        # glibc hands freed memory back to the system, and faulting it in for each sweep costs more
        # than all the effects. Once it has freed a block this large, it keeps twice as much.
        np.empty(_KEPT_BLOCK_BYTES, np.uint8)
        self._profile, self._joiner = Profile(), Joiner()

    def warm_up(self) -> None:
        """Run every kernel on a few points."""
        super().warm_up()
        chosen = {"scan.partial": True, "environment.visibility": 100}
        settings = Configuration("lidar", "lidar", chosen).settings
        xyz = np.ones((3, 4), np.float32)
        ranges = polar.ranges_of(xyz)
        sweep.sweep_times(xyz, ranges, settings.scan)
        Neighbours(xyz, ranges, ranges, np.zeros(4, np.uint16)).cosines()
        angle_noise.scatter_directions(xyz, ranges, 1.0, Draws())
        measurement.measure(Rays(ranges, ranges), settings, Draws(), Draws())
        polar.slide(xyz, ranges, ranges)
        rebinning.rebinned(ranges, 0.0, 0.1, np.array([np.eye(4)] * 2), 0.0)
        RingFinder().rings(polar.elevations_of(xyz), ranges)
        sorting_order(np.array([1, 0], np.uint32))

    def restart(self) -> None:
        """Drop an unfinished turn, and the profile. The rings keep their numbers."""
        self._profile, self._joiner = Profile(self._profile.rings), Joiner()

    def memory(self) -> dict[str, Any]:
        """Return the lidar's profile."""
        return self._profile.memory()

    def recall(self, memory: dict[str, Any]) -> None:
        """Take up a profile."""
        self._profile = Profile.recalled(memory)

    def alters(self, configuration: Configuration) -> bool:
        """Count the choices that change a cloud, although they are no errors."""
        return super().alters(configuration) or _sorts_rays(configuration.settings)

    def needs_viewpoint(self, configuration: Configuration) -> bool:
        """Count those choices here too."""
        return super().needs_viewpoint(configuration) or _sorts_rays(configuration.settings)

    def skip(self, message: Message, moment: Moment[LidarSettings]) -> None:  # noqa: ARG002
        """Drop the turn that a freeze cuts short, which would come out after later stamps."""
        if moment.settings.stream.freeze:
            self._joiner = Joiner()

    def degrade(self, message: Message, moment: Moment[LidarSettings]) -> Message | None:
        """Move the points as the moving, misplaced lidar sees them, then measure along each ray."""
        if not is_cloud(message):
            return degrade_scan(message, moment, self._profile.scale)
        covered, needs_viewpoint = sweep.Slice(), self.needs_viewpoint(moment.configuration)

        def degraded(cloud: Message, own: Moment[LidarSettings]) -> Message:
            nonlocal covered
            cloud, covered = degrade_cloud(cloud, own, self._profile, needs_viewpoint)
            return cloud

        cloud = self.in_own_frame(degraded, message, moment)
        if not moment.settings.scan.join:
            return cloud
        # Severity scales the period, but not the pace of the simulator.
        period = turn_time(moment, self._profile.slices)
        return self._joiner.add(cloud, covered, period, moment)


def _sorts_rays(settings: LidarSettings) -> bool:
    """Tell whether the rays are to be told apart by ring or by azimuth."""
    return (
        settings.layout != "input" or settings.scan.join or bool(settings.faults.dead_ring_numbers)
    )
