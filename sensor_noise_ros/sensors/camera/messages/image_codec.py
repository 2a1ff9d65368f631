"""JPEG, PNG and TIFF, told apart by their first bytes and measured before they are unpacked."""

import struct

import cv2
import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.maths.arrays import Array
from .image_encoding import refuse_oversize

_SIGNATURES = {b"\xff\xd8": "jpeg", b"\x89PNG": "png", b"II*\0": "tiff", b"MM\0*": "tiff"}
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_LONGEST_JPEG_SIDE = 65_500
_TIFF_WIDTH, _TIFF_HEIGHT, _TIFF_SHORT = 256, 257, 3
_TIFF_PLAIN, _TIFF_LZW = 1, 5


def codec_of(data: Array) -> str:
    """Return `jpeg`, `png` or `tiff`."""
    for signature, codec in _SIGNATURES.items():
        if data[: len(signature)].tobytes() == signature:
            return codec
    raise MalformedMessageError("The compressed image's data is not JPEG, PNG or TIFF.")


def decode(data: Array) -> Array:
    """Return the pixels as stored, with colours in OpenCV's order."""
    codec = codec_of(data)
    try:
        refuse_oversize(*_SIZE_READERS[codec](data.data))
        pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    except (struct.error, KeyError, cv2.error):
        pixels = None
    if pixels is None:
        raise MalformedMessageError(f"The image's {codec.upper()} data cannot be decoded.")
    return pixels


def encode(pixels: Array, codec: str, jpeg_quality: int) -> Array:
    """Return the bytes of an image. Only JPEG loses anything."""
    # Left to itself, OpenCV stores float colours in a lossy TIFF.
    tiff_compression = _TIFF_PLAIN if pixels.dtype.kind == "f" else _TIFF_LZW
    options = {
        "jpeg": [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality],
        "png": [],
        "tiff": [cv2.IMWRITE_TIFF_COMPRESSION, tiff_compression],
    }
    if codec == "jpeg" and max(pixels.shape) > _LONGEST_JPEG_SIDE:
        raise MalformedMessageError(f"A JPEG has at most {_LONGEST_JPEG_SIDE} pixels on a side.")
    return np.ravel(cv2.imencode(f".{codec}", pixels, options[codec])[1])


def spoiled(pixels: Array, jpeg_quality: int) -> Array:
    """Return grey or BGR pixels, of 8 or 16 bits, with the artefacts of a JPEG."""
    unit = np.iinfo(pixels.dtype).max // 0xFF
    codes = pixels if unit == 1 else cv2.convertScaleAbs(pixels, alpha=1 / unit)
    spoilt = decode(encode(codes, "jpeg", jpeg_quality))
    return spoilt if unit == 1 else spoilt.astype(pixels.dtype) * unit


def _png_size(data: memoryview) -> tuple[int, ...]:
    return struct.unpack_from(">II", data, 16)


def _jpeg_size(data: memoryview) -> tuple[int, ...]:
    offset = 2
    while True:
        lead, marker, length = struct.unpack_from(">BBH", data, offset)
        if lead != 0xFF or marker in (0x00, 0xFF):
            offset += 1
        elif marker in _JPEG_FRAMES:
            return struct.unpack_from(">HH", data, offset + 5)[::-1]
        else:
            offset += 2 + length


def _tiff_size(data: memoryview) -> tuple[int, ...]:
    order = "<" if data[0] == ord("I") else ">"
    (directory,) = struct.unpack_from(f"{order}I", data, 4)
    (entries,) = struct.unpack_from(f"{order}H", data, directory)
    values: dict[int, int] = {}
    for offset in range(directory + 2, directory + 2 + 12 * entries, 12):
        tag, kind = struct.unpack_from(f"{order}HH", data, offset)
        number = "H" if kind == _TIFF_SHORT else "I"
        values.setdefault(tag, *struct.unpack_from(order + number, data, offset + 8))
    return values[_TIFF_WIDTH], values[_TIFF_HEIGHT]


_SIZE_READERS = {"jpeg": _jpeg_size, "png": _png_size, "tiff": _tiff_size}
