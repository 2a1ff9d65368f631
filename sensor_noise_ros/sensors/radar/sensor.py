"""The radar."""

from dataclasses import replace
from typing import Any

import numpy as np

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.sensors.common.point_sensor import PointSensor, count_points
from .effects import EFFECTS
from .models.detections import Coverage
from .radar_scan import RadarScan
from .scene import RadarProfile, RadarScene
from .settings import RadarSettings


class Radar(PointSensor[RadarSettings]):
    """Degrades sensor_msgs/PointCloud2 and radar_msgs/RadarScan."""

    effects = EFFECTS
    has_memory = True

    def __init__(self) -> None:
        self._profile = RadarProfile()

    def restart(self) -> None:
        """Forget the radar's profile."""
        self._profile = RadarProfile()

    def memory(self) -> dict[str, Any]:
        """Return the radar's profile."""
        return {"field": dict(vars(self._profile.covered)), "sign": self._profile.sign}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take up a profile."""
        self._profile = RadarProfile(Coverage(**memory.get("field", {})), memory.get("sign", 0))

    def skip(self, message: Message, context: Context[RadarSettings]) -> None:
        """Learn from a lost scan what it would have shown."""
        self.degrade(message, replace(context, left_out=[], facts={}, counts={}))

    def degrade(self, message: Message, context: Context[RadarSettings]) -> Message:
        """Follow the echoes from the world, through the detector, to the message."""
        return self.in_own_frame(self._degrade, message, context)

    def _degrade(self, message: Message, context: Context[RadarSettings]) -> Message:
        settings, scene = context.settings, RadarScene(message, context, self._profile)
        context.run(scene)
        found = scene.echoes
        count_points(context, len(scene.targets), len(found), np.count_nonzero(found.label))

        if isinstance(scene.scan, RadarScan):
            return scene.scan.message(found, settings.clutter.amplitude)
        still = scene.still if scene.scan.is_compensated and found.label.any() else None
        return scene.scan.message(
            found, settings.clutter.amplitude, still, labelled=scene.is_labelled
        )
