"""The ultrasonic range finder."""

import math
from collections.abc import Collection

from sensor_noise_ros.messages.access import Message, replaced, type_of
from sensor_noise_ros.messages.no_echo import is_echo, limits_of
from sensor_noise_ros.models import covariance
from sensor_noise_ros.models.ultrasonic import echo, false_echoes
from sensor_noise_ros.models.ultrasonic.sound import range_scale_error
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.sensors.ultrasonic.view import (
    View,
    uses_mount,
    view_of_range,
    view_through_cone,
)
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.ultrasonic import UltrasonicSettings


class Ultrasonic(Sensor[UltrasonicSettings]):
    """Degrades sensor_msgs/Range, or derives one from a PointCloud2 or LaserScan.

    By REP 117, +inf is no echo, −inf is too close, and NaN is an invalid reading.
    """

    def alters(self, configuration: Configuration) -> bool:
        """Count a wrong temperature, a scaled covariance or a cone on the vehicle as work too."""
        settings = configuration.settings
        misled = settings.assumed_temperature != settings.environment.temperature
        is_rescaled, is_placed = settings.covariance.scale != 1, settings.cone.reference != "input"
        return super().alters(configuration) or misled or is_rescaled or is_placed

    def wants(self, configuration: Configuration, expected: Collection[str]) -> set[str]:
        """Wait for odometry if TF must tell the mount, or if a cloud may be in the world's frame.

        A Range needs neither, so an untouched cone does not count as a sign of a cloud.
        """
        settings = configuration.settings
        from_tf = uses_mount(settings) and settings.mount.source == "tf"
        return {"odometry"} & set(expected) if from_tf or settings.cone.is_placed else set()

    def degrade(self, message: Message, moment: Moment[UltrasonicSettings]) -> Message:
        """Report the first sound that is heard, and misjudge its range."""
        if type_of(message) != UltrasonicSettings.output_type:
            return _heard(view_through_cone(message, moment), moment)
        if message.min_range == message.max_range and math.isinf(message.range):
            return _binary(message, moment)
        least, most = limits_of(message)
        if is_echo(message.range, least, most):
            distance = float(message.range)
        elif message.range >= most:
            distance = math.inf
        else:
            return message
        return _heard(view_of_range(message, moment, distance), moment)


def _binary(message: Message, moment: Moment[UltrasonicSettings]) -> Message:
    """Degrade a sensor with equal limits, for which −inf is an echo from within that distance."""
    reach = float(message.max_range)
    view = view_of_range(message, moment, reach if message.range < 0 else math.inf)
    is_heard = message.range < 0 and not echo.is_missed(reach, moment.settings.echo, moment.draws)
    is_heard = is_heard or _false_echo(view, (0.0, reach), moment) <= reach
    return replaced(message, range=-math.inf if is_heard else math.inf)


def _heard(view: View, moment: Moment[UltrasonicSettings]) -> Message:
    settings, message = moment.settings, view.message
    least, most = limits_of(message)
    has_obstacle, distance = view.obstacle < math.inf, math.inf
    if has_obstacle and not echo.is_missed(view.obstacle, settings.echo, moment.draws):
        distance = echo.after_ringing(view.obstacle, settings.blind_zone)
    window = (least, most if most < math.inf else settings.cone.max_range)
    distance = min(distance, _false_echo(view, window, moment))
    if distance == math.inf and not has_obstacle:
        return message

    reading = _reading(distance, moment) if math.isfinite(distance) else distance
    if settings.blind_zone.range and settings.blind_zone.reading == "edge":
        reading = max(reading, settings.blind_zone.range)
    fields = {"range": -math.inf if reading < least else math.inf if reading >= most else reading}
    if hasattr(message, "variance"):  # From Iron on.
        added = settings.noise.range_stddev**2 + settings.noise.quantisation**2 / 12
        fields["variance"] = float(covariance.widened(message.variance, added, settings.covariance))
    return replaced(message, **fields)


def _false_echo(
    view: View, window: tuple[float, float], moment: Moment[UltrasonicSettings]
) -> float:
    """Return the distance of the first sound from no obstacle, within the window of listening."""
    settings, draws, first = moment.settings, moment.draws, math.inf
    nearest, farthest = max(window[0], settings.blind_zone.range), window[1]
    if nearest > farthest:
        return first
    if chance := settings.crosstalk.probability:
        first = false_echoes.stray(chance, (nearest, farthest), draws, "crosstalk")
    if settings.environment.rain or settings.environment.snow:
        per_rate = settings.echo.drop_probability
        first = min(first, false_echoes.drop(settings.environment, per_rate, nearest, draws))
    if (chance := settings.ground.probability) and draws.uniforms("ground", 1)[0] < chance:
        # The ground goes on beyond its nearest point, so it is heard as soon as anything can be.
        first = min(first, max(view.ground, nearest))
    return first if first <= farthest else math.inf


def _reading(distance: float, moment: Moment[UltrasonicSettings]) -> float:
    settings, step = moment.settings, moment.settings.noise.quantisation
    scale_error = range_scale_error(settings.assumed_temperature, settings.environment.temperature)
    noise = settings.noise.range_stddev * moment.draws.normals("range", 1)[0]
    reading = distance * (1 + settings.severity * scale_error) + noise
    return reading - math.remainder(reading, step) if step else reading
