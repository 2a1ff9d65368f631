"""What a camera knows of one image's rays, and of how far they go."""

import math
from functools import cached_property, lru_cache

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError, MissingCompanionError
from sensor_noise_ros.messages import camera_info
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.image import RawPicture
from sensor_noise_ros.messages.image_encoding import is_rectified
from sensor_noise_ros.messages.picture import Picture
from sensor_noise_ros.models.arrays import Array
from sensor_noise_ros.models.camera import depth
from sensor_noise_ros.models.camera.lens import Lens
from sensor_noise_ros.models.camera.scenery import Ground, Relief, along_axis
from sensor_noise_ros.models.camera.thumbnail import enlarged
from sensor_noise_ros.sensors.camera.axes import Axes
from sensor_noise_ros.sensors.camera.depth import depths_of
from sensor_noise_ros.sensors.camera.effects import Now
from sensor_noise_ros.settings.configuration import Configuration

# A camera lower than this has a mount that says nothing of the ground.
_LOWEST = 0.05
_RELIEF_SIDE = 480
_FORWARD = (0.0, 0.0, 1.0)

_along_axis = lru_cache(maxsize=4)(along_axis)


def is_own_depth(configuration: Configuration) -> bool:
    """Tell whether the camera's input is the depth image that its device shares."""
    inputs = configuration.inputs
    return "depth" in inputs and inputs["depth"] == inputs.get("data")


class Surroundings:
    """Reads the companions of one image, each when it is first needed.

    Attributes:
        axes: Those of the camera's frame and mount.
        is_rectified: Whether the input goes by CameraInfo's P.
    """

    def __init__(self, image: Message, picture: Picture, moment: Now, axes: Axes) -> None:
        self.axes = axes
        self.size = picture.pixels.shape[1], picture.pixels.shape[0]
        self._picture, self._moment, self._source = picture, moment, moment.settings.source
        topic = moment.configuration.inputs.get("data", "")
        self.is_rectified = self._source.lens == "rectified" or (
            self._source.lens == "auto" and is_rectified(topic)
        )
        if degrees := self._source.field_of_view_deg:
            moment.camera_info = camera_info.with_field_of_view(
                moment.camera_info, image, *self.size, degrees
            )
        self._info = moment.camera_info

    @property
    def lens(self) -> Lens | None:
        """The input's lens, if it is known."""
        return self._calibration[0]

    @property
    def why_no_lens(self) -> str:
        """The reason, as a clause."""
        return self._calibration[1]

    @property
    def centre(self) -> tuple[float, float]:
        """The principal point, or else the middle of the image."""
        return self.lens.centre if self.lens else ((self.size[0] - 1) / 2, (self.size[1] - 1) / 2)

    @cached_property
    def ground(self) -> Ground:
        """The flat ground under the mount."""
        mount = self.axes.vehicle_from_optical(self._moment)
        if mount is None or (height := mount[2, 3] - self._source.ground) < _LOWEST:
            return Ground(far=self._source.far)
        return Ground(tuple((-mount[2, :3]).tolist()), height, self._source.far)

    @cached_property
    def depth(self) -> Picture | None:
        """The paired depth image, if there is one."""
        moment = self._moment
        if is_own_depth(moment.configuration):
            return self._picture
        if (message := moment.companions.depth(moment.tick.stamp_ns)) is None:
            if topic := moment.configuration.inputs.get("depth"):
                moment.cannot("paired depth", f"none on {topic} has this image's stamp")
            return None
        picture = RawPicture(message)
        encoding = picture.encoding
        is_plain = encoding.channels == 1 and encoding.dtype.itemsize > 1 and not encoding.is_bayer
        if not (picture.pixels.size and (is_plain or encoding.can_pack_depth)):
            raise MalformedMessageError(
                f"The paired depth is a {message.width} x {message.height} {encoding.name} image, "
                "but must have pixels of 32FC1, 16UC1 or CARLA's packed bgra8."
            )
        return picture

    def relief(self, margin: int) -> Relief | None:
        """Return the scene of the paired depth, if there is one."""
        if self.depth is None:
            return None
        stride = math.ceil(max(self.depth.pixels.shape[:2]) / _RELIEF_SIDE)
        return Relief(depth.nearness_of(depths_of(self.depth, stride)), self.size, margin)

    def nearness(self) -> Array | None:
        """Return (H, W) of 1 / range, from the paired depth or else the ground, if known."""
        if self.depth is not None:
            return self._paired * self._cosines if self.lens else self._paired
        if not (self.lens and self.ground.height):
            return None
        dips = _along_axis(self.lens, self.size, self.ground.down)
        return np.maximum(enlarged(dips / self.ground.height, self.size), 1 / self.ground.far)

    def inverse_depth(self) -> Array | None:
        """Return the same along the optical axis."""
        if self.depth is not None:
            return self._paired
        nearness = self.nearness()
        return None if nearness is None else nearness / np.maximum(self._cosines, 0.01)

    @cached_property
    def _paired(self) -> Array:
        assert self.depth
        return enlarged(depth.nearness_of(depths_of(self.depth)), self.size)

    @property
    def _cosines(self) -> Array:
        return enlarged(_along_axis(self.lens, self.size, _FORWARD), self.size)

    @cached_property
    def _calibration(self) -> tuple[Lens | None, str]:
        try:
            return camera_info.lens_of(self._info, *self.size, rectified=self.is_rectified), ""
        except MissingCompanionError as reason:
            unset = ", and 'source.field_of_view_deg' is not set"
            return None, f"{reason}{'' if self._source.field_of_view_deg else unset}"
