"""What one radar scan, with the odometry, tells of the world."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.sensors.common.point_sensor import is_cloud
from .models import doppler, link_budget
from .models.clutter import interferer
from .models.detections import Coverage, Detections
from .models.ghosts import Wall, fitted_walls, given_walls
from .models.link_budget import WALKERS, cross_sections
from .radar_cloud import RadarCloud
from .radar_scan import RadarScan
from .settings import Clutter, RadarSettings


@dataclass
class RadarProfile:
    """What a stream has shown of its radar: the field, and the sign of a receding target, or 0."""

    covered: Coverage = field(default_factory=Coverage)
    sign: int = 0


class RadarScene:
    """A clean scan, in the radar's nominal frame. Nothing is worked out until an effect asks.

    Attributes:
        targets: The input's detections.
        echoes: What the effects have made of them so far.
        is_kept: Which of those the detector finds, once that is decided. The others go only after
            the noise, so that no draw depends on them.
        widening: The factor on their noise.
    """

    def __init__(
        self, message: Message, context: Context[RadarSettings], profile: RadarProfile
    ) -> None:
        kind = RadarCloud if is_cloud(message) else RadarScan
        self.scan: RadarScan | RadarCloud = kind(message, context.settings.target.amplitude)
        self.targets = self.scan.detections
        self.context, self._profile = context, profile
        self.echoes = self.targets
        self.is_kept: Array | None = None
        self.widening: Floats | float = 1.0
        self.is_labelled = False
        profile.covered.add(self.targets)

    @cached_property
    def clutter(self) -> Clutter:
        """The settings of false detections, whose field is the radar's."""
        return self._profile.covered.filled_in(self.context.settings.clutter)

    @cached_property
    def interferer(self) -> float | None:
        """Another radar's place across the field, while it interferes."""
        context, interference = self.context, self.context.settings.interference
        if not interference.share:
            return None
        place = interferer(interference, context.tick.elapsed_ns, context.unit_rng)
        context.facts["interference"] = place is not None
        return place

    @cached_property
    def is_planar(self) -> bool:
        """Whether the radar measures no elevation. Setting elevation noise says that it does."""
        if self.context.configuration.demanded("noise.elevation_stddev_deg"):
            return False
        if len(self.targets):
            return not self.targets.elevation.any()
        return not self.scan.declares_elevation

    @cached_property
    def still(self) -> Floats | None:
        """The vector whose part along a line of sight is a still target's radial velocity."""
        context = self.context
        if not self.scan.has_velocity:
            return None
        if context.auxiliary.trajectory.stamps or "odometry" in context.configuration.inputs:
            motion = context.motion("the radar's velocity from odometry")
            if motion is not None:
                velocity = motion.twist()[:3]
                return -self._sign(velocity) * velocity
        return doppler.fitted_still_velocity(self.targets)

    def mean_snr(self, detections: Detections) -> Floats:
        """Return the SNR of each detection's source in clear air, in dB."""
        scan, targets, settings = self.scan, self.targets, self.context.settings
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
        ghosts, candidates = self.context.settings.ghosts, self.targets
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
        positive, profile = self.context.settings.doppler.positive, self._profile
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
