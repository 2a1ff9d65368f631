"""Draw the pictures of docs/radar.md: `python docs/figures/radar.py`."""

from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from rosbags.typesys import Stores, get_typestore

from sensor_noise_ros import degrader
from sensor_noise_ros.maths.arrays import Floats

IMAGES = Path(__file__).parents[1] / "images"
TYPES = get_typestore(Stores.ROS2_HUMBLE).types
KINDS = ("true", "clutter", "guardrail ghost", "double bounce", "interference", "limb")
COLOURS = ("#333333", "#999999", "#d55e00", "#0072b2", "#cc79a7", "#009e73")


def degraded(rows: Floats, params: dict[str, Any]) -> tuple[Floats, Floats]:
    """Return rows of x, y, z, velocity and RCS as a radar reports them, and their labels."""
    names = ("x", "y", "z", "velocity", "rcs")
    fields = [TYPES["sensor_msgs/msg/PointField"](n, 4 * i, 7, 1) for i, n in enumerate(names)]
    header = TYPES["std_msgs/msg/Header"](TYPES["builtin_interfaces/msg/Time"](1, 0), "radar")
    layout = (1, len(rows), fields, False, 20, 20 * len(rows))
    data = rows.astype("f4", order="C").view("u1").ravel()
    cloud = TYPES["sensor_msgs/msg/PointCloud2"](header, *layout, data, True)
    (delivery,) = degrader("radar", {"preset": "ideal", "labels": True, **params}).process(cloud)
    points = delivery.message.data.view([("values", "5f4"), ("label", "4u1")])
    return points["values"], points["label"][:, 0]


def road() -> Floats:
    """Return a guardrail, two cars and a walker, seen at 15 m/s."""
    rail = [(x, 5, -15, 3) for x in np.arange(6, 60, 1.5)]
    near = [(14, y, -3, 10) for y in np.linspace(-0.8, 0.8, 5)]
    far = [(40, y, 5, 10) for y in np.linspace(1, 2.6, 5)]
    x, y, speed, rcs = np.transpose([*rail, *near, *far, (24, -6, -13.6, -7)])
    return np.c_[x, y, 0 * x, speed * x / np.hypot(x, y), rcs]


def ghosts() -> None:
    """Draw one scan from above, and in range and velocity, before and after."""
    params = {
        "noise": {"range_stddev": 0.1, "azimuth_stddev_deg": 0.2, "velocity_stddev": 0.1},
        "ghosts": {"wall_probability": 1, "bounce_probability": 0.8, "bounce_range": 15},
        "doppler.limb_rate": 6,
        "clutter": {"rate": 8, "max_range": 60, "horizontal_fov_deg": 40},
    }
    figure, axes = plt.subplots(2, 2, figsize=(11, 6), sharex=True, sharey="row")
    for (above, doppler), title, chosen in zip(
        axes.T, ("Clean", "Degraded; the rail is fitted to the scan"), ({}, params), strict=True
    ):
        rows, labels = degraded(road(), chosen)
        for label in np.unique(labels):
            x, y, _, velocity, _ = rows[labels == label].T
            above.scatter(x, y, 12, COLOURS[label], label=KINDS[label])
            doppler.scatter(np.hypot(x, y), velocity, 12, COLOURS[label])
        above.set(title=title, xlabel="x (m)", ylabel="y (m)", ylim=(-10, 18))
        doppler.set(xlabel="Range (m)", ylabel="Radial velocity (m/s)")
    figure.legend(*axes[0, 1].get_legend_handles_labels(), loc="lower center", ncols=5)
    figure.tight_layout(rect=(0, 0.05, 1, 1))
    figure.savefig(IMAGES / "radar_ghosts.png", dpi=90)


def detection() -> None:
    """Draw the share of targets detected against range, with the closed form of Swerling 1."""
    figure, axis = plt.subplots(figsize=(7, 3.6))
    threshold, count = -np.log(1e-6), 5000
    ranges, fine = np.arange(20, 320, 20), np.linspace(10, 310, 200)
    for rain in (0, 5, 25):
        params = {"signal.reference_range": 200, "environment.rain": rain}
        found = [len(degraded(np.tile((r, 0, 0, 0, 10), (count, 1)), params)[0]) for r in ranges]
        loss = 2 * 1.132 * rain**0.718 * fine / 1000
        snr = (threshold / np.log(2) - 1) * (200 / fine) ** 4 / 10 ** (loss / 10)
        (line,) = axis.plot(fine, np.exp(-threshold / (1 + snr)), label=f"{rain} mm/h")
        axis.plot(ranges, np.divide(found, count), "o", color=line.get_color(), markersize=4)
    axis.set(xlabel="Range (m)", ylabel="Share detected")
    axis.set_title("A 10 dBsm target in rain: output (dots), Swerling 1 (lines)")
    axis.legend()
    figure.tight_layout()
    figure.savefig(IMAGES / "radar_detection.png", dpi=90)


if __name__ == "__main__":
    ghosts()
    detection()
