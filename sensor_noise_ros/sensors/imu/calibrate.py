"""An IMU's noise, from the Allan deviation of each axis while it is still."""

import math
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.params.kind import Calibrator
from sensor_noise_ros.tools.calibration.fit import (
    CalibrationError,
    Fit,
    FittedCurve,
    Panel,
    moves,
    require,
)
from sensor_noise_ros.tools.calibration.topic_reader import Batch, TopicReader
from sensor_noise_ros.tools.measures.allan import TERMS, allan_curve, allan_model, fit_allan
from sensor_noise_ros.tools.measures.estimate import Estimate
from sensor_noise_ros.tools.measures.scatter import longest_run, step_of
from sensor_noise_ros.tools.measures.timing import cadence_of
from sensor_noise_ros.tools.rig_text import rounded


class _Triad(NamedTuple):
    """Where a triad lies in a message, and what tells its motion from its noise.

    Attributes:
        offset: Bytes from the end of the header: 4 + 9 doubles, and 3 + 9 more.
        calm: A scatter that is never taken for motion.
        noisiest: A noise density that no unit at rest has.
        drift: How far no bias drifts.
    """

    name: str
    unit: str
    offset: int
    calm: float
    noisiest: float
    drift: float


_TRIADS = (
    _Triad("gyroscope", "rad/s", 104, calm=5e-4, noisiest=0.003, drift=0.03),
    _Triad("accelerometer", "m/s²", 200, calm=5e-3, noisiest=0.03, drift=1.0),
)
_PER = {"noise_density": "/√Hz", "bias_instability": "", "random_walk": "/√s"}
_LARGEST_GYROSCOPE_BIAS = 0.09
# How many times more than the quietest window a window may scatter.
_STILL, _SWAYING = 3.0, 20.0
_WINDOW = 25
_FEWEST_SAMPLES = 100
_SHORTEST = 3.0


def fit_imu(fit: Fit, reader: TopicReader) -> None:
    """Fit density, bias instability and random walk for each axis."""
    readings = np.concatenate([_readings(batch) for batch in reader.batches()], axis=2)
    stamps, records = reader.times()
    times = stamps if stamps.all() else records
    usable = np.isfinite(readings).all(axis=(0, 1)) & (np.diff(times, prepend=-1) != 0)
    if not usable.all():
        readings, times = readings[..., usable], times[usable]
    require(len(times), _FEWEST_SAMPLES, "finite readings")
    beat = cadence_of(times)
    if not beat or times[-1] <= times[0]:
        raise CalibrationError("The stamps do not advance, so they give no rate.")
    rate = beat.rate.value
    still = _still_part(readings, rate, _STILL)
    if not still:
        still = _still_part(readings, rate, _SWAYING)
        fit.warnings.append("The unit is never quite still, so the fit holds some of its sway.")
    if not still:
        raise moves(
            f"it shakes, tilts or turns at over {_LARGEST_GYROSCOPE_BIAS} rad/s, and never rests "
            f"for {_SHORTEST:g} s and {_FEWEST_SAMPLES} samples"
        )
    start, end = (times[still][[0, -1]] - times[0]) / 1e9
    if np.diff(times[still]).min() < -1e9:
        raise CalibrationError("The stamps jump back, as in a recording of a loop. Cut it there.")
    total = (times[-1] - times[0]) / 1e9
    fit.remarks.append(
        f"Fitted to the still part, from {start:.1f} to {end:.1f} s of {total:.1f} s."
    )
    fit.remarks.append("Leave 'rate' unset, so that the noise suits the rate of the clean stream.")
    # Lost samples are closed up, which stretches the interval but not each sample's noise.
    interval = (end - start) / (still.stop - still.start - 1)
    for triad, axes in zip(_TRIADS, readings[..., still], strict=True):
        _fit_triad(fit, triad, axes, interval, rate)


def _readings(batch: Batch) -> Array:
    """Return the readings by triad, axis and message."""
    frame_size = batch.numbers(8, "u4", 1)[:, 0].astype(np.int64)
    header_size = (12 + frame_size + 7) // 8 * 8
    with np.errstate(over="ignore", invalid="ignore"):
        triads = [batch.numbers(header_size + triad.offset, "f8", 3).T for triad in _TRIADS]
        return np.array(triads, np.float32, order="C")


