"""What one radar scan, with the odometry, tells of the world."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.radar_cloud import RadarCloud
from sensor_noise_ros.messages.radar_scan import RadarScan
from sensor_noise_ros.models.arrays import Floats
from sensor_noise_ros.models.radar import doppler, link_budget
from sensor_noise_ros.models.radar.cross_section import WALKERS, cross_sections
from sensor_noise_ros.models.radar.detections import Detections
from sensor_noise_ros.models.radar.field import Field
from sensor_noise_ros.models.radar.walls import Wall, fitted_walls, given_walls
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.point_sensor import is_cloud
from sensor_noise_ros.settings.radar import Clutter, RadarSettings


@dataclass
class Profile:
    """What a stream has shown of its radar: the field, and the sign of a receding target, or 0."""

    covered: Field = field(default_factory=Field)
    sign: int = 0


class RadarScene:
    """A clean scan, in the radar's nominal frame. Nothing is worked out until an effect asks."""

    def __init__(self, message: Message, moment: Moment[RadarSettings], profile: Profile) -> None:
        kind = RadarCloud if is_cloud(message) else RadarScan
        self.scan: RadarScan | RadarCloud = kind(message, moment.settings.target.amplitude)
        self.targets = self.scan.detections
        self._moment, self._profile = moment, profile
        profile.covered.add(self.targets)

    @cached_property
    def clutter(self) -> Clutter:
        """The settings of false detections, whose field is the radar's."""
        return self._profile.covered.filled_in(self._moment.settings.clutter)

    @cached_property
    def is_planar(self) -> bool:
        """Whether the radar measures no elevation. Setting elevation noise says that it does."""
        if self._moment.configuration.demanded("noise.elevation_stddev_deg"):
            return False
        if len(self.targets):
            return not self.targets.elevation.any()
        return not self.scan.declares_elevation

    @cached_property
    def still(self) -> Floats | None:
        """The vector whose part along a line of sight is a still target's radial velocity."""
        moment = self._moment
        if not self.scan.has_velocity:
            return None
        if moment.companions.trajectory.stamps or "odometry" in moment.configuration.inputs:
            motion = moment.motion("the radar's velocity from odometry")
            if motion is not None:
                velocity = motion.twist()[:3]
                return -self._sign(velocity) * velocity
        return doppler.fitted_still_velocity(self.targets)

    def mean_snr(self, detections: Detections) -> Floats:
        """Return the SNR of each detection's source in clear air, in dB."""
        scan, targets, settings = self.scan, self.targets, self._moment.settings
        rcs = np.full(len(targets), settings.target.rcs)
        if (classes := self._of_targets(scan.column("class"))) is not None:
            headings = self._of_targets(scan.column("heading"))
            road = math.radians(settings.ghosts.wall_yaw_deg)
            aspect = targets.azimuth - (road if headings is None else _or(headings, road))
            rcs = cross_sections(classes, aspect, settings.target.rcs)
        if (given := self._of_targets(scan.column("rcs"))) is not None:
            rcs = _or(given, rcs)
        snr = link_budget.snr_of(rcs, targets.range, settings.signal)
        if given is None and (given := self._of_targets(scan.column("snr"))) is not None:
            snr = _or(given, snr)
        return snr[np.searchsorted(targets.source, detections.source)]

    def walls(self) -> list[Wall]:
        """Return the walls that are set, or else those that the still detections show."""
        ghosts, candidates = self._moment.settings.ghosts, self.targets
        if walls := given_walls(ghosts):
            return walls
        if (velocity := self._ground_velocity()) is not None:
            candidates = candidates[np.abs(velocity) < doppler.STILL_TOLERANCE]
        return fitted_walls(candidates.xyz()[:2], math.radians(ghosts.wall_yaw_deg))

    def walkers(self) -> Detections | None:
        """Return the targets that have limbs, by class or else by speed, if either is known."""
        if (classes := self._of_targets(self.scan.column("class"))) is not None:
            return self.targets[np.isin(classes, WALKERS)]
        velocity = self._ground_velocity()
        return None if velocity is None else self.targets[doppler.look_like_walkers(velocity)]

    def _sign(self, velocity: Floats) -> int:
        """Return the sign of a receding target's velocity."""
        positive, profile = self._moment.settings.doppler.positive, self._profile
        if positive != "auto":
            return 1 if positive == "receding" else -1
        profile.sign = profile.sign or doppler.shown_sign(self.targets, velocity)
        return profile.sign or 1

    def _ground_velocity(self) -> Floats | None:
        if self.still is None:
            return None
        return self.targets.velocity - self.still @ self.targets.directions()

    def _of_targets(self, column: Floats | None) -> Floats | None:
        return None if column is None else column[self.targets.source]


def _or(values: Floats, fallback: Floats | float) -> Floats:
    return np.where(np.isfinite(values), values, fallback)
