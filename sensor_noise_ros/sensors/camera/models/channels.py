"""Pick channels out of an image and put them back, several times as fast as NumPy's slices."""

from collections.abc import Sequence

import cv2
import numpy as np

from sensor_noise_ros.sensors.camera.models.rows import Image


def take_channels(image: Image, channels: Sequence[int]) -> Image:
    """Return `image[..., channels]`. A channel of −1 is zeros."""
    taken = np.empty((*image.shape[:2], len(channels)), image.dtype)
    pairs = [each for index, channel in enumerate(channels) for each in (channel, index)]
    cv2.mixChannels([np.ascontiguousarray(image)], [taken], pairs)
    return taken


def put_channels(source: Image, image: Image, channels: Sequence[int]) -> None:
    """Set `image[..., channels]` to the first channels of `source`."""
    whole = np.ascontiguousarray(image)
    cv2.mixChannels([source], [whole], [each for pair in enumerate(channels) for each in pair])
    if whole is not image:
        image[...] = whole
