"""The satellite receiver."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from sensor_noise_ros.messages import nav_sat_fix
from sensor_noise_ros.messages.access import Message, replaced
from sensor_noise_ros.messages.nav_sat_fix import Place
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.models.gnss.episodes import under_way
from sensor_noise_ros.models.gnss.interference import Jammer, Spoofer
from sensor_noise_ros.models.gnss.tracking import Quality, Tracker
from sensor_noise_ros.sensors.gnss.reception import (
    Constellation,
    Statistical,
    Term,
    follows_vehicle,
)
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.common import OFFSETS
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.gnss import GnssSettings

_IDENTITY = np.eye(3)
_STATUS = {
    Quality.SINGLE: nav_sat_fix.FIX,
    Quality.FLOAT: nav_sat_fix.SBAS_FIX,
    Quality.FIXED: nav_sat_fix.GBAS_FIX,
}


class Gnss(Sensor[GnssSettings]):
    """Degrades sensor_msgs/NavSatFix."""

    absence = "dropped"
    has_memory = True

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        """Forget the last fix, the signals' history and any interference."""
        self._tracker, self._jammer, self._spoofer = Tracker(), Jammer(), Spoofer()
        self._last_fix: list[Any] | None = None
        self._error = np.zeros(3)
        self._now = -math.inf

    def memory(self) -> dict[str, Any]:
        """Return the same."""
        if self._now == -math.inf:
            return {}
        return {
            "now": self._now,
            "since": [each.since for each in (*self._tracker.spells, self._jammer.on)],
            "spoofer": self._spoofer.state,
            "last_fix": self._last_fix,
        }

    def recall(self, memory: dict[str, Any]) -> None:
        """Take it back."""
        self._now, self._last_fix = memory["now"], memory["last_fix"]
        self._spoofer.state = memory["spoofer"]
        spells = (*self._tracker.spells, self._jammer.on)
        for spell, since in zip(spells, memory["since"], strict=True):
            spell.since = since

    def alters(self, configuration: Configuration) -> bool:
        """Count the choices that act without an error, or that need to remember a fix."""
        settings = configuration.settings
        return (
            super().alters(configuration)
            or settings.covariance.scale != 1
            or settings.environment.sky == "tunnel"
            or settings.model == "constellation"
            or settings.outage.mode == "frozen"
            or settings.rtk.enabled
        )

    def wants(self, configuration: Configuration, expected: Collection[str]) -> set[str]:
        """Wait for the heading too, if the street follows it."""
        if follows_vehicle(configuration.settings) and "odometry" in expected:
            return {"odometry"}
        return super().wants(configuration, expected)

    def skip(self, message: Message, moment: Moment[GnssSettings]) -> None:
        """Solve for a fix that is then lost, as the receiver does not know of the loss."""
        self.degrade(message, moment)

    def degrade(self, message: Message, moment: Moment[GnssSettings]) -> Message | None:
        """Return the fix that the receiver reports, or None in a silent outage."""
        settings = moment.settings
        # A late message finds the receiver as it is, and does not turn its memory back.
        now = self._now = max(self._now, moment.tick.elapsed_ns * 1e-9)
        loss_db = self._jammer.loss_db(now, settings.jamming)
        east, north = self._spoofer.offset(now, settings.spoofing)
        place = nav_sat_fix.place_of(message)
        if place is None:
            moment.facts["fix"] = "none"
            return message

        reception = _reception(moment, loss_db, place)
        outage = settings.outage
        is_out = under_way(moment.traits.draws, "outage", outage.rate, outage.duration, now)
        possible = Quality.NONE if is_out else reception.possible
        quality = self._tracker.quality(
            now, possible, loss_db, outage.reacquisition_time, settings.rtk
        )
        quality = quality if reception.is_usable else Quality.NONE
        moment.facts["fix"] = quality.name.lower()
        if quality is Quality.NONE:
            return self._during_outage(message, settings)

        terms = reception.errors(quality) + _jumps(moment)
        if quality is Quality.SINGLE:
            terms += _noise(moment)
        bias, covariance = settings.bias, np.zeros((3, 3))
        error = _antenna_offset(moment) + np.array([bias.east + east, bias.north + north, bias.up])
        for matrix, causes, is_admitted in terms:
            error += matrix.dot(causes)
            if is_admitted:
                covariance += matrix.dot(matrix.T)

        self._error = error
        fields = nav_sat_fix.position_fields(message, place, error)
        fields |= nav_sat_fix.covariance_fields(message, covariance, settings.covariance)
        if settings.rtk.enabled or settings.model == "constellation":
            fields |= nav_sat_fix.status_fields(message, _STATUS[quality])
        fix = replaced(message, **fields)
        self._last_fix = nav_sat_fix.contents_of(fix)
        return fix

    def truth(self, moment: Moment[GnssSettings]) -> dict[str, Any]:
        """Tell the fix's true error, in metres east, north and up."""
        return {} if moment.facts.get("fix") == "none" else {"error_enu": self._error.tolist()}

    def _during_outage(self, message: Message, settings: GnssSettings) -> Message | None:
        if settings.outage.mode == "silent":
            return None
        if settings.outage.mode == "frozen" and self._last_fix is not None:
            return nav_sat_fix.with_contents(message, self._last_fix)
        return nav_sat_fix.without_fix(message, settings.covariance)


def _reception(
    moment: Moment[GnssSettings], loss_db: float, place: Place
) -> Statistical | Constellation:
    if moment.settings.model == "constellation":
        return Constellation(moment, loss_db, place)
    groups = ("constellation.", "street.")
    if unused := [key for key in moment.configuration.chosen if key.startswith(groups)]:
        moment.cannot("the satellites' geometry", "'model' is not 'constellation'", *unused)
    return Statistical(moment, loss_db)


def _noise(moment: Moment[GnssSettings]) -> list[Term]:
    noise = moment.settings.noise
    if not (noise.horizontal_stddev or noise.vertical_stddev):
        return []
    stddevs = _IDENTITY * (noise.horizontal_stddev, noise.horizontal_stddev, noise.vertical_stddev)
    return [Term(stddevs, np.array(moment.wander("position", noise.correlation_time, 3)))]


def _jumps(moment: Moment[GnssSettings]) -> list[Term]:
    multipath, now = moment.settings.multipath, moment.tick.elapsed_ns * 1e-9
    rate, duration, stddev = multipath.jump_rate, multipath.jump_duration, multipath.jump_stddev
    return [
        Term(stddev * _IDENTITY, np.array(jump.normals("size", 3)), multipath.admitted)
        for jump in under_way(moment.traits.draws, "jump", rate, duration, now)
    ]


def _antenna_offset(moment: Moment[GnssSettings]) -> Floats:
    """Return the mounting offset in the odometry's world axes, taken to be east, north and up."""
    if moment.mounting_error is None or not moment.mounting_error[:3, 3].any():
        return np.zeros(3)
    path = moment.vehicle_path("the antenna's offset", *OFFSETS)
    if path is None:
        return np.zeros(3)
    # An antenna has no axes worth calibrating, so without a mount it takes the vehicle's.
    mount = moment.mount()
    world_from_antenna = path.pose() if mount is None else path.pose() @ mount
    return world_from_antenna[:3, :3] @ moment.mounting_error[:3, 3]
