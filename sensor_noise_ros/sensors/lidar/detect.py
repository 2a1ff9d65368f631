"""Measure a lidar's sweep."""

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.maths import polar
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.messages.depth_cloud import is_depth_cloud
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.messages.point_times import LONGEST_SWEEP, point_times
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.sensors.common.viewpoint import refuse_distant
from sensor_noise_ros.sensors.lidar.models.slices import SliceFinder
from sensor_noise_ros.sensors.lidar.settings import LidarSettings
from sensor_noise_ros.tools.discovery.kinds import CLOUD
from sensor_noise_ros.tools.discovery.sample import TopicSample
from sensor_noise_ros.tools.rig_text import Block, rounded


def describe_lidar(block: Block, stream: TopicSample, obstacle: str) -> None:
    """Complete a lidar's block. `obstacle` says why it could not be given its motion.

    The sensor finds all this by itself too, but only from its second message on.
    """
    clouds = [Cloud(each) for each in stream.messages] if stream.type == CLOUD else []
    if any(is_depth_cloud(cloud, f"{stream.topic} {stream.frame}") for cloud in clouds):
        block.set("scan.period", 0.0, "a depth camera takes its cloud at one instant")
        return
    scan, slices = Configuration[LidarSettings]("lidar", "lidar", {}).settings.scan, SliceFinder()
    for xyz in (cloud.xyz() for cloud in clouds if cloud.count):
        slices.add(xyz, polar.ranges_of(xyz), scan)
    if obstacle and clouds and clouds[0].count:
        try:
            refuse_distant(clouds[0].xyz(), stream.frame)
        except MissingCompanionError as error:
            block.remarks.append(f"Warning: {error}")
    if slices.share < 1:
        block.set("scan.partial", True, f"a cloud holds {slices.share:.0%} of a turn")
    period = stream.interval_ns * 1e-9 / slices.share
    if _has_times(stream):
        block.remarks.append(
            "It has point times, so it counts as distorted already, unless 'scan.distort_timed'."
        )
    elif 0 < period <= LONGEST_SWEEP:
        block.set("scan.rate", rounded(1 / period, 3), "turns a second, measured")
        if obstacle:
            block.remarks.append(f"{obstacle}: a sweep with no motion goes out undistorted.")


def _has_times(stream: TopicSample) -> bool:
    if stream.type != CLOUD:
        return any(message.time_increment for message in stream.messages)
    times = (point_times(Cloud(message), stamp_of(message)) for message in stream.messages)
    return any(each and not each.is_blank for each in times)
