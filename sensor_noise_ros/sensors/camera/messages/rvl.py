"""RVL, the run-length code of compressed_depth_image_transport.

After the width and height come numbers: a count of zero pixels, a count of others, the others as
zigzag differences, and so on. A number is nibbles of three bits each, lowest first, in which the
fourth bit says that more follow. Nibbles fill little-endian words from the top.
"""

import struct

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.maths.arrays import Array
from .image_encoding import refuse_oversize

_SIZE = struct.Struct("<II")


def decode(data: Array) -> Array:
    """Return the (H, W) uint16 image in some bytes."""
    if len(data) < _SIZE.size + 4:
        raise MalformedMessageError("The RVL image ends early.")
    width, height = _SIZE.unpack_from(data.data)
    refuse_oversize(width, height)
    numbers = _numbers(data[_SIZE.size : len(data) // 4 * 4])
    pixels = np.zeros(width * height, np.uint16)
    valid, is_difference = np.zeros(len(pixels), bool), np.zeros(len(numbers), bool)
    pixel = read = 0
    while pixel < len(pixels) and read + 2 <= len(numbers):
        zeros, others = numbers[read : read + 2].tolist()
        valid[pixel + zeros : pixel + zeros + others] = True
        is_difference[read + 2 : read + 2 + others] = True
        pixel, read = pixel + zeros + others, read + 2 + others
    if not 0 < pixel == len(pixels) or read > len(numbers):
        raise MalformedMessageError(f"The RVL data does not hold {width} x {height} pixels.")
    zigzag = numbers[is_difference]
    pixels[valid] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1))
    return pixels.reshape(height, width)


def encode(image: Array) -> Array:
    """Return the bytes of an (H, W) uint16 image."""
    pixels = image.ravel().astype(np.int32)
    edges = np.flatnonzero(np.diff(pixels != 0, prepend=False))
    runs = np.diff(edges, prepend=0, append=len(pixels))
    runs = np.append(runs, [0] * (len(runs) % 2)).astype(np.int32)
    differences = np.diff(pixels[pixels != 0], prepend=0)
    starts = np.repeat(np.cumsum(runs[1::2]) - runs[1::2], 2)
    numbers = np.insert((differences << 1) ^ (differences >> 31), starts, runs)

    lengths = 1 + np.searchsorted(8 ** np.arange(1, 10), numbers, "right")
    ends = np.cumsum(lengths)
    places = np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)
    nibbles = np.zeros(-(-ends[-1] // 8) * 8, np.uint8)
    nibbles[: ends[-1]] = (np.repeat(numbers, lengths) >> 3 * places) & 7 | 8
    nibbles[ends - 1] &= 7
    words = (nibbles[0::2] << 4 | nibbles[1::2]).reshape(-1, 4)[:, ::-1]
    return np.append(np.frombuffer(_SIZE.pack(*image.shape[::-1]), np.uint8), words)


def _numbers(words: Array) -> Array:
    ordered = words.reshape(-1, 4)[:, ::-1].ravel()
    nibbles = np.stack([ordered >> 4, ordered & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8) + 1
    lengths = np.diff(ends, prepend=0)
    if not len(ends) or lengths.max() > 11:
        raise MalformedMessageError("The RVL data holds a number of more than 32 bits.")
    places = np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)
    return np.add.reduceat((nibbles[: ends[-1]] & 7) << 3 * places, ends - lengths)
