"""Dirt, blockage and drops of water on the glass, too near to be in focus.

For dirt and blockage, every place has a rank, drawn once, and the lowest ranks are covered. So a
patch grows and shrinks with its share, and never moves.

Each drop is a small lens, which shows the scene blurred and upside down. Drops are a function of
time. There is a number of places in a queue, and each holds one drop after another, so more water
adds drops and moves none.
"""

import math

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Floats, Singles
from sensor_noise_ros.maths.rng import Rng
from .thumbnail import cell_centres, thumbnail, thumbnail_size

# Dirt glows faintly with the light that falls on it: red, green and blue, of the scene's mean.
DIRT_COLOUR = np.array([0.3, 0.21, 0.12])
_DIRT_OPACITY = 0.92
# The σ with which a patch's edge is out of focus, as a share of the longer side.
_EDGE = 0.012

# Radii, and how far a drop runs down in its life, as shares of the image's longer side.
_SMALLEST, _LARGEST, _RUN = 0.012, 0.04, 0.02
_MEAN_AREA = math.pi * (_LARGEST**3 - _SMALLEST**3) / (3 * (_LARGEST - _SMALLEST))
# A drop shows a part of the scene that is this many times as wide as itself.
_MINIFICATION = 4.0
_DEFOCUS = 4.0  # In the pixels of a thumbnail.
_RIM_SHADE = 0.3
_SOFT_EDGE = 0.4


def through_dirt(size: tuple[int, int], share: float, seed: int) -> Floats:
    """Return a thumbnail of the transmission of splashes that cover a share of the image."""
    rng, cells = Rng(seed).generator("dirt"), thumbnail_size(*size)
    ranks = sum(_lumps(rng, cells, count) / count**0.5 for count in (6, 14, 32))
    return 1 - _DIRT_OPACITY * _lowest(np.asarray(ranks), share)


def through_blockage(size: tuple[int, int], share: float, seed: int) -> Floats:
    """Return a thumbnail of the transmission of something opaque that comes in from one side."""
    rng, cells = Rng(seed).generator("blockage"), thumbnail_size(*size)
    angle, (x, y) = rng.uniform(0, 2 * np.pi), cell_centres(cells, cells) / max(cells)
    ranks = x * np.cos(angle) + y * np.sin(angle) + 0.04 * _lumps(rng, cells, 5)
    return 1 - _lowest(ranks, share)


def _lumps(rng: np.random.Generator, cells: tuple[int, int], count: int) -> Floats:
    """Return a smooth random field, with `count` lumps along its longer side."""
    side = max(cells)
    field = cv2.resize(rng.normal(size=(count, count)), (side, side), interpolation=cv2.INTER_CUBIC)
    return np.asarray(field[: cells[1], : cells[0]], float)


def _lowest(ranks: Floats, share: float) -> Floats:
    covered = (ranks <= np.quantile(ranks, share)).astype(float)
    sigma = _EDGE * max(ranks.shape)
    soft = cv2.GaussianBlur(covered, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
    # Rounding makes full cover exactly opaque.
    return np.asarray(soft, float).round(9)


def add_drops(light: Singles, share: float, lives: float, rng: Rng) -> None:
    """Cover about a share of the image with the drops that are there after some lifetimes."""
    height, width, _ = light.shape
    side = max(width, height)
    scene = cv2.GaussianBlur(thumbnail(light), (0, 0), _DEFOCUS)
    # Drops fall anywhere, also on one another.
    count = -math.log(1 - share) * width * height / side**2 / _MEAN_AREA
    for place in range(math.ceil(count)):
        generation, age = divmod(lives + rng.at(place).uniforms("phase", 1)[0], 1)
        x, y, size, stretch = rng.at(place, int(generation)).uniforms("drop", 4)
        radius = side * (_SMALLEST + size * (_LARGEST - _SMALLEST))
        centre = x * width, y * height + (age - 0.5) * _RUN * side
        tall = 1 + 0.2 * stretch
        # A drop lands at once, and dries up in the last tenth of its life.
        opacity = min(count - place, 10 * (1 - age), 1)
        _add_drop(light, scene, centre, (radius / tall, radius * tall), opacity)


def _add_drop(
    light: Singles,
    scene: Singles,
    centre: tuple[float, float],
    radii: tuple[float, float],
    opacity: float,
) -> None:
    reach = np.multiply(radii, 1 + _SOFT_EDGE / 2)
    left, top = np.maximum(np.ceil(centre - reach), 0).astype(int)
    right, bottom = np.maximum(np.ceil(centre + reach), 0).astype(int)
    patch = light[top:bottom, left:right]
    if not patch.size:
        return
    dx = np.arange(patch.shape[1], dtype=np.float32) + np.float32(left - centre[0])
    dy = np.arange(patch.shape[0], dtype=np.float32)[:, None] + np.float32(top - centre[1])
    square = (dx / radii[0]) ** 2 + (dy / radii[1]) ** 2
    shrink, bend = scene.shape[1] / light.shape[1], _MINIFICATION * (0.6 + 0.4 * square)
    across, down = (centre[0] - bend * dx) * shrink, (centre[1] - bend * dy) * shrink
    seen = cv2.remap(scene, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    cover = opacity * np.clip((1 - np.sqrt(square)) / _SOFT_EDGE + 0.5, 0, 1)
    shown = cover * (1 - _RIM_SHADE * np.minimum(square, 1) ** 2)
    # NumPy is slow to broadcast along an axis as short as the colours.
    patch *= np.atleast_3d(cv2.merge([1 - cover] * patch.shape[2]))
    patch += np.atleast_3d(seen * cv2.merge([shown] * patch.shape[2]))
