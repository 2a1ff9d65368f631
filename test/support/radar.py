"""The layouts of real radars, and clean scans in them."""

import numpy as np
from support import build
from support.clouds import STAMP_NS, layout, message_of, points_in, polar_of, scattered, xyz_of

COUNT = 4000
XYZ, RANGES, AZIMUTHS, ELEVATIONS = scattered(COUNT, azimuths=(-1, 1))
SPEEDS = np.linspace(-10, 10, COUNT)
STATES = "is_quality_valid ambig_state x_rms y_rms invalid_state pdh0 vx_rms vy_rms"
# Each layout, and the sense of its azimuth field.
LAYOUTS = {
    "carla bridge": (layout(32, "Range@12 Velocity@16 AzimuthAngle@20 ElevationAngle@28"), -1),
    "carla native": (layout(28, "velocity@12 azimuth@16 altitude@20 depth@24"), -1),
    "ti": (layout(32, "intensity@16 velocity@20"), 1),
    "ars548": (layout(29, "v@12 r@16 RCS:i1@20 azimuth@21 elevation@25"), 1),
    "nebula": (layout(33, "azimuth@12 azimuth_std@16 range@20 range_rate@24 rcs:i1@32"), 1),
    "isaac": (layout(28, "intensity@12 timestamp:2u4@16 radial_velocity_ms@24"), 1),
    "sick targets": (layout(20, "vrad@12 amplitude@16"), 1),
    "sick tracks": (layout(32, "vx@12 vy@16 vz@20 objLen@24 objId@28"), 1),
    "nuscenes": (
        layout(
            43,
            "dyn_prop:i1@12 id:i2@13 rcs@15 vx@19 vy@23 vx_comp@27 vy_comp@31 "
            + " ".join(f"{name}:i1@{35 + i}" for i, name in enumerate(STATES.split())),
        ),
        1,
    ),
}
RADIAL = ("Velocity", "velocity", "v", "range_rate", "radial_velocity_ms", "vrad")


def derived_fields(xyz, sense):
    ranges, azimuths, elevations = polar_of(xyz)
    return (
        dict.fromkeys(("Range", "depth", "r", "range"), ranges)
        | dict.fromkeys(("AzimuthAngle", "azimuth"), sense * azimuths)
        | dict.fromkeys(("ElevationAngle", "altitude", "elevation"), elevations)
    )


def line_of_sight(xyz, names):
    xyz = xyz * (1, 1, "vz" in names)
    return xyz / np.linalg.norm(xyz, axis=1)[:, None]


def radar_cloud(name, xyz=XYZ, height=1):
    dtype, sense = LAYOUTS[name]
    speeds = SPEEDS[: len(xyz)]
    vx, vy, vz = line_of_sight(xyz, dtype.names).T * speeds
    vectors = {"vx": vx, "vy": vy, "vz": vz, "vx_comp": vx, "vy_comp": vy}
    values = derived_fields(xyz, sense) | dict.fromkeys(RADIAL, speeds) | vectors
    return message_of(points_in(dtype, xyz, **values), height=height)


def radial_velocity(points):
    names = points.dtype.names
    if "vx" not in names:
        return points[next(name for name in RADIAL if name in names)]
    sight = line_of_sight(xyz_of(points), names).T
    return sum(points[v] * s for v, s in zip(("vx", "vy", "vz"), sight, strict=True) if v in names)


def assert_consistent(name, points):
    for field, values in derived_fields(xyz_of(points), LAYOUTS[name][1]).items():
        assert field not in points.dtype.names or np.allclose(points[field], values, 0, 1e-4)


def radar_scan(rows):
    returns = [build.make("radar_msgs/RadarReturn", *row) for row in np.float32(rows).tolist()]
    return build.make("radar_msgs/RadarScan", build.header(STAMP_NS), returns)


def rows_of(scan):
    names = ("range", "azimuth", "elevation", "doppler_velocity", "amplitude")
    return np.array([[getattr(each, name) for name in names] for each in scan.returns])
