"""What a stream's messages have shown of its lidar."""

from dataclasses import dataclass, field
from typing import Any

from sensor_noise_ros.sensors.lidar.models.intensity_scale import IntensityScale
from sensor_noise_ros.sensors.lidar.models.rings import RingFinder
from sensor_noise_ros.sensors.lidar.models.slices import SliceFinder


@dataclass
class Profile:
    """The lidar's rings, the scale of its intensities, and the slices that it sends."""

    rings: RingFinder = field(default_factory=RingFinder)
    scale: IntensityScale = field(default_factory=IntensityScale)
    slices: SliceFinder = field(default_factory=SliceFinder)

    def memory(self) -> dict[str, Any]:
        """Return a copy in JSON's types."""
        return {
            "rings": self.rings.memory(),
            "full_scale": self.scale.learnt,
            "slices": dict(vars(self.slices)),
        }

    @classmethod
    def recalled(cls, memory: dict[str, Any]) -> "Profile":
        """Return the profile whose `memory` this was."""
        return cls(
            RingFinder(memory.get("rings", ())),
            IntensityScale(memory.get("full_scale", 0.0)),
            SliceFinder(**memory.get("slices", {})),
        )
