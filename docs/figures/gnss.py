"""Draw the pictures of docs/gnss.md, and print its table. Run from the repository's root."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT), str(ROOT / "test")]

from support.gnss import PLACE, WHITE, drive  # noqa: E402

from sensor_noise_ros.sensors.gnss.models import orbits, signals  # noqa: E402

MODELS = ("statistical", "constellation")
SKIES = {"open": "tab:green", "urban": "tab:blue", "canyon": "tab:red"}


def sky_plot() -> plt.Figure:
    """Show six hours of satellites above an east-west street, by how their signals arrive."""
    satellites = orbits.Satellites(orbits.NOMINAL)
    times = satellites.epoch + np.arange(0, 6 * 3600, 90)
    directions = np.vstack([satellites.directions(time, PLACE) for time in times])
    directions = directions[directions[:, 2] > np.sin(np.radians(10))]
    azimuth = np.arctan2(directions[:, 0], directions[:, 1])
    zenith = np.degrees(np.arccos(directions[:, 2]))
    kinds = {
        0: ("direct", "tab:green"),
        1: ("reflected once", "tab:orange"),
        2: ("reflected twice", "tab:red"),
        np.inf: ("hidden", "silver"),
    }
    figure, plots = plt.subplots(1, 3, figsize=(11, 4.4), subplot_kw={"polar": True})
    for plot, sky, height in zip(plots, SKIES, (0, 10, 35), strict=True):
        reflections, _ = signals.street_paths(directions, 0, 30, np.full(2, height))
        for count, (label, colour) in kinds.items():
            chosen = reflections == count
            plot.scatter(azimuth[chosen], zenith[chosen], 4, colour, label=label)
        plot.set(theta_offset=np.pi / 2, theta_direction=-1, ylim=(0, 90))
        plot.set_title(f"{sky}: {height} m walls" if height else sky)
        plot.set_thetagrids([0, 90, 180, 270], "NESW")
        plot.set_rgrids([30, 60], ["60°", "30°"], angle=0)
    figure.legend(
        *plot.get_legend_handles_labels(), loc="outside lower center", ncols=4, markerscale=3
    )
    return figure


def tracks() -> plt.Figure:
    """Show a drive along a street under each sky, and an RTK receiver that meets trouble."""
    figure, plots = plt.subplots(3, 1, figsize=(11, 8))
    seconds = np.arange(600) / 5
    for plot, model in zip(plots, MODELS, strict=False):
        for sky, colour in reversed(SKIES.items()):
            errors = drive(
                {"model": model, "environment.sky": sky}, seconds, east=8 * seconds
            ).errors
            plot.plot(
                8 * seconds + errors[:, 0], errors[:, 1], ".-", c=colour, ms=3, lw=0.4, label=sky
            )
        plot.set(title=f"{model}: two minutes due east", xlabel="east (m)", ylabel="north (m)")
        plot.legend(ncols=3)

    events = {
        20: ("link lost", {"rtk.corrections": False}),
        70: ("link back", {"rtk.corrections": True}),
        100: ("tunnel", {"environment.sky": "tunnel"}),
        115: ("open", {"environment.sky": "open"}),
        150: ("spoofing", {"spoofing.speed": 0.3}),
    }
    seconds = np.arange(900) / 5
    changes = {time: change for time, (_, change) in events.items()}
    run = drive({"model": "constellation", "rtk.enabled": True}, seconds, changes)
    reported = np.sqrt(run.covariances[:, 0, 0] + run.covariances[:, 1, 1])
    plot = plots[2]
    plot.semilogy(seconds, np.hypot(*run.errors[:, :2].T), label="true")
    plot.semilogy(seconds, np.where(run.has_fix, reported, np.nan), "k", label="reported")
    for time, (name, _) in events.items():
        plot.axvline(time, c="silver", lw=1)
        plot.text(time + 1, 6, name)
    plot.set(title="RTK", xlabel="time (s)", ylabel="horizontal error (m)", ylim=(2e-3, 15))
    plot.legend(loc="lower left", ncols=2)
    return figure


def table() -> str:
    """Return the errors of a day of independent fixes along 4 km of street."""
    rows, index = [], np.arange(5000)
    for model in MODELS:
        for sky in SKIES:
            params = {"model": model, "environment.sky": sky, "outage.reacquisition_time": 0}
            run = drive(params | WHITE, index * 17.28, east=index % 100 * 41.0)
            rows.append(
                f"| `{model}` | `{sky}` | {run.horizontal_rms:.1f} m | {run.has_fix.mean():.0%} "
                f"| {run.normalised_squares.mean():.2f} |\n"
            )
    return "".join(rows)


if __name__ == "__main__":
    plt.rcParams["figure.constrained_layout.use"] = True
    sky_plot().savefig(ROOT / "docs/images/gnss_sky.png", dpi=90)
    tracks().savefig(ROOT / "docs/images/gnss_tracks.png", dpi=90)
    sys.stdout.write(table())
