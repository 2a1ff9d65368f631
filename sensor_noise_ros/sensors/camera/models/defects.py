"""Photosites that are stuck."""

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.rng import Rng


def stuck_samples(samples: int, share: float, seed: int) -> Array:
    """Return flat indices of a share of an image's samples. A larger share adds more."""
    # Draws may fall on one another, so it takes a few more to reach the share.
    count = round(-np.log1p(-share) * samples)
    return (Rng(seed).generator("stuck").random(count) * samples).astype(np.int64)
