"""Draw the IMU presets' Allan curves, and print the terms found in them over those configured.

Run from the repository's root: PYTHONPATH=.:test python docs/figures/imu.py
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from support.imu import TERMS, TRIADS, allan_variances, fitted, term_variances

from sensor_noise_ros import degrader
from sensor_noise_ros.sensors.imu.presets import PRESETS

# Rate in Hz, seconds and seeds: a fast recording for the white noise, and slow ones for the rest.
RUNS = ((100, 120, 1), (0.5, 6 * 3600, 6))
DRAWN = ("typical", "consumer", "automotive", "tactical")


def main() -> int:
    """Return 1 if any term is off by over 10 %."""
    figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
    worst = 0.0
    for preset in [name for name in PRESETS if name != "ideal"]:
        runs = [allan_variances({"preset": preset}, *run) for run in RUNS]
        taus, weights, by_triad = (np.concatenate(each, -1) for each in zip(*runs, strict=True))
        values, cells = degrader("imu", {"preset": preset}).configuration.values, []
        for panel, triad, variances in zip(panels, TRIADS, by_triad, strict=True):
            sizes = np.array([values[f"{triad}.{term}"] for term in TERMS])
            ratios = np.full(3, np.nan)
            ratios[sizes > 0] = fitted(taus, weights, variances, sizes > 0) / sizes[sizes > 0]
            worst = max(worst, np.nanmax(abs(ratios - 1)))
            cells += ["" if np.isnan(ratio) else f"{ratio:.3f}" for ratio in ratios]
            if preset in DRAWN:
                times = np.sort(taus)
                (line,) = panel.loglog(times, (term_variances(times) @ sizes**2) ** 0.5, lw=1)
                panel.loglog(taus, variances**0.5, ".", color=line.get_color(), label=preset)
        sys.stdout.write(f"| `{preset}` | {' | '.join(cells)} |\n")

    for panel, triad, unit in zip(panels, TRIADS, ("rad/s", "m/s²"), strict=True):
        panel.set(title=triad, xlabel="averaging time (s)", ylabel=f"Allan deviation ({unit})")
        panel.grid(alpha=0.3)
    key = "dots: measured\nlines: configured"
    panels[1].legend(title=key, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig("docs/images/imu_allan.png", dpi=90)
    return int(worst > 0.1)


if __name__ == "__main__":
    sys.exit(main())
