"""The two shapes that the street is made of, and their packing into tables for the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.tools.scene.textures import Colour, Texture, reductions

Table = NDArray[np.void]

# `plane`, `u` and `v` are affine functions of a point: metres outside the face, and tiles across
# and down its texture. A prism's side runs from u = 0 to u = length / tile_width.
FACE = np.dtype(
    [
        ("plane", "f8", 4),
        ("u", "f8", 4),
        ("v", "f8", 4),
        ("length", "f8"),
        ("tile_width", "f8"),
        ("tint", "f8", 3),
        ("texture", "i8"),
        ("reflectivity", "f8"),
        ("rcs", "f8"),
        ("solid", "i8"),
    ],
    align=True,
)

# A sphere round rows `first` to `end` of the next table: a thing's solids, or a solid's faces.
BOUND = np.dtype(
    [("centre", "f8", 3), ("radius", "f8"), ("first", "i8"), ("end", "i8"), ("is_ball", "?")],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Material:
    """How a surface looks to each sensor.

    Attributes:
        texture: The picture that tiles it.
        tint: A colour that multiplies the picture.
        tile: Width and height of one tile, in metres.
        reflectivity: Lidar intensity at normal incidence.
        rcs: Radar cross-section of a detection, in dBsm; NaN where radar gets no echo.
        first_line: How far down the tile a side's top edge lies.
    """

    texture: Texture
    tint: Colour = (255, 255, 255)
    tile: tuple[float, float] = (2.0, 2.0)
    reflectivity: float = 0.4
    rcs: float = np.nan
    first_line: float = 0.0


class Solid(NamedTuple):
    """A ball or a convex prism. A prism's first two faces are its caps."""

    centre: Floats
    radius: float
    is_ball: bool
    material: Material
    faces: Table


class Tables(NamedTuple):
    """Everything in the street, in the street's frame."""

    things: Table
    solids: Table
    faces: Table
    textures: Texture


def prism(pose: Floats, outline: ArrayLike, low: float, high: float, material: Material) -> Solid:
    """Return a convex, anticlockwise outline in the xy plane of `pose`, extruded along its z."""
    corners = np.asarray(outline, float)
    edges = np.roll(corners, -1, axis=0) - corners
    lengths = np.hypot(*edges.T)
    along = edges / lengths[:, None]
    outward = along[:, ::-1] * (1, -1)
    width, height = material.tile

    faces = np.zeros(2 + len(corners), FACE)
    caps, sides = faces[:2], faces[2:]
    caps["plane"] = (0, 0, 1, -high), (0, 0, -1, low)
    caps["u"], caps["v"] = (1 / width, 0, 0, 0.5), (0, -1 / height, 0, 0.5)
    for name, axes in (("plane", outward), ("u", along / width)):
        sides[name][:, :2] = axes
        sides[name][:, 3] = -(axes * corners).sum(axis=1)
    sides["v"] = 0, 0, -1 / height, high / height + material.first_line
    sides["length"] = lengths
    inverse = np.linalg.inv(pose)
    for name in ("plane", "u", "v"):
        faces[name] = faces[name] @ inverse

    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    radius = np.hypot(np.hypot(*(corners - middle).T).max(), (high - low) / 2)
    return Solid(pose[:3] @ (*middle, (low + high) / 2, 1), radius, False, material, faces)


def box(
    pose: Floats,
    x: tuple[float, float],
    y: tuple[float, float],
    z: tuple[float, float],
    material: Material,
) -> Solid:
    """Return the box between two limits on each axis of `pose`."""
    (back, front), (right, left) = sorted(x), sorted(y)
    return prism(pose, [(back, right), (front, right), (front, left), (back, left)], *z, material)


def rod(pose: Floats, radius: float, low: float, high: float, material: Material) -> Solid:
    """Return a many-sided column round the z axis of `pose`."""
    angles = np.linspace(0, 2 * np.pi, 20 if radius > 0.18 else 8, endpoint=False)
    outline = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return prism(pose, outline, low, high, material)


def ball(centre: Floats, radius: float, material: Material) -> Solid:
    """Return a sphere. Its three faces only project the texture, one along each axis."""
    faces = np.zeros(3, FACE)
    axes = np.eye(3, 4)
    faces["plane"] = axes
    faces["u"], faces["v"] = axes[[1, 2, 0]] / material.tile[0], axes[[2, 0, 1]] / material.tile[1]
    return Solid(centre, radius, True, material, faces)


def pack(things: Sequence[Sequence[Solid]]) -> Tables:
    """Return the tables of things, each a group of solids that lie close together."""
    members = [solid for thing in things for solid in thing]
    materials = [solid.material for solid in members]
    textures = {id(material.texture): material.texture for material in materials}
    counts = [len(solid.faces) for solid in members]

    faces = np.frombuffer(bytearray().join(solid.faces.tobytes() for solid in members), FACE)
    faces["solid"] = np.repeat(np.arange(len(members)), counts)
    for name, values in {
        "tile_width": [material.tile[0] for material in materials],
        "tint": [np.square(np.divide(material.tint, 255)) for material in materials],
        "texture": [list(textures).index(id(material.texture)) for material in materials],
        "reflectivity": [material.reflectivity for material in materials],
        "rcs": [material.rcs for material in materials],
    }.items():
        faces[name] = np.array(values)[faces["solid"]]

    solids = _bounds(counts)
    for name in ("centre", "radius", "is_ball"):
        solids[name] = [getattr(solid, name) for solid in members]

    groups = _bounds([len(thing) for thing in things])
    for group in groups:
        own = solids[group["first"] : group["end"]]
        group["centre"] = centre = own["centre"].mean(axis=0)
        group["radius"] = (np.linalg.norm(own["centre"] - centre, axis=1) + own["radius"]).max()
    return Tables(groups, solids, faces, np.stack([reductions(t) for t in textures.values()]))


def _bounds(counts: Sequence[int]) -> Table:
    bounds = np.zeros(len(counts), BOUND)
    bounds["end"] = np.cumsum(counts)
    bounds["first"] = bounds["end"] - counts
    return bounds
