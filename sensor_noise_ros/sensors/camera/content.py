"""What the pixels of one camera hold."""

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.pipeline.context import Context
from .messages.image_encoding import content_of, holds_temperatures, may_be_thermal
from .messages.picture import Picture
from .settings import CameraSettings


class Content:
    """Tells it from the parameter, the names or the first image.

    Attributes:
        is_thermal: What the first image said whose names and encoding left that open, if any.
    """

    def __init__(self) -> None:
        self.is_thermal: bool | None = None

    def of(self, picture: Picture, context: Context[CameraSettings]) -> str:
        """Return the content, which must be something that the encoding can hold."""
        content, encoding = context.settings.content, picture.encoding
        if content == "auto":
            content = self._guess(picture, context)
        is_whole = not (encoding.is_bayer or encoding.is_yuv)
        fits = {
            "colour": encoding.dtype.kind != "i",
            "depth": is_whole and encoding.channels == 1,
            "packed_depth": encoding.can_pack_depth,
            "labels": is_whole,
            "thermal": is_whole,
        }
        if not fits[content]:
            raise MalformedMessageError(
                f"A {encoding.name} image cannot hold {content}. Set 'content' to what it holds."
            )
        return content

    def _guess(self, picture: Picture, context: Context[CameraSettings]) -> str:
        topic = context.configuration.inputs.get("data", "")
        if may_be_thermal(picture.declared, topic):
            if self.is_thermal is None:
                self.is_thermal = holds_temperatures(picture.pixels)
            if self.is_thermal:
                return "thermal"
        return content_of(picture.declared, topic, context.frame)
