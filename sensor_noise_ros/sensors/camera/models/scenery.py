"""How far away the scene is, which decides how a camera's translation moves the image.

Nearness is 1 / distance, so that the sky is zero. Rays are (3, rows, columns), in the optical axes
of the input, and start at `origins`.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from .lens import Lens
from .thumbnail import cell_centres, thumbnail_size

_REFINEMENTS = 2
_MAP_SIDE = 480


@dataclass(frozen=True)
class Ground:
    """A plane `height` metres along `down`, which ends `far` away. At no height, there is none."""

    down: tuple[float, ...] = (0.0, 1.0, 0.0)
    height: float = 0.0
    far: float = np.inf

    @property
    def nearest(self) -> float:
        """The greatest nearness in any direction."""
        return max(1 / self.height if self.height else 0.0, 1 / self.far)

    def nearness(self, rays: Floats, origins: Floats, lens: Lens) -> Floats:  # noqa: ARG002
        """Return the nearness along unit rays."""
        if not self.height:
            return np.full(rays.shape[1:], 1 / self.far)
        dips, sunk = (np.einsum("i,ijk->jk", self.down, each) for each in (rays, origins))
        return np.maximum(dips / np.maximum(self.height - sunk, 1e-3), 1 / self.far)


class Relief:
    """The scene of a depth image, given as 1 / depth at any resolution.

    Maps are coarser than pixels, so the nearer side of each edge is grown by `margin` of the
    image's pixels. A thin pole then moves whole, and blurs over what is behind it.
    """

    def __init__(self, inverse_depth: Array, size: tuple[int, int], margin: int) -> None:
        self._zoom = np.divide(inverse_depth.shape[::-1], size)[:, None, None]
        window = np.ones((2 * max(round(margin * float(self._zoom.max())), 1) + 1,) * 2, np.uint8)
        # On a plane, the greatest and least in a window are equally far from its middle.
        bend = cv2.dilate(inverse_depth, window) + cv2.erode(inverse_depth, window)
        self._inverse_depth = np.maximum(inverse_depth, bend - inverse_depth)
        self.nearest = float(inverse_depth.max())

    def nearness(self, rays: Floats, origins: Floats, lens: Lens) -> Floats:
        """Return the nearness along unit rays, by looking up where each last guess lands."""
        nearness = np.zeros(rays.shape[1:])
        for _ in range(_REFINEMENTS):
            places = (lens.project(rays + origins * nearness) + 0.5) * self._zoom - 0.5
            across, down = places.clip(-1, 30_000).astype(np.float32)
            found = cv2.remap(
                self._inverse_depth, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )
            nearness = found * np.maximum(rays[2], 0) / np.maximum(1 - origins[2] * found, 0.1)
        return nearness


def along_axis(lens: Lens, size: tuple[int, int], axis: tuple[float, ...]) -> Array:
    """Return a small map of the cosine between each pixel's ray and a direction."""
    rays, _ = lens.unproject(cell_centres(size, thumbnail_size(*size, _MAP_SIDE)))
    return np.einsum("i,ijk->jk", axis, rays)
