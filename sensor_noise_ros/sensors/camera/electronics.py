"""The effects on a colour image from the sensor's face to the finished picture."""

from functools import partial

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.params.effect import Effect, Need
from .frame import COLOURS, Frame
from .messages import image_codec
from .models import adc, colour, exposure, mosaic, tone_curve, warm_up
from .models.defects import stuck_samples
from .models.noise import SensorNoise
from .models.photosite import Photosite
from .models.rows import colour_shape

_DARK_CURRENT_REFERENCE = 25.0


def _aim(frame: Frame) -> None:
    assert frame.control
    frame.control.aim(frame.context.settings, exposure.metered(frame.samples()))


def _expose(frame: Frame) -> None:
    scale, warmth = frame.exposure.scale, frame.context.settings.scene.warmth
    if warmth and frame.has_colours:
        frame.full_light()
        _transform(frame, np.diag(colour.illuminant(warmth) * scale))
    elif scale != 1:
        np.multiply(frame.light(), np.float32(scale), out=frame.light())


def _respond(frame: Frame) -> None:
    frame.full_light()
    _transform(frame, colour.response(frame.context.settings.colour))


def _sample(frame: Frame) -> None:
    has_filter = frame.has("colour.filter") and frame.has_colours
    pattern = frame.target_pattern or (frame.context.settings.colour.filter if has_filter else "")
    if pattern != frame.pattern:
        frame.full_light()
        light, samples = frame.turn_over(1)
        mosaic.sample(light, frame.order, pattern, samples)
        frame.pattern = pattern


def _read_out(frame: Frame) -> None:
    """Add the sensor's noise. If nothing follows, that goes straight into the target."""
    context, target, stages = frame.context, frame.target, frame.context.configuration.stages
    has_more = _develops(frame) or _takes_off_black(frame)
    has_more |= any(not each.always for each in (*stages["sensor"], *stages["demosaic"]))
    is_direct = frame.colours == colour_shape(target)[2] and not has_more
    # A float target would keep what is above white.
    is_direct &= target.dtype.kind != "f" or not _saturates(frame)
    if frame.has("noise.*", "adc.black_level"):
        sensor = frame.buffers.kept(SensorNoise, context.unit_rng.key("fixed pattern"))
        site, key = _photosite(frame), context.rng.key("noise")
        readout = partial(sensor.readout, transfer=frame.target_transfer, site=site, key=key)
        frame.record_into(target if is_direct else None, readout)
    if not is_direct and _saturates(frame) and frame.is_altered:
        np.clip(frame.light(), 0, 1, out=frame.light())


def _stick(frame: Frame) -> None:
    settings = frame.context.settings
    for name, share, level in (
        ("hot", settings.noise.hot_pixels, 1.0),
        ("dead", settings.noise.dead_pixels, settings.adc.black_level),
    ):
        if share:
            size, key = frame.light().size, frame.context.unit_rng.key(name)
            frame.light().ravel()[
                frame.buffers.kept(stuck_samples, size, share, key, name=name)
            ] = level


def _quantise(frame: Frame) -> None:
    adc.quantise(frame.light(), frame.context.settings.adc.bits)


def _demosaic(frame: Frame) -> None:
    takes_off_black = _takes_off_black(frame)
    if frame.pattern and not frame.target_pattern:
        frame.full_light()
    if takes_off_black:
        adc.subtract_black(frame.light(), frame.context.settings.adc.black_level)


def _balance(frame: Frame) -> None:
    settings, mean = frame.context.settings, frame.samples().mean(axis=(0, 1), dtype=float)
    rgb = mean if frame.order == "rgb" else mean[::-1]
    _transform(frame, np.diag(colour.balance(settings.isp, settings.colour, rgb)))
    if _saturates(frame):
        # Otherwise the matrix would turn burnt-out highlights pink.
        np.minimum(frame.pixels, 1, out=frame.pixels)


def _correct(frame: Frame) -> None:
    _transform(frame, colour.correction(frame.context.settings.isp, frame.context.settings.colour))


def _map_tones(frame: Frame) -> None:
    tone_curve.compress(frame.light(), frame.context.settings.isp.tone_curve)


