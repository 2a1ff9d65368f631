"""The way of a colour image through the camera, stage by stage."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sensor_noise_ros.messages import image_codec
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.image import RawPicture
from sensor_noise_ros.messages.picture import Picture
from sensor_noise_ros.models.arrays import Array
from sensor_noise_ros.models.camera import exposure, mosaic
from sensor_noise_ros.models.camera.channels import put_channels, take_channels
from sensor_noise_ros.models.camera.exposure import ExposureControl
from sensor_noise_ros.models.camera.noise import noiseless
from sensor_noise_ros.models.camera.optical_flow import FlowMeter
from sensor_noise_ros.models.camera.rows import Transfer, colour_shape
from sensor_noise_ros.models.camera.view import Shot
from sensor_noise_ros.sensors.camera.effects import WEATHER, Now, cannot, effects
from sensor_noise_ros.sensors.camera.electronics import Electronics
from sensor_noise_ros.sensors.camera.frame import Buffers, Frame
from sensor_noise_ros.sensors.camera.geometry import Geometry
from sensor_noise_ros.sensors.camera.optics import Optics
from sensor_noise_ros.sensors.camera.surroundings import Surroundings

# The effects that change a colour image in which no pixel moves.
ON_LIGHT = (
    *WEATHER,
    *("scene.", "flicker.", "optics.", "cover.", "glare."),
    *("auto_exposure.", "colour.", "noise.", "adc.", "isp."),
)
_NEED_LUMINANCE = ("exposure.quantum_efficiency", "exposure.pixel_size")


class ColourCamera:
    """Degrades images that hold light.

    Attributes:
        control: Auto-exposure, while it is on.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry, self._buffers = geometry, Buffers()
        self._optics, self._electronics = Optics(), Electronics()
        self.control: ExposureControl | None = None
        self._flow_meter = FlowMeter()

    def restart(self) -> None:
        """Forget earlier frames."""
        self.control, self._flow_meter = None, FlowMeter()

    def degrade(self, picture: Picture, around: Surroundings, moment: Now) -> Message | None:
        """Return the new message, or None if nothing changes."""
        settings, frame = moment.settings, self._frame(picture, moment)
        blur_time, flow = settings.shutter.blur * frame.exposure.time, None
        if settings.shutter.optical_flow and blur_time:
            plane = frame.pixels[..., frame.colours // 2]
            flow = self._flow_meter.measure(plane, moment.tick.time_ns)
        shot = self._geometry.plan(around, moment, blur_time, flow)
        if not (shot or effects(moment.configuration, *ON_LIGHT)):
            return None
        paint = partial(self._paint, frame, around, shot)
        if name := _raw_encoding(picture, frame):
            assert isinstance(picture, RawPicture)
            transfer = frame.transfer if frame.pattern else "linear"
            return picture.reencoded(name, partial(paint, transfer, settings.colour.filter))
        return picture.repainted(partial(paint, frame.transfer, frame.pattern))

    def _frame(self, picture: Picture, moment: Now) -> Frame:
        """Return the frame with its exposure chosen."""
        settings, encoding, pixels = moment.settings, picture.encoding, picture.pixels
        frame = Frame(
            moment,
            self._buffers,
            pixels.astype(np.float32) if pixels.dtype == np.float64 else pixels,
            transfer=encoding.transfer(settings.transfer),
            is_float=pixels.dtype.kind == "f",
            order=encoding.colour_order,
            pattern=encoding.order.partition("_")[2] if encoding.is_bayer else "",
            exposure=exposure.manual(settings),
        )
        if settings.auto_exposure.enabled:
            time_ns = moment.tick.time_ns
            if not self.control:
                self.control = ExposureControl(time_ns)
                self.control.settle(settings, _reading(frame))
            frame.exposure = self.control.setting(settings, time_ns)
            moment.facts.update(exposure_time=frame.exposure.time, gain=frame.exposure.gain)
        else:
            self.control = None
        if not settings.scene.luminance and moment.configuration.chosen.keys() & _NEED_LUMINANCE:
            moment.cannot("quantum efficiency and pixel size", "'scene.luminance' is not set")
        return frame

    def _paint(
        self,
        frame: Frame,
        around: Surroundings,
        shot: Shot | None,
        transfer: Transfer,
        raw_pattern: str,
        target: Array,
    ) -> None:
        settings = frame.moment.settings
        # The kernels take no float64.
        is_lent = target.dtype == np.float64
        recorded = np.empty(colour_shape(target), np.float32) if is_lent else target
        stages = self._stages(frame, around, shot, recorded, transfer, raw_pattern)
        with np.errstate(all="ignore"):
            is_cut_short = _run(stages, until=settings.stop_after)
            _write(frame, recorded, transfer, raw_pattern)
        if is_lent:
            target[..., : recorded.shape[2]] = recorded
        if settings.isp.jpeg_quality and not (is_cut_short or raw_pattern):
            _compress(frame, target)

    def _stages(
        self,
        frame: Frame,
        around: Surroundings,
        shot: Shot | None,
        target: Array,
        transfer: Transfer,
        raw_pattern: str,
    ) -> Iterator[str]:
        yield from self._optics.stages(frame, around, shot)
        if self.control:
            self.control.aim(frame.moment.settings, _reading(frame))
        yield from self._electronics.stages(frame, target, transfer, raw_pattern)


def _run(stages: Iterator[str], until: str) -> bool:
    """Run the stages, and tell whether they were stopped after the named one."""
    return any(stage == until for stage in stages)


def _reading(frame: Frame) -> float:
    return exposure.metered(frame.samples())


def _raw_encoding(picture: Picture, frame: Frame) -> str:
    """Return the encoding of the RAW image that was asked for, if any."""
    settings = frame.moment.settings
    if not frame.can_colour("RAW output", "colour.raw"):
        return ""
    if not isinstance(picture, RawPicture):
        cannot(frame.moment, "RAW output", "the input is a CompressedImage", "colour.raw")
        return ""
    is_deep = picture.encoding.dtype.itemsize > 1 or settings.adc.bits > 8
    return f"bayer_{settings.colour.filter}{16 if is_deep else 8}"


def _write(frame: Frame, target: Array, transfer: Transfer, raw_pattern: str) -> None:
    """Encode the frame, unless the sensor has. Cut short, it may not have the target's channels."""
    if frame.pixels is target:
        return
    if raw_pattern and not frame.pattern:
        light, samples = frame.turn_over(1)
        mosaic.sample(light, frame.order, raw_pattern, samples)
    if frame.colours != (shape := colour_shape(target))[2]:
        frame.pixels = np.broadcast_to(frame.light(), shape)
    frame.record_into(target, partial(noiseless, transfer=transfer))


def _compress(frame: Frame, target: Array) -> None:
    """Pass the finished picture through JPEG."""
    if target.dtype.kind == "f" or frame.colours not in (1, 3):
        cannot(frame.moment, "JPEG", "it takes whole numbers, in grey or colour", "isp.jpeg")
        return
    bgr = [*range(frame.colours)][:: -1 if frame.order == "rgb" else 1]
    quality = frame.moment.settings.isp.jpeg_quality
    put_channels(image_codec.spoiled(take_channels(target, bgr), quality), target, bgr)
