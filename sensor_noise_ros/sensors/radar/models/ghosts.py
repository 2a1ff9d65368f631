"""Images of real targets, made by echoes that take a longer path."""

import math
from dataclasses import replace

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.sensors.radar.models.detections import Detections, Label, to_polar
from sensor_noise_ros.sensors.radar.models.misses import survivors
from sensor_noise_ros.sensors.radar.models.walls import THICKNESS, Wall, along_and_across
from sensor_noise_ros.sensors.radar.settings import Ghosts


def mirrored(targets: Detections, wall: Wall, ghosts: Ghosts, rng: Rng) -> Detections:
    """Return the images of targets whose echo goes out and back by way of a wall.

    A scan holds only radial velocities, so a target is taken to move along the wall, as traffic
    does. It and its image have gone equally far along it, so v·R is the same for both.
    """
    xyz, side = targets.xyz(), math.copysign(1, wall.offset)
    along, across = along_and_across(xyz, wall.yaw)
    gap = wall.offset - across
    with np.errstate(divide="ignore", invalid="ignore"):
        reflection = along * wall.offset / (wall.offset + gap)
    shows = (side * gap > THICKNESS) & (reflection >= wall.start) & (reflection <= wall.end)
    effect = "left wall" if side > 0 else "right wall"
    shows &= ~survivors(targets, ghosts.wall_probability, rng, effect)

    leftward = np.array([[-math.sin(wall.yaw)], [math.cos(wall.yaw)], [0]])
    distance, azimuth, elevation = to_polar((xyz + 2 * gap * leftward)[:, shows])
    images = targets[shows]
    velocity = images.velocity * images.range / distance
    images = replace(images, azimuth=azimuth, elevation=elevation, velocity=velocity)
    return _farther(images, distance, ghosts.loss).labelled(Label.WALL_GHOST)


def bounced(targets: Detections, ghosts: Ghosts, rng: Rng) -> Detections:
    """Return the images of targets whose echo bounces off the radar's vehicle and goes again."""
    shows = ~survivors(targets, ghosts.bounce_probability, rng, "double bounce")
    images = targets[shows & (targets.range <= ghosts.bounce_range)]
    images = replace(images, velocity=2 * images.velocity)
    return _farther(images, 2 * images.range, ghosts.loss).labelled(Label.BOUNCE_GHOST)


def _farther(images: Detections, distance: Floats, loss: float) -> Detections:
    snr_change = images.snr_change - 40 * np.log10(distance / images.range)
    return replace(images, range=distance, snr_change=snr_change).weakened(loss)
