"""The pixels of a sensor_msgs/Image."""

import sys
from collections.abc import Callable

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.access import Message, new_sequence, replaced, sequence_of
from . import yuv
from .image_encoding import find_encoding, refuse_oversize

# Changes (H, W, C) pixels in place.
Painter = Callable[[Array], object]


class RawPicture:
    """An Image, checked.

    Attributes:
        encoding: The message's encoding.
        declared: The name from which to guess what the pixels hold.
        pixels: (H, W, C) in native byte order, not to be changed. YUV is shown as 16-bit RGB.
    """

    def __init__(self, message: Message) -> None:
        encoding = find_encoding(message.encoding)
        if encoding is None:
            raise MalformedMessageError(f"The image's encoding {message.encoding!r} is unknown.")
        self._message, self.encoding, self.declared = message, encoding, encoding.name
        self._bytes = np.frombuffer(message.data, np.uint8)
        self._check()
        stored = self._view(self._bytes)
        self.pixels: Array = (
            yuv.to_rgb(stored, encoding.order)
            if encoding.is_yuv
            else np.require(stored, encoding.dtype, "A")
        )

    def repainted(self, paint: Painter) -> Message:
        """Return a message of the same layout, after `paint` has changed a copy of the pixels."""
        storage = sequence_of(self._message, self._bytes)
        stored = self._view(np.frombuffer(storage, np.uint8))
        if stored.dtype.isnative and stored.flags.aligned and not self.encoding.is_yuv:
            paint(stored)
        else:
            pixels = self.pixels.copy()
            paint(pixels)
            stored[...] = (
                yuv.from_rgb(pixels, self.encoding.order) if self.encoding.is_yuv else pixels
            )
        return replaced(self._message, data=storage)

    def reencoded(self, name: str, paint: Painter) -> Message:
        """Return a message of the same size in another encoding, which `paint` has filled."""
        message, encoding = self._message, find_encoding(name)
        assert encoding
        step = message.width * encoding.channels * encoding.dtype.itemsize
        storage, data = new_sequence(message, np.uint8, step * message.height)
        paint(data.view(encoding.dtype).reshape(message.height, message.width, -1))
        is_bigendian = int(sys.byteorder == "big")
        return replaced(message, encoding=name, step=step, is_bigendian=is_bigendian, data=storage)

    def _check(self) -> None:
        message, encoding = self._message, self.encoding
        width, height, step = int(message.width), int(message.height), int(message.step)
        refuse_oversize(width, height)
        row = width * encoding.channels * encoding.dtype.itemsize
        if step < row:
            raise MalformedMessageError(
                f"The image's step is {step}, but {width} {encoding.name} pixels take {row} bytes."
            )
        if len(self._bytes) < step * height:
            raise MalformedMessageError(
                f"The image's data is {len(self._bytes)} bytes, "
                f"but {height} rows of {step} take {step * height}."
            )
        if encoding.is_yuv and width % 2:
            raise MalformedMessageError(f"A YUV 4:2:2 image's width must be even, but is {width}.")

    def _view(self, data: Array) -> Array:
        message, (_, dtype, channels, _) = self._message, self.encoding
        if message.is_bigendian and dtype.itemsize > 1:
            dtype = dtype.newbyteorder(">")
        strides = message.step, channels * dtype.itemsize, dtype.itemsize
        return np.ndarray((message.height, message.width, channels), dtype, data, 0, strides)
