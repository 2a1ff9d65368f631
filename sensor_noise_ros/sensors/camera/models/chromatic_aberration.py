"""Lateral chromatic aberration: a lens magnifies each colour a little differently."""

import math

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Singles


def fringe(light: Singles, centre: tuple[float, float], spread: float) -> None:
    """Move the first channel outwards and the third inwards, `spread` pixels apart in a corner."""
    height, width, _ = light.shape
    corner = max(math.hypot(width - 1, height - 1) / 2, abs(spread))
    for channel, shift in (0, spread / 2), (2, -spread / 2):
        growth = shift / corner
        moved = np.c_[np.eye(2) * (1 + growth), np.multiply(centre, -growth)]
        plane = cv2.extractChannel(light, channel)
        plane = cv2.warpAffine(plane, moved, (width, height), borderMode=cv2.BORDER_REPLICATE)
        cv2.insertChannel(plane, light, channel)
