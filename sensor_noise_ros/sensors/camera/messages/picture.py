"""The pixels of either kind of image message."""

from sensor_noise_ros.messages.access import Message, type_of
from .compressed_image import CompressedDepth, CompressedPicture
from .image import RawPicture

Picture = RawPicture | CompressedPicture | CompressedDepth


def picture_of(message: Message, jpeg_quality: int = 100) -> Picture:
    """Return the pixels of an Image or a CompressedImage. A repainted JPEG gets the quality."""
    if type_of(message) == "sensor_msgs/msg/Image":
        return RawPicture(message)
    if "compressedDepth" in message.format:
        return CompressedDepth(message)
    return CompressedPicture(message, jpeg_quality)
