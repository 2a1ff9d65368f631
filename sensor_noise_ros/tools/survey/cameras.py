"""What each camera's images hold, which CameraInfo is theirs, and which belong together."""

from collections.abc import Sequence

import numpy as np

from sensor_noise_ros.messages.image_encoding import content_of
from sensor_noise_ros.messages.picture import picture_of
from sensor_noise_ros.models.camera.axes import axes_of
from sensor_noise_ros.models.frame_tree import FrameTree
from sensor_noise_ros.settings import names
from sensor_noise_ros.tools.rig_text import Block
from sensor_noise_ros.tools.survey.sample import Stream, kinship

Camera = tuple[Block, Stream]


def describe_cameras(cameras: Sequence[Camera], infos: Sequence[Stream], frames: FrameTree) -> None:
    """Complete the blocks of all cameras that have messages."""
    _omit_copies(cameras)
    kept = [(block, stream) for block, stream in cameras if not block.omitted]
    for block, stream in kept:
        encoding = picture_of(stream.messages[0]).declared
        block.set("content", content_of(encoding, stream.topic), encoding)
        _find_info(block, stream, infos)
        _find_axes(block, stream, frames)
    _share_devices(kept, frames)


def _omit_copies(cameras: Sequence[Camera]) -> None:
    """Keep one transport of each image: the raw one, or else the one made for depth."""
    originals: dict[str, str] = {}
    for block, stream in sorted(cameras, key=lambda c: c[1].topic.endswith("/compressed")):
        image = stream.topic.removesuffix("/compressedDepth").removesuffix("/compressed")
        if (original := originals.setdefault(image, stream.topic)) != stream.topic:
            block.omitted = f"It is a copy of {original}, and both would publish one CameraInfo."


def _find_info(block: Block, stream: Stream, infos: Sequence[Stream]) -> None:
    beside = names.info_topic(stream.topic)
    if any(info.topic == beside for info in infos):
        block.set("camera_info", beside)
        return
    fitting = [info.topic for info in infos if stream.frame and info.frame == stream.frame]
    if not fitting:
        block.remarks.append(
            "No CameraInfo: effects that move pixels need one, or 'source.field_of_view_deg'."
        )
        return
    nearest = max(fitting, key=lambda topic: kinship(topic, stream.topic))
    block.set("camera_info", nearest, "it has the images' frame")
    if any(info.frame != stream.frame for info in infos):
        # The degraded CameraInfo goes beside the output, where another camera's may go too.
        own = f"/degraded{stream.topic.rpartition('/')[0]}/{block.name}"
        tail = stream.topic.rpartition("/")[2]
        tail = f"image/{tail}" if tail.startswith("compressed") else tail
        block.set("output", f"{own}/{tail}", "with a CameraInfo of its own beside it")


def _find_axes(block: Block, stream: Stream, frames: FrameTree) -> None:
    """Write down axes that are not an Image's usual ones, so that no node waits to learn them."""
    found = axes_of(stream.frame, frames, "", stream.stamps[0])
    if found and found.axes == "body":
        block.set("source.axes", "body", found.evidence)
    elif found and not found.axes:
        block.remarks.append(f"Set 'source.axes' for effects of motion: {found.evidence}.")


def _share_devices(cameras: Sequence[Camera], frames: FrameTree) -> None:
    groups: list[list[Camera]] = []
    for camera in cameras:
        group = next((each for each in groups if _coincide(each[0][1], camera[1], frames)), None)
        if group:
            group.append(camera)
        else:
            groups.append([camera])
    for group in groups:
        if len(group) > 1:
            for block, _ in group:
                block.set("device", group[0][0].name, "one viewpoint and the same stamps")


def _coincide(one: Stream, other: Stream, frames: FrameTree) -> bool:
    """Tell whether two streams are taken from one place at the same times."""
    stamps = set(one.stamps) & set(other.stamps) - {0}
    if not (one.frame and other.frame) or 2 * len(stamps) < min(len(one.stamps), len(other.stamps)):
        return False
    offset = frames.lookup(one.frame, other.frame, max(stamps))
    return offset is not None and np.allclose(offset, np.eye(4), rtol=0, atol=1e-4)
