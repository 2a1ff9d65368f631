"""A radar's scatter, misses and clutter, from the targets that persist in a still scene."""

import math
from itertools import islice, pairwise

import numpy as np
from scipy.spatial import cKDTree

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.params.kind import Calibrator
from sensor_noise_ros.sensors.common.calibrate_points import in_own_frame, radar_of
from sensor_noise_ros.tools.calibration.fit import Fit, moves, require
from sensor_noise_ros.tools.calibration.topic_reader import TopicReader
from sensor_noise_ros.tools.measures.estimate import Estimate, share_of
from sensor_noise_ros.tools.measures.scatter import longest_run, variance_of
from sensor_noise_ros.tools.rig_text import rounded

# The columns of a scan.
_QUANTITIES = (
    ("range", "noise.range_stddev", "m"),
    ("azimuth", "noise.azimuth_stddev_deg", "°"),
    ("elevation", "noise.elevation_stddev_deg", "°"),
    ("radial velocity", "noise.velocity_stddev", "m/s"),
)
_FEWEST_SCANS, _ENOUGH_SCANS, _MOST_SCANS = 10, 400, 5000
# A target's detections lie within this many σ of its place, each σ being at least these.
_GATE, _FINEST = 5.0, np.array([0.01, 0.05, 0.05])
# Wider than this, a gate would make targets out of clutter.
_COARSEST = np.array([1.0, 3.0, 5.0])
_SEED_SCANS = 6
# Even the slowest tenth of a moving radar's detections are faster than this, in m/s.
_STILL_SPEED = 0.5


def fit_radar(fit: Fit, reader: TopicReader) -> None:
    """Fit the noise of each coordinate, the share of misses and the rate of false detections."""
    scans = [detections_of(message) for message in islice(in_own_frame(reader), _MOST_SCANS)]
    require(sum(map(np.any, scans)), _FEWEST_SCANS, "scans with detections")
    scans = _still_part(fit, scans)
    tracks = tracks_of(scans)
    hits = np.isfinite(tracks[..., 0])
    if not len(tracks):
        raise moves("no target stays in its place for half of the scans")
    counts = hits.sum(axis=1)[:, None, None]
    deviations = (tracks - np.nanmean(tracks, 1, keepdims=True)) * np.sqrt(counts / (counts - 1))
    changes = np.diff(tracks[..., 0])
    if np.nanmean(deviations[..., 0] ** 2) > 3 * np.nanmean(changes**2) + _FINEST[0] ** 2:
        raise moves("its targets drift further than they scatter")
    fit.remarks.append(f"{len(tracks)} targets persist. All other detections count as clutter.")
    for (title, key, unit), column in zip(_QUANTITIES, deviations[hits].T, strict=True):
        values = column[np.isfinite(column)]
        if len(values) and (variance := variance_of(values)).value > 1e-10:
            fit.measured(key, variance.root(), unit)
            fit.histogram(title, unit, values, variance)
    fit.measured("points.dropout", share_of(int((~hits).sum()), hits.size))
    _fit_clutter(fit, scans, tracks)


def detections_of(message: Message) -> Array:
    """Return a row of range, azimuth, elevation and velocity for each detection, in m and °."""
    found = radar_of(message).detections
    angles = np.degrees([found.azimuth, found.elevation])
    return np.column_stack([found.range, *angles, found.velocity]).astype(float)


def tracks_of(scans: list[Array]) -> Array:
    """Return the detections of each persistent target by scan, with NaN where it is missed."""
    stddevs = _first_guess(scans)
    seeds = np.concatenate(scans[:: max(len(scans) // _SEED_SCANS, 1)])[:, :3]
    for _ in range(3):
        tracks = _follow(seeds, scans, stddevs)
        if not len(tracks):
            return tracks
        seeds = np.nanmean(tracks[..., :3], axis=1)
        spread = np.sqrt(np.nanmean((tracks[..., :3] - seeds[:, None]) ** 2, axis=(0, 1)))
        stddevs = spread.clip(_FINEST, _COARSEST)
    return tracks


def _still_part(fit: Fit, scans: list[Array]) -> list[Array]:
    speeds = [np.quantile(np.nan_to_num(abs(s[:, 3])), 0.1) if len(s) else 0 for s in scans]
    # A scan of clutter alone is fast too, but several in a row are not.
    usual = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(speeds, 2, "edge"), 5), 1)
    run = longest_run(usual < _STILL_SPEED)
    still = scans[run][:_ENOUGH_SCANS]
    if sum(map(np.any, still)) < _FEWEST_SCANS:
        raise moves(f"nearly all its detections are faster than {_STILL_SPEED} m/s")
    fit.remarks.append(
        f"Fitted to scans {run.start + 1} to {run.start + len(still)}, which are still."
    )
    return still


def _first_guess(scans: list[Array]) -> Array:
    """Return each coordinate's rough σ, from mutual nearest neighbours in consecutive scans."""
    changes = []
    for first, second in pairwise(scan[:, :3] for scan in scans if len(scan)):
        forth, back = cKDTree(second).query(first)[1], cKDTree(first).query(second)[1]
        changes.append((second[forth] - first)[back[forth] == np.arange(len(first))])
    guess: Array = np.median(abs(np.concatenate(changes)), axis=0).clip(_FINEST, _COARSEST)
    return guess


def _follow(seeds: Array, scans: list[Array], stddevs: Array) -> Array:
    """Gather each seed's nearest detections, and keep the seeds that are distinct and persist."""
    tracks = np.full((len(seeds), len(scans), 4), np.nan, np.float32)
    for index, scan in enumerate(scans):
        if len(scan):
            tree = cKDTree(scan[:, :3] / stddevs)
            distances, nearest = tree.query(seeds / stddevs, distance_upper_bound=_GATE)
            tracks[distances < math.inf, index] = scan[nearest[distances < math.inf]]
    counts = np.isfinite(tracks[..., 0]).sum(axis=1)
    kept: list[int] = []
    for index in np.argsort(-counts)[: np.count_nonzero(2 * counts > len(scans))].tolist():
        shared = (tracks[kept, :, :3] == tracks[index, :, :3]).all(axis=2).any(axis=0)
        if 3 * np.count_nonzero(shared) < counts[index]:
            kept.append(index)
    return tracks[kept].astype(float)


def _fit_clutter(fit: Fit, scans: list[Array], tracks: Array) -> None:
    strays = np.concatenate(
        [
            scan[~np.isin(scan[:, 0].astype(np.float32), tracks[:, index, 0])]
            for index, scan in enumerate(scans)
        ]
    )
    if len(strays) < _FEWEST_SCANS:
        return
    fit.measured(
        "clutter.rate", Estimate(len(strays), math.sqrt(len(strays))).scaled(1 / len(scans))
    )
    least, most = max(strays[:, 0].min(), 0.01), max(strays[:, 0].max(), 0.02)
    azimuth, elevation, speed = np.nan_to_num(abs(strays[:, 1:])).max(axis=0)
    extent = {"min_range": least, "max_range": most, "max_speed": speed}
    extent |= {"horizontal_fov_deg": min(2 * azimuth, 360), "vertical_fov_deg": 2 * elevation}
    # A size of zero would be worked out from the simulated radar instead.
    for name, value in extent.items():
        fit.set(f"clutter.{name}", rounded(max(value, 0.01), 3), "as far as clutter was seen")


CALIBRATOR = Calibrator(fit_radar)
