"""A range finder's scatter and missed echoes, before a still target."""

import numpy as np
from scipy.ndimage import median_filter

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.no_echo import echo_of
from sensor_noise_ros.params.kind import Calibrator
from sensor_noise_ros.tools.calibration.fit import Fit, moves, require
from sensor_noise_ros.tools.calibration.topic_reader import TopicReader
from sensor_noise_ros.tools.measures.estimate import share_of
from sensor_noise_ros.tools.measures.scatter import inliers, longest_run, step_of, variance_of

_FEWEST_ECHOES = 30
_WINDOW = 15


def fit_ultrasonic(fit: Fit, reader: TopicReader) -> None:
    """Fit the range's noise and step, and the share of echoes that are missed."""
    readings = np.fromiter(map(echo_of, reader.messages()), float)
    heard = np.flatnonzero(np.isfinite(readings))
    require(len(heard), _FEWEST_ECHOES, "echoes from a target")
    step = step_of(readings[heard], 2e-7 * readings[heard].max())
    still = _still_part(readings[heard], step)
    first, last = heard[still][[0, -1]]
    echoes = readings[heard[still]]
    is_target = inliers(echoes - np.median(echoes))
    distance = echoes[is_target].mean()
    variance = variance_of(echoes - distance)
    if variance.value > variance_of(np.diff(echoes)).value + step**2 / 4:
        raise moves("its readings drift further than they scatter")
    fit.remarks.append(
        f"Fitted to messages {first + 1} to {last + 1}, with a still target at {distance:.3f} m."
    )
    if strays := np.count_nonzero(~is_target):
        fit.remarks.append(f"{strays} readings far from the target are not counted as noise.")
    fit.scatter("noise.range_stddev", variance, "noise.quantisation", step, "m")
    pings = int(last - first + 1)
    fit.measured("echo.miss_probability", share_of(pings - len(echoes), pings))
    fit.histogram("range", "m", echoes - distance, variance)


def _still_part(echoes: Array, step: float) -> slice:
    level = median_filter(echoes, _WINDOW, mode="mirror")
    band = max(2 * variance_of(np.diff(echoes)).root().value, 1.5 * step, 1e-6)
    ordered = np.sort(level)
    crowd = np.searchsorted(ordered, ordered + band) - np.arange(len(ordered))
    usual = ordered[crowd.argmax() + crowd.max() // 2]
    still = longest_run(abs(level - usual) <= band)
    if still.stop - still.start < _FEWEST_ECHOES:
        raise moves(f"its range never holds for {_FEWEST_ECHOES} echoes")
    return still


CALIBRATOR = Calibrator(fit_ultrasonic)
