"""A jammer and a spoofer, each of which starts from nothing when it is switched on."""

import cmath
import math

from sensor_noise_ros.sensors.gnss.models.tracking import Spell
from sensor_noise_ros.sensors.gnss.settings import Jamming, Spoofing


class Jammer:
    """Builds up its power, as one that comes nearer does."""

    def __init__(self) -> None:
        self.on = Spell(held_before=False)

    def loss_db(self, now: float, jamming: Jamming) -> float:
        """Return the fall in carrier-to-noise density."""
        seconds = self.on.length(now, holds=jamming.loss_db > 0)
        if seconds >= jamming.rise_time:
            return jamming.loss_db
        return jamming.loss_db * seconds / jamming.rise_time if seconds > 0 else 0.0


class Spoofer:
    """Integrates its velocity, so that a change of speed or direction makes no jump."""

    def __init__(self) -> None:
        self._offset = self._velocity = 0j
        self._then = 0.0

    @property
    def state(self) -> list[float]:
        """Its offset, its velocity, and the time of both."""
        offset, velocity = self._offset, self._velocity
        return [offset.real, offset.imag, velocity.real, velocity.imag, self._then]

    @state.setter
    def state(self, state: list[float]) -> None:
        self._offset, self._velocity = complex(*state[:2]), complex(*state[2:4])
        self._then = state[4]

    def offset(self, now: float, spoofing: Spoofing) -> tuple[float, float]:
        """Return how far east and north the fix has been pulled."""
        offset = self._offset + self._velocity * (now - self._then) if spoofing.speed else 0j
        if abs(offset) > spoofing.max_distance:
            offset *= spoofing.max_distance / abs(offset)
        self._offset, self._then = offset, now
        self._velocity = cmath.rect(spoofing.speed, math.radians(spoofing.direction_deg))
        return offset.real, offset.imag
