"""Detections as a misplaced radar sees them."""

from dataclasses import replace

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.sensors.radar.models.detections import Detections, to_polar


def misplaced(detections: Detections, mounting_error: Floats, *, is_planar: bool) -> Detections:
    """Turn each position p into ΔT⁻¹·p. A planar radar still measures the slant range.

    The radial velocity stays: turning the radar does not change a line of sight.
    """
    xyz = mounting_error[:3, :3].T @ (detections.xyz() - mounting_error[:3, 3:])
    distance, azimuth, elevation = to_polar(xyz)
    elevation = detections.elevation if is_planar else elevation
    return replace(detections, range=distance, azimuth=azimuth, elevation=elevation)
