"""The motion that shows between two frames, which is the only sign of moving objects."""

import cv2
import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from .thumbnail import thumbnail_size

# The sides of the copies that are compared. The method needs room for its pyramid.
_SHORTEST, _LONGEST = 96, 480
# Frames further apart than this have too little in common.
_LONGEST_GAP_NS = 500_000_000
# The measured flow counts where it departs from the ego motion's by this many of the copy's
# pixels, plus this share of itself.
_TOLERANCE, _RELATIVE_TOLERANCE = 0.5, 0.2


class Flow:
    """Where each place of a frame was some seconds before."""

    def __init__(self, shifts: Array, size: tuple[int, int], seconds: float) -> None:
        self._shifts, self._seconds = shifts, seconds
        self._zoom = np.divide(shifts.shape[1::-1], size)[:, None, None]

    def overrule(self, places: Floats, expected: Floats) -> Floats:
        """Return how fast the scene slides back under (2, rows, columns) places, in pixels/s."""
        across, down = ((places + 0.5) * self._zoom - 0.5).clip(-1, _LONGEST).astype(np.float32)
        found = cv2.remap(
            self._shifts, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        shifts, pace = np.moveaxis(found, -1, 0), self._zoom * self._seconds
        surprise = np.hypot(*(shifts - expected * pace))
        is_moving = surprise > _TOLERANCE + _RELATIVE_TOLERANCE * np.hypot(*shifts)
        return np.where(is_moving, shifts / pace, expected)


class FlowMeter:
    """Compares each frame with the one before, by OpenCV's dense inverse search."""

    def __init__(self) -> None:
        self._before: tuple[int, Array] | None = None

    def measure(self, plane: Array, time_ns: int) -> Flow | None:
        """Take one channel of a frame, and return its flow if there is a frame to compare."""
        size = plane.shape[1], plane.shape[0]
        cells = [max(side, _SHORTEST) for side in thumbnail_size(*size, _LONGEST)]
        small = cv2.resize(np.ascontiguousarray(plane), cells, interpolation=cv2.INTER_AREA)
        white = 1 if small.dtype.kind == "f" else np.iinfo(small.dtype).max
        grey = np.rint(np.nan_to_num(small / white).clip(0, 1) * 255).astype(np.uint8)
        before, self._before = self._before, (time_ns, grey)
        if not before or before[1].shape != grey.shape:
            return None
        if not 0 < time_ns - before[0] <= _LONGEST_GAP_NS:
            return None
        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        search.setFinestScale(1)
        shifts = search.calc(grey, before[1], np.zeros((*grey.shape, 2), np.float32))
        return Flow(shifts, size, (time_ns - before[0]) / 1e9)
