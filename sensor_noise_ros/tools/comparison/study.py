"""Decide whether one stream was made from the other, and measure what that allows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sensor_noise_ros.sensors.camera import compare as cameras
from sensor_noise_ros.sensors.common import compare_clouds as clouds
from sensor_noise_ros.sensors.gnss import compare as fixes
from sensor_noise_ros.sensors.imu import compare as imus
from sensor_noise_ros.sensors.lidar import compare as lidars
from sensor_noise_ros.sensors.odometry import compare as odometries
from sensor_noise_ros.sensors.radar import compare as radars
from sensor_noise_ros.sensors.ultrasonic import compare as ranges
from sensor_noise_ros.tools.comparison.features import Network
from sensor_noise_ros.tools.comparison.findings import SIDES, Findings
from sensor_noise_ros.tools.comparison.matching import match, period_ns
from sensor_noise_ros.tools.comparison.streams import Pair, Reader
from sensor_noise_ros.tools.comparison.timing import compare_timing
from sensor_noise_ros.tools.comparison.topics import Route

READERS: dict[str, Reader] = {
    "imu": imus.read_imu,
    "gnss": fixes.read_fix,
    "odometry": odometries.read_odometry,
    "ultrasonic": ranges.read_range,
}
_COMPARERS: dict[str, Callable[[Pair, Findings], None]] = {
    "lidar": lidars.compare_lidars,
    "radar": radars.compare_radars,
    "imu": imus.compare_imus,
    "gnss": fixes.compare_fixes,
    "odometry": odometries.compare_odometry,
    "ultrasonic": ranges.compare_ranges,
}
_LEAST_MATCHED = 0.8
# A degraded message is recorded within this time of its original, in nanoseconds.
_LONGEST_DELAY_NS = 5e9


@dataclass
class TopicComparison:
    """A pair of topics, and what was found.

    Attributes:
        mode: `paired`, `unpaired`, `identical`, or `empty` if a side has no sound message.
    """

    route: Route
    pair: Pair
    mode: str
    found: Findings


def study(
    route: Route, pair: Pair, paired: bool | None, network: Network | None
) -> TopicComparison:
    """Compare two streams: message by message if `paired`, which None leaves to the evidence."""
    found = Findings(route.sensor)
    if not (len(pair.a) and len(pair.b)):
        mode = "empty"
    elif pair.a.checksum == pair.b.checksum and len(pair.a) == len(pair.b):
        mode = "identical"
    else:
        if paired is not False:
            _pair_up(route, pair, found, is_sure=bool(paired))
        mode = "paired" if pair.matches else "unpaired"
        # A recording may hold any number, and one that overflows is simply not measured.
        with np.errstate(all="ignore"):
            if route.kind == "camera":
                cameras.compare_cameras(pair, found, network)
            elif route.kind in _COMPARERS:
                _COMPARERS[route.kind](pair, found)
            compare_timing(pair, found)
    for name, side in zip(SIDES, pair.sides, strict=True):
        if side.malformed:
            found.notes.append(f"Malformed messages of {name} were passed over. {side.problem}")
        elif not len(side):
            found.notes.append(f"{name} has no messages on this topic.")
        if side.cut:
            found.notes.append(f"Only {name}'s first {len(side):,} messages count: {side.cut}.")
    if route.sensor and route.sensor.events:
        found.notes.append("A scenario changes this sensor. The rig's values are those without it.")
    return TopicComparison(route, pair, mode, found)


def _pair_up(route: Route, pair: Pair, found: Findings, *, is_sure: bool) -> None:
    a, b = pair.sides
    parameter = "timing.clock_offset" if a.is_stamped else "timing.latency"
    offset_ns = round(1e9 * np.nan_to_num(found.setting(parameter)))
    matches = match(a.stamps_ns, b.stamps_ns, offset_ns)
    if not matches:
        return
    first_error_ns = np.median((b.stamps_ns[matches.b] - a.stamps_ns[matches.a])[:16]) - offset_ns
    delay_ns = np.median(b.records_ns[matches.b] - a.records_ns[matches.a])
    is_in_step = abs(first_error_ns) <= (period_ns(a.stamps_ns) / 2 or 1e8)
    is_in_step |= 0 <= delay_ns < _LONGEST_DELAY_NS
    is_in_step &= len(matches) >= _LEAST_MATCHED * min(len(a), len(np.unique(b.stamps_ns)))
    if not (is_sure or is_in_step):
        return
    pair.matches = matches
    is_copy = route.b == f"/degraded{route.a}"
    is_copy |= bool(route.sensor and route.b == route.sensor.outputs["data"])
    if not (is_sure or is_copy or _is_same_scene(route.kind, pair)):
        pair.matches = None
        found.notes.append(
            "The stamps agree but the contents do not, so B is not taken for a copy of A. "
            "If it is one, say --paired."
        )


def _is_same_scene(kind: str, pair: Pair) -> bool:
    if kind == "camera":
        return cameras.is_same_view(pair)
    if kind in ("lidar", "radar"):
        return clouds.is_same_view(pair)
    if kind not in READERS or not pair.matches:
        return True
    # A copy follows each step of its original, so the one's steps regress on the other's with a
    # slope of 1. It is no copy if the slope is surely under a half wherever it can be told.
    a = np.diff(pair.a.readings[pair.matches.a], axis=0)
    b = np.diff(pair.b.readings[pair.matches.b], axis=0)
    with np.errstate(all="ignore"):
        power = np.nansum(a * a, axis=0)
        slopes = np.nansum(a * b, axis=0) / power
        errors = np.sqrt(np.nansum((b - slopes * a) ** 2, axis=0) / len(a) / power)
        is_told = errors < 0.1
    return not is_told.any() or bool((slopes[is_told] > 0.5).any())
