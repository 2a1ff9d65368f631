"""The field that a radar covers, which no message states, as its detections show it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sensor_noise_ros.sensors.radar.models.detections import Detections
from sensor_noise_ros.sensors.radar.settings import Clutter

# A scan of fewer detections may be of one object, and shows no field.
_FEWEST = 10
# Width and height in degrees, and reach in metres: until the field shows, at the least, and the
# steps to which they are rounded up, so that they soon stop growing.
_ASSUMED, _LEAST, _STEPS = (90.0, 10.0, 100.0), (18.0, 4.0, 10.0), (2.0, 2.0, 5.0)
_MOST = (360.0, 180.0, 10_000.0)


@dataclass
class Field:
    """The width and height in degrees, and the reach, of all the detections so far."""

    width: float = 0.0
    height: float = 0.0
    reach: float = 0.0
    is_shown: bool = False

    def add(self, detections: Detections) -> None:
        """Take a scan."""
        if len(detections):
            self.width = max(self.width, 2 * math.degrees(np.abs(detections.azimuth).max()))
            self.height = max(self.height, 2 * math.degrees(np.abs(detections.elevation).max()))
            self.reach = max(self.reach, float(detections.range.max()))
            self.is_shown = self.is_shown or len(detections) >= _FEWEST

    def filled_in(self, clutter: Clutter) -> Clutter:
        """Return the settings, with this field for each size that they leave at zero."""
        seen = (self.width, self.height, self.reach)
        width, height, reach = (
            min(max(math.ceil(size / step - 1e-3) * step, least), most)
            for size, step, least, most in zip(
                seen, _STEPS, _LEAST if self.is_shown else _ASSUMED, _MOST, strict=True
            )
        )
        return replace(
            clutter,
            horizontal_fov_deg=clutter.horizontal_fov_deg or width,
            vertical_fov_deg=clutter.vertical_fov_deg or height,
            max_range=clutter.max_range or max(reach, clutter.min_range),
        )
