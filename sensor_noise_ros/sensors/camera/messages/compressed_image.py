"""The pixels of a sensor_msgs/CompressedImage, as image_transport's plugins write it."""

import struct

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.access import Message, replaced, sequence_of
from . import image_codec, rvl
from .image import Painter
from .image_encoding import Encoding, find_encoding

# A format number, then a and b: metres are stored as a / metres + b, and no data as zero.
_DEPTH_HEADER = struct.Struct("<iff")
_DECODED_ORDERS = {1: "mono", 3: "bgr", 4: "bgra"}


class CompressedPicture:
    """A JPEG, PNG or TIFF image, with the attributes of a `RawPicture`."""

    def __init__(self, message: Message, jpeg_quality: int) -> None:
        data = np.frombuffer(message.data, np.uint8)
        self._message, self._quality = message, jpeg_quality
        self._codec = image_codec.codec_of(data)
        self.pixels = np.atleast_3d(image_codec.decode(data))
        named = find_encoding(message.format.partition(";")[0].strip())
        self.encoding = _encoding_of(self.pixels, named)
        self.declared = (named or self.encoding).name

    def repainted(self, paint: Painter) -> Message:
        """Return a message of the same format, after `paint` has changed a copy of the pixels."""
        pixels = self.pixels.copy()
        paint(pixels)
        data = image_codec.encode(pixels, self._codec, self._quality)
        return replaced(self._message, data=sequence_of(self._message, data))


class CompressedDepth:
    """A `compressedDepth` image as 16UC1 or 32FC1, with the attributes of a `RawPicture`."""

    def __init__(self, message: Message) -> None:
        data = np.frombuffer(message.data, np.uint8)
        self._message, self.declared = message, message.format
        self._header, payload = np.split(data, [_DEPTH_HEADER.size])
        self._is_rvl = "compressedDepth rvl" in message.format
        codes = rvl.decode(payload) if self._is_rvl else image_codec.decode(payload)
        if codes.dtype != np.uint16 or codes.ndim != 2:
            raise MalformedMessageError("Compressed depth must hold one channel of 16 bits.")
        self.pixels: Array = codes[..., None]
        if message.format.startswith("32F"):
            _, a, b = _DEPTH_HEADER.unpack(self._header.data)
            with np.errstate(all="ignore"):
                metres = np.float32(a) / (self.pixels - np.float32(b))
            self.pixels = np.where(self.pixels, metres, np.float32(np.nan))
        self.encoding = _encoding_of(self.pixels, None)

    def repainted(self, paint: Painter) -> Message:
        """Return a message of the same format, after `paint` has changed a copy of the pixels."""
        pixels = self.pixels.copy()
        paint(pixels)
        codes = pixels[..., 0]
        if codes.dtype.kind == "f":
            _, a, b = _DEPTH_HEADER.unpack(self._header.data)
            with np.errstate(all="ignore"):
                stored = np.rint(a / codes + b).clip(1, 0xFFFF)
            codes = np.where(np.isfinite(codes), stored, 0).astype(np.uint16)
        payload = rvl.encode(codes) if self._is_rvl else image_codec.encode(codes, "png", 0)
        data = np.append(self._header, payload)
        return replaced(self._message, data=sequence_of(self._message, data))


def _encoding_of(pixels: Array, named: Encoding | None) -> Encoding:
    """Describe decoded pixels. Only the format can say that one channel is a Bayer mosaic."""
    dtype, channels = pixels.dtype, pixels.shape[2]
    if named and named.is_bayer and channels == 1:
        return named._replace(dtype=dtype)
    order, bits = _DECODED_ORDERS.get(channels, ""), 8 * dtype.itemsize
    generic = f"{bits}{dtype.kind.upper().replace('I', 'S')}C{channels}"
    return Encoding(
        f"{order}{bits}" if order and dtype.kind == "u" else generic, dtype, channels, order
    )
