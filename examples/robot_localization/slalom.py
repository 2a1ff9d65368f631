"""A stand-in for a simulator: a robot that weaves eastwards, at up to four times real time."""

import math
import time
from functools import partial

from nav_msgs.msg import Odometry
from pymap3d import enu2geodetic
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, NavSatFix

# The datum of ekf.yaml. It lies on a UTM zone's central meridian, where the grid points north.
DATUM = (48.0, 9.0, 0.0)
SPEED, MOST_YAW, PERIOD = 5.0, 0.4, 20.0
STEP, PACE, STEPS_PER_FIX = 0.05, 4, 4
# Seconds by which the robot may be ahead of the filter, and its pace for as long as it is further.
LEAD, WAITING_PACE = 0.5, 0.2


class Slalom:
    """Publishes the clock and three perfect sensors, whenever its node spins.

    It waits for the filter, so that a busy machine makes a test slower and does not change it.
    """

    def __init__(self, node: Node) -> None:
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._imu = node.create_publisher(Imu, "/clean/imu", 50)
        self._wheels = node.create_publisher(Odometry, "/clean/odometry/wheels", 50)
        self._fix = node.create_publisher(NavSatFix, "/clean/gps/fix", 50)
        self._track = [(0.0, 0.0)]
        self._stepped_at = 0.0
        self._reached_ns = {"/odometry/filtered": 0, "/odometry/wheels": 0}
        for topic in self._reached_ns:
            node.create_subscription(Odometry, topic, partial(self._note, topic), 1)
        node.create_timer(STEP / PACE, self._step)

    def error_of(self, estimate: Odometry) -> float:
        """Return how many metres an estimate is from where the robot was at its stamp."""
        step = round(Time.from_msg(estimate.header.stamp).nanoseconds * 1e-9 / STEP)
        place = estimate.pose.pose.position
        return math.dist((place.x, place.y), self._track[step])

    def _note(self, topic: str, message: Odometry) -> None:
        self._reached_ns[topic] = Time.from_msg(message.header.stamp).nanoseconds

    def _step(self) -> None:
        step = len(self._track)
        is_ahead = step * STEP > min(self._reached_ns.values()) * 1e-9 + LEAD
        if is_ahead and time.monotonic() < self._stepped_at + STEP / WAITING_PACE:
            return
        self._stepped_at = time.monotonic()
        phase = math.tau * step * STEP / PERIOD
        yaw, (east, north) = MOST_YAW * math.sin(phase), self._track[-1]
        east, north = east + SPEED * STEP * math.cos(yaw), north + SPEED * STEP * math.sin(yaw)
        self._track.append((east, north))

        imu, wheels, fix = Imu(), Odometry(), NavSatFix()
        imu.angular_velocity.z = MOST_YAW * math.tau / PERIOD * math.cos(phase)
        wheels.twist.twist.linear.x, wheels.twist.twist.angular.z = SPEED, imu.angular_velocity.z
        pose = wheels.pose.pose
        pose.position.x, pose.position.y = east, north
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        fix.status.status = fix.status.STATUS_FIX
        fix.latitude, fix.longitude, fix.altitude = map(float, enu2geodetic(east, north, 0, *DATUM))
        imu.header.frame_id = fix.header.frame_id = wheels.child_frame_id = "base_link"
        wheels.header.frame_id = "odom"

        stamp = Time(nanoseconds=round(step * STEP * 1e9)).to_msg()
        imu.header.stamp = wheels.header.stamp = fix.header.stamp = stamp
        self._clock.publish(Clock(clock=stamp))
        self._imu.publish(imu)
        self._wheels.publish(wheels)
        if step % STEPS_PER_FIX == 0:
            self._fix.publish(fix)
