"""Wheel odometry."""

from typing import Any

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.messages.access import Message, replaced
from sensor_noise_ros.messages.geometry import odometry_sample, with_elements
from sensor_noise_ros.models import covariance, rigid
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.models.odometry import wheels
from sensor_noise_ros.models.odometry.reckoning import Reckoning
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.odometry import OdometrySettings

# The first message comes before any interval can be measured.
_FIRST_INTERVAL = 0.02


class Odometry(Sensor[OdometrySettings]):
    """Degrades nav_msgs/Odometry."""

    has_memory = True

    def __init__(self) -> None:
        self._reckoning: Reckoning | None = None

    def restart(self) -> None:
        """Start again from the next true pose."""
        self._reckoning = None

    def memory(self) -> dict[str, Any]:
        """Return how far the pose has strayed."""
        return self._reckoning.memory() if self._reckoning else {}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take it back."""
        self._reckoning = Reckoning.recalled(memory)

    def alters(self, configuration: Configuration) -> bool:  # noqa: ARG002
        """Read every message, because the pose stays astray after its errors are switched off."""
        return True

    def skip(self, message: Message, moment: Moment[OdometrySettings]) -> None:
        """Reckon through a lost message: the wheels turned all the same."""
        self.degrade(message, moment)

    def degrade(self, message: Message, moment: Moment[OdometrySettings]) -> Message:
        """Add errors to the twist, and report the pose that they lead to."""
        settings, tick, reckoning = moment.settings, moment.tick, self._reckoning
        is_true = (
            not super().alters(moment.configuration)
            and settings.covariance.scale == 1
            and (reckoning is None or reckoning.odom_from_world is None)
        )
        try:
            sample = odometry_sample(message)
        except MalformedMessageError:
            if is_true:
                return message
            raise

        truth, causes = sample.pose(), _causes(moment)
        interval = tick.interval_ns * 1e-9 or _FIRST_INTERVAL
        if reckoning is None:
            reckoning = self._reckoning = Reckoning(tick.time_ns, sample)
        elif (seconds := tick.seconds_since(reckoning.time_ns)) > 0:
            reckoning.advance(seconds, sample, settings, causes)
            reckoning.time_ns = tick.time_ns
        if is_true:
            return message

        reckoned, pose = reckoning.reckoned(truth), message.pose.pose
        if reckoning.odom_from_world is not None:
            turn = rigid.quaternion_of(reckoning.odom_from_world)
            orientation = rigid.quaternion_product(turn, sample.rotation)
            pose = replaced(
                pose,
                position=with_elements(pose.position, reckoned[:3, 3].tolist()),
                orientation=with_elements(pose.orientation, orientation),
            )
        spread = covariance.widened(
            message.pose.covariance, reckoning.covariance, settings.covariance
        )
        twist, twist_spread = _measured(
            np.array(sample.twist), truth, reckoned, settings, causes, interval
        )
        return replaced(
            message,
            pose=replaced(message.pose, pose=pose, covariance=spread),
            twist=_with_twist(message.twist, twist, twist_spread, settings),
        )


def _causes(moment: Moment[OdometrySettings]) -> Floats:
    slip = moment.settings.slip
    return np.array(
        moment.traits.constants("wheels", wheels.CONSTANTS)
        + (moment.wander("slip", slip.correlation_time, 1) if slip.stddev else [0.0])
        + moment.draws.normals("white noise", 2)
    )


def _measured(
    twist: Floats,
    truth: Floats,
    reckoned: Floats,
    settings: OdometrySettings,
    causes: Floats,
    seconds: float,
) -> tuple[Floats, Floats]:
    """Return the degraded twist and its flat covariance, in the axes in which the twist came."""
    reported_from_body = np.eye(6)
    if settings.angular_axes == "world":
        twist[3:] = twist[3:] @ truth[:3, :3]
        reported_from_body[3:, 3:] = reckoned[:3, :3]
    # At a standstill the noise is still reported: a variance of zero would mean "unknown".
    error = wheels.twist_error(settings, twist, seconds, noisy=True)
    spread = reported_from_body @ error.spread
    if not wheels.is_moving(twist):
        error = wheels.twist_error(settings, twist, seconds, noisy=False)
    return reported_from_body @ (twist + error.given(causes)), (spread @ spread.T).ravel()


def _with_twist(
    given: Message, twist: Floats, added: Floats, settings: OdometrySettings
) -> Message:
    linear = with_elements(given.twist.linear, twist[:3].tolist())
    angular = with_elements(given.twist.angular, twist[3:].tolist())
    return replaced(
        given,
        twist=replaced(given.twist, linear=linear, angular=angular),
        covariance=covariance.widened(given.covariance, added, settings.covariance),
    )