def _compress(frame: Frame) -> None:
    """Pass the finished picture through JPEG."""
    bgr = [*range(frame.colours)][:: -1 if frame.order == "rgb" else 1]
    quality = frame.context.settings.isp.jpeg_quality
    colour.put_channels(
        image_codec.spoiled(colour.take_channels(frame.target, bgr), quality), frame.target, bgr
    )


def _develops(frame: Frame) -> bool:
    """Tell whether the processor has work to do on the sensor's numbers."""
    has_work = frame.pattern or frame.context.configuration.stages.keys() & {"colour", "tone"}
    return bool(has_work) and not frame.target_pattern


def _takes_off_black(frame: Frame) -> bool:
    """Tell whether there is a black level that the output does not keep."""
    return frame.has("adc.black_level") and (frame.target_transfer != "linear" or _develops(frame))


def _saturates(frame: Frame) -> bool:
    """Tell whether the well cuts off what is above white.

    A sensor with a tone curve has the range for it. So has one that passes a float image on at
    its own brightness.
    """
    is_exposed = frame.has("scene.luminance", "scene.brightness", "auto_exposure.enabled")
    return not frame.has("isp.tone_curve") and (is_exposed or not frame.is_float)


def _transform(frame: Frame, matrix: Array) -> None:
    light, result = frame.turn_over()
    colour.transform(light, frame.order, matrix, result)


def _photosite(frame: Frame) -> Photosite:
    settings = frame.context.settings
    noise = settings.noise
    doublings = (settings.environment.temperature - _DARK_CURRENT_REFERENCE) / noise.dark_doubling
    return Photosite(
        white=noise.full_well / frame.exposure.gain,
        shot=noise.shot,
        read=noise.read,
        dark=noise.dark_current * 2**doublings * frame.exposure.time,
        prnu=noise.prnu,
        dsnu=noise.dsnu,
        row=noise.row,
        row_pattern=noise.row_pattern,
        column_pattern=noise.column_pattern,
        black_level=settings.adc.black_level,
    )


def _no_whole_numbers(frame: Frame) -> str:
    fits = frame.target.dtype.kind != "f" and frame.colours in (1, 3)
    return "" if fits else "it takes whole numbers, in grey or colour"


_PROCESSOR = Need[Frame](
    "processing", lambda frame: "the output is a raw mosaic" * bool(frame.target_pattern)
)

ELECTRONICS = (
    Effect("auto-exposure", _aim, ("auto_exposure.*",), stage="exposure"),
    Effect(
        "exposure",
        _expose,
        ("scene.luminance", "scene.brightness", "scene.warmth"),
        (COLOURS.of_part("the light's colour", "scene.warmth"),),
        "exposure",
        always=True,
    ),
    Effect(
        "the colour filters' response",
        _respond,
        ("colour.crosstalk", "colour.*_gain"),
        (COLOURS,),
        "filter",
    ),
    Effect(
        "the mosaic",
        _sample,
        ("colour.filter", "colour.raw"),
        (COLOURS.of_part("the Bayer mosaic", "colour.filter"),),
        "filter",
        always=True,
        warm_up=warm_up.mosaic,
    ),
    Effect(
        "sensor noise",
        _read_out,
        ("noise.*", "adc.black_level"),
        stage="sensor",
        always=True,
        warm_up=warm_up.readout,
    ),
    Effect("stuck pixels", _stick, ("noise.*_pixels",), stage="sensor"),
    Effect("quantisation", _quantise, ("adc.bits",), stage="sensor", warm_up=warm_up.quantisation),
    Effect("demosaicing", _demosaic, stage="demosaic", always=True),
    Effect("white balance", _balance, ("isp.white_balance",), (_PROCESSOR, COLOURS), "colour"),
    Effect(
        "the colour matrix",
        _correct,
        ("isp.unmix", "isp.matrix.*"),
        (_PROCESSOR, COLOURS),
        "colour",
    ),
    Effect(
        "the tone curve",
        _map_tones,
        ("isp.tone_curve",),
        (_PROCESSOR,),
        "tone",
        warm_up=warm_up.tones,
    ),
    Effect(
        "JPEG",
        _compress,
        ("isp.jpeg_quality",),
        (_PROCESSOR, Need("whole numbers", _no_whole_numbers)),
        "output",
    ),
)
