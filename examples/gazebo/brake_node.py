"""The stack under test: drives straight on, until something is close or the scanner is silent."""

import math
from contextlib import suppress

import rclpy
from geometry_msgs.msg import Twist
from rclpy.duration import Duration
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan

SPEED = 1.0
STOPPING_DISTANCE = 1.5
HALF_WIDTH = 0.4
# Fewer echoes than this in the robot's path are taken for rain.
LEAST_ECHOES = 8
LONGEST_SILENCE = Duration(seconds=0.5)


class Brake(Node):
    """Reads `/scan` and publishes `/cmd_vel`. It knows nothing of the rig."""

    def __init__(self) -> None:
        super().__init__("brake", parameter_overrides=[Parameter("use_sim_time", value=True)])
        self._is_clear, self._heard_at = False, self.get_clock().now()
        self._publisher = self.create_publisher(Twist, "/cmd_vel", 1)
        self.create_subscription(LaserScan, "/scan", self._take_scan, 1)
        self.create_timer(0.05, self._command)

    def _take_scan(self, scan: LaserScan) -> None:
        echoes = 0
        for number, distance in enumerate(scan.ranges):
            angle = scan.angle_min + number * scan.angle_increment
            ahead, aside = distance * math.cos(angle), distance * math.sin(angle)
            echoes += 0 < ahead < STOPPING_DISTANCE and abs(aside) < HALF_WIDTH
        self._is_clear, self._heard_at = echoes < LEAST_ECHOES, self.get_clock().now()

    def _command(self) -> None:
        command = Twist()
        if self._is_clear and self.get_clock().now() - self._heard_at < LONGEST_SILENCE:
            command.linear.x = SPEED
        self._publisher.publish(command)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Brake())
