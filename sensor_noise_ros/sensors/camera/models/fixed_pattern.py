"""What makes each photosite of a sensor differ from its neighbours, for the sensor's life."""

import numpy as np
from numpy import float32, int8, uint64
from numpy.typing import NDArray

from sensor_noise_ros.simd.kernel import kernel
from sensor_noise_ros.simd.kernel_rng import draw_normal, subkey

Pattern = NDArray[int8]

# A pattern is read with every frame, so it is kept in bytes. These steps reach 5.3 sigma, and
# add under 0.01 % to it.
STEPS_PER_SIGMA = 24


@kernel
def draw_patterns(key: uint64, height: int, samples: int) -> tuple[Pattern, Pattern]:
    """Return the PRNU and DSNU patterns: independent normal values, in `STEPS_PER_SIGMA`."""
    patterns, z = np.empty((2, height, samples), int8), np.empty(samples, float32)
    for kind in range(2):
        for y in range(height):
            # Frames count their rows upwards, so they share no draws even if they share the key.
            draw_normal(subkey(key, -2 - 2 * y - kind), z)
            for i in range(samples):
                steps = np.rint(z[i] * float32(STEPS_PER_SIGMA))
                patterns[kind, y, i] = min(max(steps, float32(-127)), float32(127))
    return patterns[0], patterns[1]
