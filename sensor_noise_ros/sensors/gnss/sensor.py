"""The satellite receiver."""

import math
from typing import Any

import numpy as np

from sensor_noise_ros.messages.access import Message, replaced
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.pipeline.sensor import Sensor
from . import nav_sat_fix
from .effects import EFFECTS, Fix
from .models.tracking import Jammer, Quality, Spoofer, Tracker
from .settings import GnssSettings

_STATUS = {
    Quality.SINGLE: nav_sat_fix.FIX,
    Quality.FLOAT: nav_sat_fix.SBAS_FIX,
    Quality.FIXED: nav_sat_fix.GBAS_FIX,
}


class Gnss(Sensor[GnssSettings]):
    """Degrades sensor_msgs/NavSatFix."""

    effects = EFFECTS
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

    def skip(self, message: Message, context: Context[GnssSettings]) -> None:
        """Solve for a fix that is then lost, as the receiver does not know of the loss."""
        self.degrade(message, context)

    def degrade(self, message: Message, context: Context[GnssSettings]) -> Message | None:
        """Return the fix that the receiver reports, or None in a silent outage."""
        settings = context.settings
        # A late message finds the receiver as it is, and does not turn its memory back.
        now = self._now = max(self._now, context.tick.elapsed_ns * 1e-9)
        fix = Fix(context, now, self._jammer, self._spoofer, self._tracker)
        context.run(fix, "interference")
        if (place := nav_sat_fix.place_of(message)) is None:
            context.facts["fix"] = "none"
            return message
        fix.place = place
        context.run(fix, "tracking")
        context.facts["fix"] = fix.quality.name.lower()
        if fix.quality is Quality.NONE:
            return self._during_outage(message, settings)
        context.run(fix, "solution")

        self._error = fix.error
        fields = nav_sat_fix.position_fields(message, place, fix.error)
        fields |= nav_sat_fix.covariance_fields(message, fix.covariance, settings.covariance)
        if settings.rtk.enabled or settings.model == "constellation":
            fields |= nav_sat_fix.status_fields(message, _STATUS[fix.quality])
        message = replaced(message, **fields)
        self._last_fix = nav_sat_fix.contents_of(message)
        return message

    def truth(self, context: Context[GnssSettings]) -> dict[str, Any]:
        """Tell the fix's true error, in metres east, north and up."""
        return {} if context.facts.get("fix") == "none" else {"error_enu": self._error.tolist()}

    def _during_outage(self, message: Message, settings: GnssSettings) -> Message | None:
        if settings.outage.mode == "silent":
            return None
        if settings.outage.mode == "frozen" and self._last_fix is not None:
            return nav_sat_fix.with_contents(message, self._last_fix)
        return nav_sat_fix.without_fix(message, settings.covariance)