def _still_part(readings: Array, rate: float, tolerance: float) -> slice | None:
    size = min(max(_WINDOW, round(rate / 2)), readings.shape[2])
    count = readings.shape[2] // size
    is_still = np.ones(count, bool)
    for triad, axes in zip(_TRIADS, readings, strict=True):
        windows = axes[:, : count * size].reshape(3, count, size)
        means = windows.mean(axis=2, dtype=float)
        scatter = np.sqrt(np.mean([axis.var(axis=1) for axis in windows], axis=0))
        # A triad that is frozen for a while says nothing of how quiet a live one is.
        quietest = scatter[scatter > 0].min() if scatter.any() else 0.0
        limit = min(max(tolerance * quietest, triad.calm), triad.noisiest * math.sqrt(rate))
        is_still &= scatter <= limit
        # At a low rate, a bias walks further between windows than the readings scatter in one.
        steps = abs(np.diff(means)).max(axis=0)
        usual_step = np.median(steps[is_still[1:]]) if is_still[1:].any() else 0.0
        is_still[1:] &= steps <= max(limit, _STILL**2 * usual_step)
        if triad is _TRIADS[0]:
            is_still &= abs(means).max(axis=0) < _LARGEST_GYROSCOPE_BIAS
        if is_still.any():
            usual = np.median(means[:, longest_run(is_still)], axis=1, keepdims=True)
            is_still &= abs(means - usual).max(axis=0) < triad.drift
    run = longest_run(is_still)
    if is_still.all():
        return slice(0, readings.shape[2])
    # Motion fades in and out, so the windows next to it are not trusted.
    first, end = (run.start + (run.start > 0)) * size, (run.stop - (run.stop < count)) * size
    return slice(first, end) if end - first >= max(_FEWEST_SAMPLES, _SHORTEST * rate) else None


def _fit_triad(fit: Fit, triad: _Triad, axes: Array, interval: float, rate: float) -> None:
    step = max(step_of(axis[:20_000], 2e-7 * float(abs(axis[:20_000]).max())) for axis in axes)
    found: dict[str, dict[str, Estimate]] = {term: {} for term in (*TERMS, "bias")}
    series = []
    for name, axis in zip("xyz", axes, strict=True):
        samples = axis.astype(float)
        curve = allan_curve(samples, interval)
        terms = fit_allan(curve)
        if terms:
            model = allan_model({term: size.value for term, size in terms.items()}, curve.times)
            series.append(FittedCurve(name, curve.times, curve.deviations, model))
        if white := terms.get("noise_density"):
            variance = Estimate(white.value**2, 2 * white.value * white.error).scaled(1 / interval)
            terms["noise_density"] = variance.less(step**2 / 12).scaled(1 / rate).root()
        # An accelerometer's bias cannot be told from a tilt.
        if triad is _TRIADS[0] and terms and abs(samples.mean()) > 3 * curve.deviations[-1]:
            terms["bias"] = Estimate(float(samples.mean()), float(curve.deviations[-1]))
        for term, size in terms.items():
            found[term][name] = size
    if not series:
        fit.remarks.append(f"The {triad.name}'s readings do not vary.")
        return
    for term, sizes in found.items():
        for name, size in sizes.items():
            fit.measured(f"{triad.name}.{term}_{name}", size, triad.unit + _PER.get(term, ""))
        if term in TERMS and (hidden := [name for name in "xyz" if name not in sizes]):
            reason = f"{interval * axes.shape[1]:.0f} s is too short to show it"
            reason = "slower terms hide it" if term == "noise_density" else reason
            fit.remarks.append(
                f"'{triad.name}.{term}' is left out for {', '.join(hidden)}: {reason}."
            )
    if step:
        fit.set(f"{triad.name}.resolution", rounded(step, 3), "the grid that the readings lie on")
    y_label = f"Allan deviation ({triad.unit})"
    fit.panels.append(Panel(triad.name, "averaging time (s)", y_label, series, is_logarithmic=True))


CALIBRATOR = Calibrator(fit_imu)
