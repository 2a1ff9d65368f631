"""What a stream's messages have shown of its lidar."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from .models.rings import RingFinder
from .models.slices import SliceFinder

_BYTE = 255.0
# Noise takes an intensity on a scale of 1 a little past it, but not past this.
_MOST_SHARE = 2


@dataclass
class IntensityScale:
    """Tells a scale of 1 from one of 255. A dark scene cannot take 255 back.

    Attributes:
        learnt: The scale so far; zero until there has been an intensity.
    """

    learnt: float = 0.0

    def of(self, intensities: Array, ranges: Array, is_integer: bool) -> float:
        """Take a message's intensities, and return the stream's scale."""
        if is_integer:
            return _BYTE
        if self.learnt != _BYTE:
            least = _MOST_SHARE if self.learnt else 0
            if (is_news := intensities > least).any():
                told = intensities[is_news & (ranges > 0) & (intensities < np.inf)]
                if len(told):
                    self.learnt = _BYTE if told.max() > _MOST_SHARE else 1.0
        # Gazebo sends only zeros until it meets a reflector, whose value is far above 1.
        return self.learnt or _BYTE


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
