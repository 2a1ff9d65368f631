"""Compare odometries."""

import numpy as np

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.geometry import vector_of
from sensor_noise_ros.params.kind import Comparer
from sensor_noise_ros.tools import page
from sensor_noise_ros.tools.comparison import distances, plots
from sensor_noise_ros.tools.comparison.findings import Findings, Metric
from sensor_noise_ros.tools.comparison.topic_pair import TopicPair


def read_odometry(message: Message) -> tuple[float, ...]:
    """Return the position, the forward speed and the rate of turn."""
    twist = message.twist.twist
    return (*vector_of(message.pose.pose.position), twist.linear.x, twist.angular.z)


def compare_odometry(pair: TopicPair, found: Findings) -> None:
    """Add what two odometries show."""
    a, b = (side.readings for side in pair.sides)
    with page.plotting(height=3.4) as drawn:
        left, middle, right = drawn.subplots(1, 3)
        plots.tracks(left, [a, b], "Path", ("x (m)", "y (m)"))
        for axes, column, title, unit in ((middle, 3, "Speed", "m/s"), (right, 4, "Turn", "rad/s")):
            plots.series(
                axes, [(s.seconds, s.readings[:, column]) for s in pair.sides], title, unit
            )
        found.pictures.append(page.figure(drawn, "Each in its own frame."))
    lengths = [float(np.nansum(np.linalg.norm(np.diff(e[:, :3], axis=0), axis=1))) for e in (a, b)]
    found.add("path_length", Metric.of_sides("Length of the path", "m", lengths))
    gap = distances.earth_movers(a[:, 3], b[:, 3])
    found.add("speed_emd", Metric("Earth mover's distance of speeds", "m/s", between=gap))
    if pair.matches:
        errors = b[pair.matches.b] - a[pair.matches.a]
        end = float(np.linalg.norm(errors[-1, :3]))
        found.add("final_error", Metric("Error of the last position", "m", between=end))
        sigma = distances.stddev(errors[:, 3])
        found.add("speed_noise", Metric("Scatter of the speed's error", "m/s", between=sigma))


COMPARER = Comparer(
    compare_odometry, read_odometry, headlines=("final_error", "speed_emd"), rank=70
)
