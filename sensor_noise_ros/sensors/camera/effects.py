"""What happens to a camera's image, in order."""

from typing import Any

from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.effect import Effect
from .depth import DEPTH_NOISE
from .electronics import ELECTRONICS
from .optics import GEOMETRY, OPTICS
from .settings import CameraSettings

EFFECTS: tuple[Effect[Any], ...] = (*OPTICS, *ELECTRONICS, DEPTH_NOISE)


def changes_light(camera: Configuration[CameraSettings]) -> bool:
    """Tell whether an effect is on that changes a colour image in which no pixel moves."""
    others = (GEOMETRY.name, DEPTH_NOISE.name)
    return any(each.name not in others and each.is_on(camera) for each in camera.effects)
