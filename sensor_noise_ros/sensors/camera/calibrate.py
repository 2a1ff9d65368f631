"""A camera's shot and read noise, from consecutive frames of a still scene."""

import math
from itertools import chain

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.params.kind import Calibrator
from sensor_noise_ros.tools.calibration.fit import CalibrationError, Fit, still_pairs
from sensor_noise_ros.tools.calibration.topic_reader import TopicReader
from sensor_noise_ros.tools.measures.estimate import Estimate
from .calibrate_emva import fit_data_set
from .calibrate_transfer import PhotonTransfer, TransferCurve, fit_transfer, transfer_panel
from .messages.compressed_image import CompressedPicture
from .messages.image_encoding import content_of
from .messages.picture import Picture, picture_of
from .models.transfer import decoding_table

_ENOUGH_PAIRS = 30
_FEWEST_LEVELS = 5
# Nearer than this many σ to black or white, clipping has cut the noise.
_CLEARANCE = 3.0
# Motion makes edges vary this much more than flat areas of their brightness...
_EDGE_EXCESS = 2.0
# ...or correlates changes that are this many pixels apart, further than any codec does.
_APART, _CORRELATION = 9, 0.3


def fit_camera(fit: Fit, reader: TopicReader) -> None:
    """Fit the well and the read noise."""
    transfer = fit.given.get("transfer", "auto")
    messages = reader.messages()
    first = next(messages)
    picture = picture_of(first)
    content = content_of(picture.declared, reader.topic.name)
    if content != "colour":
        fit.warnings.append(f"Only timing is fitted: the images hold {content}, not light.")
        return
    dtype = picture.pixels.dtype
    if dtype.kind != "u":
        raise CalibrationError(f"A camera's codes are unsigned integers, but these are {dtype}.")
    known = picture.encoding.transfer(transfer)
    if transfer == "auto":
        fit.remarks.append(f"The pixels are taken to be {known}; --transfer says otherwise.")
    table = decoding_table(dtype, known)
    fit.set("transfer", known)
    frames = (_light(message, table) for message in chain([first], messages))
    evidence = "the frames differ along their edges, or over whole areas"
    gathered = PhotonTransfer()
    for pair in still_pairs(fit, frames, _compare, _ENOUGH_PAIRS, evidence):
        gathered.merge(pair)
    _warn_of_processing(fit, first, picture)
    _fit_curve(fit, gathered.curve(), table[:: _code_step(fit, picture)])


def _light(message: Message, table: Array) -> Array:
    pixels = picture_of(message).pixels[..., :3]
    if pixels.dtype.kind != "u" or np.iinfo(pixels.dtype).max + 1 != len(table):
        raise CalibrationError("The images change their encoding.")
    light: Array = table[pixels]
    return light


def _compare(first: Array, second: Array) -> PhotonTransfer | None:
    """Gather the flatter half of the picture, where a tremor of the camera changes least."""
    if first.shape != second.shape or min(first.shape[:2]) <= 2 * _APART:
        raise CalibrationError(
            f"The images must keep one size, of over {2 * _APART} pixels a side."
        )
    level = (first + second) / 2
    # An even width averages a Bayer mosaic away.
    smooth = cv2.blur(np.sqrt(level).mean(axis=2), (4, 4))
    slope = np.hypot(*np.gradient(smooth))
    flat_limit, edge_limit = np.quantile(slope, [0.5, 0.9])
    is_flat, gathered = slope <= flat_limit, PhotonTransfer()
    gathered.add(first[is_flat], second[is_flat])
    curve = gathered.curve()
    curve = curve.where(curve.variances > 0)
    if not len(curve.means):
        return gathered if np.array_equal(first, second) else None
    # A flicker of the light scales the whole frame.
    change = first - second * (first.mean() / max(second.mean(), 1e-9))
    scores = change / np.sqrt(2 * np.interp(level, curve.means, curve.variances))
    is_clear = _is_clear(level, np.interp(level, curve.means, curve.variances))
    on_edges = scores[is_clear & (slope >= edge_limit)[..., None]]
    if len(on_edges) and np.mean(np.minimum(on_edges**2, 25)) > _EDGE_EXCESS:
        return None
    signs = np.sign(change) * (first != second)
    likeness = np.mean(signs[_APART:, _APART:] * signs[:-_APART, :-_APART])
    return gathered if likeness < _CORRELATION else None


def _is_clear(levels: Array, variances: Array) -> Array:
    clear: Array = np.minimum(levels, 1 - levels) > _CLEARANCE * np.sqrt(variances)
    return clear


def _code_step(fit: Fit, picture: Picture) -> int:
    """Return the step between the codes in use: a shallow converter may fill only the high bits."""
    used = int(np.bitwise_or.reduce(picture.pixels[..., :3], axis=None))
    step = used & -used or 1
    if step > 1:
        fit.set(
            "adc.bits", 8 * picture.pixels.itemsize - int(math.log2(step)), "the low bits are 0"
        )
    if picture.pixels.itemsize == 2 and used < 2**14:
        fit.warnings.append(
            f"Only the low {used.bit_length()} of 16 bits are in use, but white is taken to be "
            "65535. If it is less, 'noise.full_well' is less in proportion."
        )
    return 2**8 if picture.encoding.is_yuv else step


def _warn_of_processing(fit: Fit, message: Message, picture: Picture) -> None:
    if bytes(message.data[:2]) == b"\xff\xd8" and isinstance(picture, CompressedPicture):
        fit.warnings.append(
            "JPEG removes and smears noise. This fits what is left, not the sensor."
        )
    fit.remarks.append(
        "The well is that at the recording's gain. Fixed patterns cannot be told from the scene."
    )


def _fit_curve(fit: Fit, curve: TransferCurve, table: Array) -> None:
    rounding = np.interp(curve.means, table, np.gradient(table)) ** 2 / 12
    # Rounding adds a twelfth of a step squared only to noise that spans the step.
    usable = _is_clear(curve.means, curve.variances) & (curve.variances > 2.5 * rounding)
    curve = curve._replace(variances=curve.variances - rounding).where(usable)
    if not usable.any():
        fit.warnings.append("No noise is fitted: the frames differ by less than their rounding.")
        return
    if len(curve.means) < _FEWEST_LEVELS or curve.means.max() < 2 * curve.means.min():
        raise CalibrationError(
            "The scene is too even to tell shot noise from read noise. It needs dark and bright "
            "areas that are not clipped."
        )
    gain, floor = fit_transfer(curve)
    black = 0.0
    if not floor.value:
        # A black level moves the line's foot to the right of zero.
        black = float(curve.means.min())
        gain, floor = fit_transfer(curve._replace(means=curve.means - black))
    if gain.value <= 3 * gain.error:
        fit.warnings.append("Noise does not grow with light, so the well only sets the unit.")
        fit.set("noise.full_well", well := 10_000.0, "e⁻")
    else:
        well = 1 / gain.value
        fit.measured("noise.full_well", Estimate(well, gain.error * well**2), "e⁻")
        fit.set("noise.shot", 1.0, "physical")
    if not black and floor.value > 3 * floor.error:
        fit.measured("noise.read", floor.root().scaled(well), "e⁻")
    else:
        fit.remarks.append("'noise.read' is left out: shot noise or a black level hides it.")
    fit.panels.append(
        transfer_panel(curve, gain.value * (curve.means - black) + floor.value, "white")
    )


CALIBRATOR = Calibrator(fit_camera, fit_data_set)
