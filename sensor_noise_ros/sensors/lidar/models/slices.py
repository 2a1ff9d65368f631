"""Finds out whether a lidar sends each turn in slices, as CARLA's does if it turns slowly."""

from dataclasses import dataclass, replace

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from ..settings import Scan
from .sweep import sweep_times

_SAMPLE = 4096
# In turns: how far a slice may start from the end of the one before, and its least length.
_SEAM, _SHORTEST = 0.02, 0.04
# Misses at a slice's edges shorten it by up to this share.
_EDGES = 0.05
# A wedge that stays for this many clouds is the lidar's field of view.
_FIXED = 10


@dataclass
class SliceFinder:
    """Follows the part of a turn that each cloud covers. Slices move on, and a fixed wedge stays.

    Attributes:
        widest: The longest slice in turns: 1 once each cloud is known to be a whole sweep, and
            0 while nothing is known.
        end: Where the latest cloud ended, and `length` how far it reached.
        stays: How many clouds in a row have covered the same wedge as the one before.
    """

    widest: float = 0.0
    end: float = 0.0
    length: float = 0.0
    stays: int = 0

    @property
    def share(self) -> float:
        """The share of a turn that one cloud holds."""
        if not self.widest:
            return 1.0
        count = round(1 / self.widest)
        return 1 / count if abs(self.widest * count - 1) < _EDGES else self.widest

    def add(self, xyz: Array, ranges: Array, scan: Scan) -> None:
        """Take the next cloud."""
        if self.widest == 1:
            return
        stride = len(ranges) // _SAMPLE | 1
        sample = np.ascontiguousarray(xyz[:, ::stride]), np.ascontiguousarray(ranges[::stride])
        end, length = sweep_times(*sample, replace(scan, partial=True))[2]
        seam = abs((end - length - self.end + 0.5) % 1 - 0.5)
        is_alike = abs(length - self.length) < length / 4
        if length == 1 or (length > _SHORTEST and seam < _SEAM and is_alike):
            self.widest = max(self.widest, length, self.length)
        is_same = length > _SHORTEST and is_alike and abs((end - self.end + 0.5) % 1 - 0.5) < _SEAM
        self.stays = self.stays + 1 if is_same else 0
        if self.stays == _FIXED and not self.widest:
            self.widest = 1.0
        self.end, self.length = end, length
