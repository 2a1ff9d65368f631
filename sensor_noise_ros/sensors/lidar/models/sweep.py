"""When a spinning lidar sees each point. The sweep ends at the stamp, so times are zero or less."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32

from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.simd.kernel import vector_kernel
from ..settings import Scan

# A ray at the start angle belongs to the start, on whichever side rounding has put it.
_SEAM = float32(1e-6)
_SECTORS = 360
# A turn with no wider gap than this, 15°, is whole.
_WIDEST_GAP = 1 / 24


class Slice(NamedTuple):
    """The part of a turn that a cloud covers, in turns from the start angle."""

    end: float = 1.0
    length: float = 1.0


def sweep_times(xyz: Array, ranges: Array, scan: Scan) -> tuple[Array, float, Slice]:
    """Return each point's seconds from the stamp, the seconds that all took, and their slice."""
    values = polar.azimuths_of(xyz)
    turns_per_radian = (-1 if scan.direction == "clockwise" else 1) / math.tau
    start = math.radians(scan.start_angle_deg) * turns_per_radian
    _to_turns(values, float32(turns_per_radian), float32(start))
    covered = Slice(*_slice(values, ranges)) if scan.partial else Slice()
    _to_seconds(values, ranges, float32(covered.end), float32(scan.period))
    return values, covered.length * scan.period, covered


def _slice(turns: Array, ranges: Array) -> tuple[float, float]:
    """Return where the points end and how far they reach, in turns: all but their widest gap."""
    firsts, lasts = np.full(_SECTORS, np.inf, float32), np.full(_SECTORS, -np.inf, float32)
    _bound_sectors(turns, ranges, firsts, lasts)
    firsts, lasts = firsts[firsts <= lasts], lasts[firsts <= lasts]
    if not len(firsts):
        return 1.0, 0.0
    gaps = np.append(firsts[1:], firsts[0] + 1) - lasts
    widest = gaps.argmax()
    if gaps[widest] <= _WIDEST_GAP:
        return 1.0, 1.0
    return float(lasts[widest]), max(1 - float(gaps[widest]), 0.0)


@vector_kernel
def _to_turns(azimuths: Array, turns_per_radian: float32, start: float32) -> None:
    for i in range(len(azimuths)):
        turns = azimuths[i] * turns_per_radian - start
        azimuths[i] = max(turns - np.floor(turns + _SEAM), float32(0))


@vector_kernel
def _bound_sectors(turns: Array, ranges: Array, firsts: Array, lasts: Array) -> None:
    for i in range(len(turns)):
        if ranges[i] > 0:
            sector = min(int(turns[i] * _SECTORS), _SECTORS - 1)
            firsts[sector] = min(firsts[sector], turns[i])
            lasts[sector] = max(lasts[sector], turns[i])


@vector_kernel
def _to_seconds(turns: Array, ranges: Array, end: float32, period: float32) -> None:
    for i in range(len(turns)):
        from_end = turns[i] - end
        from_end = from_end - float32(1) if from_end > 0 else from_end
        turns[i] = from_end * period if ranges[i] > 0 else float32(0)
