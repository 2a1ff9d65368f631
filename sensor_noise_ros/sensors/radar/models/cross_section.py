"""The RCS of a target, by its class and the side from which it is seen."""

import numpy as np

from sensor_noise_ros.maths.arrays import Floats

# The classes are CARLA's semantic tags, from 0.9.14 on.
WALKERS = (12, 13, 19)
# End on and side on, in dBsm. These are assumed orders of magnitude for 77 GHz.
_TABLE = {
    1: (-20, -20),  # Road
    2: (-15, -15),  # Sidewalk
    3: (15, 15),  # Building
    4: (10, 10),  # Wall
    5: (0, 0),  # Fence
    6: (3, 3),  # Pole
    7: (5, 5),  # Traffic light
    8: (10, -5),  # Traffic sign
    9: (-10, -10),  # Vegetation
    10: (-15, -15),  # Terrain
    12: (-7, -9),  # Pedestrian
    13: (-7, -7),  # Rider
    14: (10, 18),  # Car
    15: (20, 28),  # Truck
    16: (20, 28),  # Bus
    17: (25, 30),  # Train
    18: (2, 8),  # Motorcycle
    19: (-5, 2),  # Bicycle
    24: (-20, -20),  # Road line
    25: (-20, -20),  # Ground
    26: (15, 15),  # Bridge
    28: (0, 10),  # Guardrail
}


def cross_sections(classes: Floats, aspect: Floats, default: float) -> Floats:
    """Return RCS in dBsm. The aspect is the angle from a target's heading to the line of sight."""
    table = np.array([_TABLE.get(tag, (default, default)) for tag in range(max(_TABLE) + 2)], float)
    end, side = table[np.clip(np.nan_to_num(classes), 0, len(table) - 1).astype(int)].T
    # A flat flank flashes only near broadside.
    return end + (side - end) * np.sin(aspect) ** 8
