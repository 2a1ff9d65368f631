"""The fall of light towards the corners."""

import numpy as np

from sensor_noise_ros.maths.arrays import Singles


def falloff(size: tuple[int, int], centre: tuple[float, float], loss: float) -> Singles:
    """Return the (H, W) light that is left: a cos⁴ law, stretched to lose `loss` in the corners."""
    across, down = (
        np.arange(n, dtype=np.float32) - np.float32(c) for n, c in zip(size, centre, strict=True)
    )
    corner_squared = max(((size[0] - 1) ** 2 + (size[1] - 1) ** 2) / 4, 1)
    stretch = np.float32(((1 - loss) ** -0.5 - 1) / corner_squared)
    return np.asarray(1 / (1 + stretch * (across**2 + down[:, None] ** 2)) ** 2, np.float32)
