"""Between an image's codes and linear light, in which 1 is white."""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, int32, uint8, uint16

from sensor_noise_ros.maths.arrays import Singles
from sensor_noise_ros.simd.arithmetic import clamp, coefficients, polynomial, polynomial_in_root
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel
from sensor_noise_ros.simd.views import viewed
from .rows import Bytes, Image, Rows, Transfer, put_colours, reading, span, take_colours, writing

# sRGB's powers do not vectorise, so these are minimax fits, each good to a quarter of a 16-bit
# level: ((x + 0.055) / 1.055)^2.4 in x, and 1.055·x^(1/2.4) − 0.055 as a ratio of two in √x.
_LIGHT = (
    *(0.000844277377, 0.0357442734, 0.478714098, 0.909103188, -1.03829914),
    *(1.30419937, -1.14792788, 0.587032014, -0.129409204),
)
_CODE_ABOVE = np.array([-0.048938031, 1.174684, 17.850306, 17.948834])
_CODE_BELOW = np.array([1.0, 14.470982, 20.568793, 0.88523487])


class _Depth(NamedTuple):
    """The fits for codes up to `white`, with the half code that rounds them."""

    white: float32
    light: tuple[float32, ...]
    above: tuple[float32, ...]
    below: tuple[float32, ...]


def _depth(white: int) -> _Depth:
    above = white * _CODE_ABOVE + 0.5 * _CODE_BELOW
    # In 256ths of white, as a code's own eighth power would leave float32.
    light = (term * ((white + 1) / 256 / white) ** power for power, term in enumerate(_LIGHT))
    return _Depth(float32(white), *(coefficients(*each) for each in (light, above, _CODE_BELOW)))


_8_BITS, _16_BITS = _depth(0xFF), _depth(0xFFFF)


def decoding_table(dtype: Any, transfer: Transfer) -> Singles:
    """Return the linear light of every uint8 or uint16 code."""
    codes = np.arange(np.iinfo(dtype).max + 1).astype(dtype).reshape(1, -1, 1)
    table = np.empty(codes.size, float32)
    decode_run(reading(codes, transfer), 0, 0, table, table)
    return table


def encoded(light: Singles, dtype: Any, transfer: Transfer) -> Image:
    """Return the uint8 or uint16 codes of some light, without compiling a sensor's noise."""
    codes, values = np.empty(light.shape, dtype), light.ravel()
    encode_run(values, writing(codes.reshape(1, -1, 1), transfer), 0, 0, values)
    return codes


@vector_kernel
def decode_run(source: Rows, y: int, start: int, light: Singles, spare: Singles) -> None:
    """Fill `light` from a row's samples, from `start` on. `spare` is at least as long."""
    run = source.memory[span(source, y, start, len(light))]
    if source.has_alpha:
        colours = viewed(spare, uint8)[: len(light) * source.sample_size]
        take_colours(run, source.sample_size, colours)
        run = colours
    if source.sample_size == 1:
        _decode_codes(run, _8_BITS, source.srgb, light)
    elif source.sample_size == 2:
        _decode_codes(viewed(run, uint16), _16_BITS, source.srgb, light)
    else:
        _copy(viewed(run, float32), light)


@vector_kernel
def encode_run(light: Singles, target: Rows, y: int, start: int, spare: Singles) -> None:
    """Write `light` into a row's samples, from `start` on. `spare` is at least as long.

    Codes are rounded once and clipped at black and white, and NaN is black. A float32 target gets
    the light as it is.
    """
    pixels = target.memory[span(target, y, start, len(light))]
    run: Bytes = (
        viewed(spare, uint8)[: len(light) * target.sample_size] if target.has_alpha else pixels
    )
    if target.sample_size == 1:
        _encode_codes(light, _8_BITS, target.srgb, run)
    elif target.sample_size == 2:
        _encode_codes(light, _16_BITS, target.srgb, viewed(run, uint16))
    else:
        _copy(light, viewed(run, float32))
    if target.has_alpha:
        put_colours(run, target.sample_size, pixels)


@inline_kernel
def _copy(source: Singles, target: Singles) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@inline_kernel
def _decode_codes(codes: Image, depth: _Depth, srgb: bool, light: Singles) -> None:
    for i in range(len(light)):
        code = float32(codes[i])
        light[i] = _light_from_srgb(code, depth) if srgb else code * (float32(1) / depth.white)


@inline_kernel
def _encode_codes(light: Singles, depth: _Depth, srgb: bool, codes: Image) -> None:
    for i in range(len(light)):
        x = clamp(light[i], float32(1))
        codes[i] = int32(_srgb_from_light(x, depth) if srgb else x * depth.white + float32(0.5))


@inline_kernel
def _light_from_srgb(code: float32, depth: _Depth) -> float32:
    curve = polynomial(code * (float32(256) / (depth.white + float32(1))), depth.light)
    line = code * (float32(1 / 12.92) / depth.white)
    return min(curve, float32(1)) if code > float32(0.04045) * depth.white else line


@inline_kernel
def _srgb_from_light(x: float32, depth: _Depth) -> float32:
    curve = polynomial_in_root(x, depth.above) / polynomial_in_root(x, depth.below)
    return curve if x > float32(0.0031308) else x * (float32(12.92) * depth.white) + float32(0.5)
