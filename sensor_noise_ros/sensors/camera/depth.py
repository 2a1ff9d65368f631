"""The way of a depth image through the camera."""

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.params.effect import Effect
from sensor_noise_ros.pipeline.context import Context
from .messages.picture import Picture
from .models import depth, depth_noise, warm_up
from .models.view import Lattice, Shot
from .settings import CameraSettings


def depths_of(picture: Picture, stride: int = 1) -> depth.Depths:
    """Return the samples of every `stride`th pixel of a depth image."""
    height, width, _ = picture.pixels.shape
    top, left = min(stride, height) // 2, min(stride, width) // 2
    return depth.read(picture.pixels[top::stride, left::stride], picture.encoding.colour_order)


def measure_depth(
    picture: Picture, shot: Shot | None, context: Context[CameraSettings], target: Array
) -> None:
    """Move the depths, each pixel whole, and then give them a depth camera's errors."""
    with np.errstate(all="ignore"):
        depths = depths_of(picture)
        if shot:
            warp = shot.view(Lattice()).warp(shot.pose)
            depths = depth.moved(depths, warp, shot.pose.advance(len(target)))
        context.run((depths, context), DEPTH_NOISE.stage)
        depth.write(depths, target, picture.encoding.colour_order)


def _add_noise(work: tuple[depth.Depths, Context[CameraSettings]]) -> None:
    depths, context = work
    measured = depth_noise.measured(depth.metres_of(depths), context.settings.depth, context.rng)
    depth.set_metres(depths, measured)


DEPTH_NOISE = Effect(
    "depth noise", _add_noise, ("depth.*",), stage="depth", warm_up=warm_up.depth_errors
)
