"""What `init`, `calibrate` and `compare` know of a thermometer. No node imports this."""

import math
from collections.abc import Sequence

import numpy as np

from sensor_noise_ros import (
    CalibrationError,
    Calibrator,
    Candidate,
    Comparer,
    Detector,
    Discovery,
    Estimate,
    Findings,
    Fit,
    Metric,
    TopicPair,
    TopicReader,
)

FEWEST_READINGS = 30


def name_the_light(thermometers: Sequence[Candidate], discovery: Discovery) -> None:
    """Fill in `sun.topic`, if there is only one light meter."""
    lights = discovery.source.of_type("sensor_msgs/msg/Illuminance")
    if len(lights) == 1:
        for block, _ in thermometers:
            block.set("sun.topic", lights[0].topic, "for 'sun.heating'")


def fit_noise(fit: Fit, reader: TopicReader) -> None:
    """Fit the noise from the steps between readings, which a slow change hardly moves."""
    steps = np.diff([message.temperature for message in reader.messages()])
    steps = steps[np.isfinite(steps)]
    if len(steps) < FEWEST_READINGS:
        raise CalibrationError(f"A fit needs over {FEWEST_READINGS} readings.")
    # A step holds the noise of two readings.
    stddev = float(steps.std()) / math.sqrt(2)
    fit.measured("stddev", Estimate(stddev, stddev * math.sqrt(0.75 / len(steps))), "K")


def measure_noise(pair: TopicPair, found: Findings) -> None:
    """Measure how B's readings scatter about A's, if B was made from A."""
    if pair.matches:
        errors = pair.b.readings[pair.matches.b] - pair.a.readings[pair.matches.a]
        noise = Metric("Scatter of the error", "K", between=float(np.nanstd(errors)))
        found.add("noise", noise, "stddev", "lag", "sun.")


DETECTOR = Detector(describe=name_the_light)
CALIBRATOR = Calibrator(fit_noise)
COMPARER = Comparer(measure_noise, read=lambda message: [message.temperature])
