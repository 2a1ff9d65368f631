"""The ultrasonic range finder."""

import math

from sensor_noise_ros.messages.access import Message, replaced, type_of
from sensor_noise_ros.messages.no_echo import is_echo, limits_of
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.pipeline.sensor import Sensor
from .effects import EFFECTS, Ping
from .settings import UltrasonicSettings


class Ultrasonic(Sensor[UltrasonicSettings]):
    """Degrades sensor_msgs/Range, or derives one from a PointCloud2 or LaserScan.

    By REP 117, +inf is no echo, −inf is too close, and NaN is an invalid reading.
    """

    effects = EFFECTS

    def degrade(self, message: Message, context: Context[UltrasonicSettings]) -> Message:
        """Report the first sound that is heard, and misjudge its range."""
        if type_of(message) != UltrasonicSettings.output_type:
            return _heard(Ping(message, context, None))
        if message.min_range == message.max_range and math.isinf(message.range):
            return _binary(message, context)
        least, most = limits_of(message)
        if is_echo(message.range, least, most):
            return _heard(Ping(message, context, float(message.range)))
        return _heard(Ping(message, context, math.inf)) if message.range >= most else message


def _binary(message: Message, context: Context[UltrasonicSettings]) -> Message:
    """Degrade a sensor with equal limits, for which −inf is an echo from within that distance."""
    reach = float(message.max_range)
    ping = Ping(message, context, reach if message.range < 0 else math.inf)
    context.run(ping, "view")
    ping.distance, ping.window = reach if message.range < 0 else math.inf, (0.0, reach)
    context.run(ping, "echo")
    context.run(ping, "false echoes")
    return replaced(message, range=-math.inf if ping.distance <= reach else math.inf)


def _heard(ping: Ping) -> Message:
    for stage in ("view", "echo", "ringing", "false echoes"):
        ping.context.run(ping, stage)
    if min(ping.distance, ping.view.obstacle) < math.inf:
        ping.context.run(ping, "reading")
    return ping.message
