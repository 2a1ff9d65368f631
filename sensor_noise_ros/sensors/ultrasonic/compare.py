"""Compare the ranges of ultrasonic sensors."""

import math

import numpy as np

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.no_echo import echo_of
from sensor_noise_ros.params.kind import Comparer
from sensor_noise_ros.tools import page
from sensor_noise_ros.tools.comparison import distances, plots
from sensor_noise_ros.tools.comparison.findings import Findings, Metric
from sensor_noise_ros.tools.comparison.topic_pair import TopicPair


def read_range(message: Message) -> tuple[float, ...]:
    """Return the range; NaN if it is no echo."""
    return (echo_of(message),)


def compare_ranges(pair: TopicPair, found: Findings) -> None:
    """Add what two ultrasonic sensors' ranges show."""
    a, b = (side.readings[:, 0] for side in pair.sides)
    silent = [distances.mean(np.isnan(each)) for each in (a, b)]
    missed = Metric.of_sides("Pings without an echo", "%", silent)
    noise = Metric("Range noise", "m")
    with page.plotting(height=2.8) as drawn:
        left, right = drawn.subplots(1, 2, gridspec_kw={"width_ratios": (2, 1)})
        plots.series(left, [(pair.a.seconds, a), (pair.b.seconds, b)], "Range", "m")
        if pair.matches:
            x, y = a[pair.matches.a], b[pair.matches.b]
            plots.histogram(right, [100 * (y - x)], "Error, B − A", "cm")
            noise.between, noise.uncertainty = distances.scatter(y - x)
            heard = np.isfinite(x)
            counts = int(np.isnan(y[heard]).sum()), int(heard.sum())
            missed.between, missed.uncertainty = distances.share(*counts)
            found.add("range_bias", Metric("Median error", "m", between=distances.median(y - x)))
        else:
            plots.histogram(right, [a, b], "Ranges", "m")
            # A change from one ping to the next holds the noise of both.
            noise.a, noise.b = (distances.scatter(np.diff(e)).value / math.sqrt(2) for e in (a, b))
            noise.remark = "From one ping to the next. Motion raises it."
        found.pictures.append(page.figure(drawn, "A gap in the line is a ping without an echo."))
    found.add("range_noise", noise, "noise.range_stddev", "noise.quantisation")
    found.add("echoes_missed", missed, "echo.miss_probability", "echo.half_range")
    gap = distances.earth_movers(a, b)
    found.add("range_emd", Metric("Earth mover's distance of ranges", "m", between=gap))


COMPARER = Comparer(compare_ranges, read_range, headlines=("range_noise", "range_emd"), rank=60)
