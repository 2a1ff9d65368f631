"""The camera."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from sensor_noise_ros.messages import yuv
from sensor_noise_ros.messages.access import Message, type_of
from sensor_noise_ros.messages.picture import Picture, picture_of
from sensor_noise_ros.models.arrays import Array, Floats
from sensor_noise_ros.models.camera.depth_gaps import FarClip
from sensor_noise_ros.models.camera.exposure import ExposureControl
from sensor_noise_ros.models.camera.nearest import nearest
from sensor_noise_ros.models.camera.view import Lattice, Shot
from sensor_noise_ros.models.camera.warm_up import warm_up
from sensor_noise_ros.models.mounting import BODY_FROM_OPTICAL
from sensor_noise_ros.sensors.camera.axes import ALONG_AXES, Axes
from sensor_noise_ros.sensors.camera.colour import ON_LIGHT, ColourCamera
from sensor_noise_ros.sensors.camera.content import Content
from sensor_noise_ros.sensors.camera.depth import measure_depth
from sensor_noise_ros.sensors.camera.distance import is_own_depth
from sensor_noise_ros.sensors.camera.effects import WEATHER, Now, effects, has_switches
from sensor_noise_ros.sensors.camera.geometry import Geometry, still_errors
from sensor_noise_ros.sensors.camera.surroundings import Surroundings
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.camera import CameraSettings
from sensor_noise_ros.settings.common import OFFSETS
from sensor_noise_ros.settings.configuration import Configuration


class Camera(Sensor[CameraSettings]):
    """Degrades sensor_msgs/Image and CompressedImage."""

    def __init__(self) -> None:
        self._axes, self._clip, self._content = Axes(), FarClip(), Content()
        self._geometry = Geometry()
        self._colour = ColourCamera(self._geometry)

    def warm_up(self) -> None:
        """Compile the models' kernels, and those that convert YUV."""
        warm_up()
        yuv.from_rgb(yuv.to_rgb(np.zeros((1, 2, 2), np.uint8), "yuyv"), "yuyv")

    def restart(self) -> None:
        """Forget what earlier frames have shown."""
        self._axes, self._clip, self._content = Axes(), FarClip(), Content()
        self._colour.restart()

    def memory(self) -> dict[str, Any]:
        """Leave out only the frame that optical flow compares with, which is too large."""
        control = self._colour.control
        learnt = {
            "axes": dict(self._axes.known) or None,
            "far_clip": self._clip.metres or None,
            "is_thermal": self._content.is_thermal,
            "exposure": list(control.state) if control else None,
        }
        return {key: value for key, value in learnt.items() if value is not None}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take up what `memory` gave."""
        self._axes.known = dict(memory.get("axes", {}))
        self._clip.metres = memory.get("far_clip", 0.0)
        self._content.is_thermal = memory.get("is_thermal")
        if state := memory.get("exposure"):
            self._colour.control = ExposureControl(*state)

    def alters(self, configuration: Configuration) -> bool:
        """Count also what is no error, such as a fisheye or a mosaic."""
        return super().alters(configuration) or has_switches(configuration)

    def wants(self, configuration: Configuration, expected: Collection[str]) -> set[str]:
        """Wait for CameraInfo only if some effect needs rays, and no parameter stands in for it."""
        settings, roles = configuration.settings, super().wants(configuration, expected)
        still, by_depth = (
            still_errors(configuration),
            effects(configuration, *WEATHER, "optics.defocus"),
        )
        needs_rays = still or roles or settings.optics.defocus or settings.shutter.optical_flow
        needs_depth = roles or by_depth or set(still).intersection(OFFSETS)
        if needs_rays and not settings.source.field_of_view_deg:
            roles.add("camera_info")
        if needs_depth and "depth" in expected and not is_own_depth(configuration):
            roles.add("depth")
        elif by_depth and "odometry" in expected and settings.mount.source == "tf":
            # The ground is found from the mount, which comes with the odometry.
            roles.add("odometry")
        asks_tf = settings.source.axes == "auto" and settings.mount.source == "tf"
        has_tf = "tf" in expected or "tf_static" in expected
        if asks_tf and has_tf and set(still).intersection(ALONG_AXES):
            roles.add("tf")
        return roles

    def vehicle_from_frame(self, moment: Now) -> Floats | None:
        """Turn a mount that is given for the camera's body into that of the image's frame."""
        mount = self._axes.vehicle_from_optical(moment)
        return moment.mount() if mount is None else mount @ self._axes.frame_from_optical(moment).T

    def body_from_frame(self, moment: Now) -> Floats:
        """Go by the axes that the image's frame has."""
        return BODY_FROM_OPTICAL @ self._axes.frame_from_optical(moment).T

    def degrade(self, message: Message, moment: Now) -> Message:
        """Give colours the whole camera, and all else its geometry. Depths have errors too."""
        if type_of(message) == "sensor_msgs/msg/Image" and not (message.width and message.height):
            return message
        picture = picture_of(message, moment.settings.jpeg.quality)
        content = self._content.of(picture, moment)
        around = Surroundings(message, picture, moment, self._axes, self._clip)
        if content == "colour":
            return self._colour.degrade(picture, around, moment) or message
        shot = self._geometry.plan(around, moment)
        if content == "thermal" and effects(moment.configuration, *ON_LIGHT):
            moment.cannot("weather, optics and noise", "the image holds temperatures, not light")
        if content in ("labels", "thermal"):
            return picture.repainted(partial(_move_values, picture, shot)) if shot else message
        if shot or effects(moment.configuration, "depth."):
            return picture.repainted(partial(measure_depth, picture, shot, moment))
        return message


def _move_values(picture: Picture, shot: Shot, target: Array) -> None:
    target[...] = nearest(picture.pixels, shot.view(Lattice()).warp(shot.pose), shot.reach, 0)[0]
