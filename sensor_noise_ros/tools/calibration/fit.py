"""What a calibration finds: a rig's block, and the curves behind it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.tools.measures.estimate import Estimate
from sensor_noise_ros.tools.rig_text import Block, rounded


class CalibrationError(SensorNoiseError):
    """A recording cannot show its sensor's noise."""


class Series(NamedTuple):
    """Measured points, and what the fitted model gives at each."""

    label: str
    x: Array
    measured: Array
    fitted: Array


class Panel(NamedTuple):
    """One plot."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    is_logarithmic: bool = False


@dataclass
class Fit(Block):
    """A block of fitted parameters."""

    panels: list[Panel] = field(default_factory=list)

    def measured(self, key: str, estimate: Estimate, unit: str = "", digits: int = 4) -> None:
        """Set a parameter with its standard error. One that is zero is off, so is not written."""
        if estimate.value:
            remark = f"± {rounded(estimate.error, 2):g} {unit}".rstrip()
            self.set(key, rounded(estimate.value, digits), remark)

    def scatter(self, key: str, variance: Estimate, step_key: str, step: float, unit: str) -> None:
        """Set a standard deviation, and apart from it the step that its readings are rounded to."""
        self.measured(key, variance.less(step**2 / 12).root(), unit)
        if step:
            self.set(step_key, rounded(step, 3), f"{unit}, the grid that the readings lie on")

    def histogram(self, title: str, unit: str, deviations: Array, variance: Estimate) -> None:
        """Add a plot of deviations against the fitted Gaussian."""
        if stddev := math.sqrt(variance.value):
            counts, edges = np.histogram(deviations, 25, (-5 * stddev, 5 * stddev))
            fitted = np.diff(norm.cdf(edges / stddev)) * len(deviations)
            series = Series("", (edges[1:] + edges[:-1]) / 2, counts, fitted)
            self.panels.append(Panel(title, f"deviation ({unit})", "count", [series]))


def moves(evidence: str) -> CalibrationError:
    """Return the refusal of a recording that has no still part."""
    return CalibrationError(
        f"The sensor or its scene moves: {evidence}. Record it standing still, or fit only its "
        "timing with --sensor topic."
    )


def require(count: int, fewest: int, things: str) -> None:
    """Refuse a recording that is too short."""
    if count < fewest:
        raise CalibrationError(f"A fit needs at least {fewest} {things}, but there are {count}.")
