"""A PointCloud2 in another frame."""

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.cloud import Cloud
from sensor_noise_ros.simd.kernel import vector_kernel

VECTOR_FIELDS = (("vx", "vy", "vz"), ("vx_comp", "vy_comp", "vz_comp"))


def reframed(message: Message, new_from_old: Floats) -> Message:
    """Return a cloud with its positions moved, and its velocities turned. The header stays."""
    cloud = Cloud(message)
    if not cloud.count:
        return message
    # A world's coordinates can be too large for float32.
    with np.errstate(invalid="ignore", over="ignore"):
        xyz = np.array([cloud.view(name) for name in "xyz"], float)
        kind = cloud.fields["z"].dtype
        rounding = 4 * float(np.finfo(kind).eps) if kind.kind == "f" else 0.0
        _move(xyz, np.ascontiguousarray(new_from_old, float).copy(), rounding)
        columns = dict(zip("xyz", xyz, strict=True))
        for names in VECTOR_FIELDS:
            if names[0] in cloud.fields and names[1] in cloud.fields:
                size = 2 + (names[2] in cloud.fields)
                vectors = np.array([cloud.view(name) for name in names[:size]], float)
                columns.update(zip(names[:size], new_from_old[:size, :size] @ vectors, strict=True))
        return cloud.rewritten(columns, np.zeros(cloud.count, bool)).message()


def warm_up() -> None:
    """Compile the kernel, or load it from the cache."""
    _move(np.ones((3, 1)), np.eye(4), 0.0)


@vector_kernel
def _move(xyz: Floats, pose: Floats, rounding: float) -> None:
    """Move the points that hold data. One that is level to within `rounding` becomes exactly so."""
    for i in range(xyz.shape[1]):
        x, y, z = xyz[0, i], xyz[1, i], xyz[2, i]
        size = abs(x) + abs(y) + abs(z)
        if 0 < size < np.inf:
            for axis in range(3):
                row = pose[axis]
                xyz[axis, i] = row[0] * x + row[1] * y + row[2] * z + row[3]
            # A planar sensor is known by its zeros.
            if abs(xyz[2, i]) < rounding * size:
                xyz[2, i] = 0.0
