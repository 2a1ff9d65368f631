"""Exact geometry of the street: where rays end, and how far points are from its surfaces."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel
from sensor_noise_ros.tools.scene.solids import Table
from sensor_noise_ros.tools.scene.street import street
from sensor_noise_ros.tools.scene.vehicle import WORLD_FROM_STREET

Indices = NDArray[np.int64]
Vector = tuple[float, float, float]

STREET_FROM_WORLD = np.linalg.inv(WORLD_FROM_STREET)

_WIDEST_BUNDLE = 4.0


def cast(origins: ArrayLike, directions: ArrayLike) -> Floats:
    """Return the metres from each origin to the first surface, or inf on a miss.

    Origins and directions are in the world, of shapes (..., 3) that broadcast. Directions may have
    any length. Neighbouring rays that are alike are traced faster.
    """
    return probe(origins, directions)[0]


def probe(origins: ArrayLike, directions: ArrayLike) -> tuple[Floats, Table]:
    """Return what `cast` does, and the face that each ray met, which is arbitrary on a miss."""
    starts, headings = np.broadcast_arrays(
        _in_street(origins), np.asarray(directions, float) @ STREET_FROM_WORLD[:3, :3].T
    )
    headings = headings / np.linalg.norm(headings, axis=-1, keepdims=True)
    distances, faces = trace(starts.reshape(-1, 3).copy(), headings.reshape(-1, 3).copy(), 32)
    return distances.reshape(starts.shape[:-1]), street().faces[faces.reshape(starts.shape[:-1])]


def distance_to_surface(points_world: ArrayLike) -> Floats:
    """Return the metres from each point (..., 3) to the nearest surface.

    A point inside solids gets its greatest depth in any one of them.
    """
    points = _in_street(points_world)
    distances = np.empty(points.shape[:-1])
    _measure(*street()[:3], points.reshape(-1, 3).copy(), distances.reshape(-1))
    return np.where(np.isfinite(points).all(axis=-1), distances, np.nan)


def trace(origins: Floats, directions: Floats, bundle: int) -> tuple[Floats, Indices]:
    """Return the distances and face numbers of unit rays in the street's frame.

    Each run of up to `bundle` rays shares one search for the solids that it might meet.
    A miss, as of a ray that holds NaN, gives inf and -1.
    """
    tables = street()
    distances, faces = np.full(len(origins), np.inf), np.full(len(origins), -1, np.int64)
    _trace(*tables[:3], origins, directions, bundle, distances, faces)
    return distances, faces


def _in_street(points_world: ArrayLike) -> Floats:
    return (np.asarray(points_world, float) - WORLD_FROM_STREET[:3, 3]) @ WORLD_FROM_STREET[:3, :3]


@inline_kernel
def row(vectors: Floats, index: int) -> Vector:
    """Return a row as a tuple, which costs a kernel less than a view does."""
    return vectors[index, 0], vectors[index, 1], vectors[index, 2]


@inline_kernel
def dot(a: Any, b: Vector) -> float:
    """Return the scalar product over the first three elements."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline_kernel
def moved(point: Any, direction: Vector, distance: float) -> Vector:
    """Return point + distance · direction."""
    return (
        point[0] + distance * direction[0],
        point[1] + distance * direction[1],
        point[2] + distance * direction[2],
    )


@inline_kernel
def _sphere_entry(bound: Any, origin: Vector, direction: Vector, margin: float) -> float:
    """Return where a ray enters a sphere grown by `margin`: negative from inside, inf on a miss."""
    offset = moved(bound["centre"], origin, -1.0)
    closest = dot(offset, direction)
    half_chord_squared = (bound["radius"] + margin) ** 2 - dot(offset, offset) + closest * closest
    if half_chord_squared >= 0:
        half_chord = math.sqrt(half_chord_squared)
        if closest + half_chord > 0:
            return closest - half_chord
    return math.inf


@inline_kernel
def _prism_entry(
    solid: Any, faces: Table, origin: Vector, direction: Vector, margin: float, limit: float
) -> tuple[float, int]:
    """Return where and by which face a ray enters a prism grown by `margin`, if before `limit`."""
    near, far, entered = 0.0, limit, solid["first"]
    for face in range(solid["first"], solid["end"]):
        plane = faces[face]["plane"]
        height, descent = dot(plane, origin) + plane[3] - margin, -dot(plane, direction)
        if height > near * descent:
            near, entered = height / descent if descent > 0 else math.inf, face
        elif height > far * descent:
            far = height / descent
        if near >= far:
            near = math.inf
            break
    return near, entered


@inline_kernel
def _enclose(vectors: Floats, first: int, end: int) -> tuple[Vector, float]:
    """Return the centre and radius of a sphere round some rows, leaving out those with NaN."""
    total, count = (0.0, 0.0, 0.0), 0
    for index in range(first, end):
        vector = row(vectors, index)
        if dot(vector, vector) < math.inf:
            total, count = moved(total, vector, 1.0), count + 1
    centre, widest = (total[0] / count, total[1] / count, total[2] / count), 0.0
    for index in range(first, end):
        offset = moved(row(vectors, index), centre, -1.0)
        if dot(offset, offset) > widest:
            widest = dot(offset, offset)
    return centre, math.sqrt(widest)


@inline_kernel
def _bundle_end(origins: Floats, first: int, limit: int) -> int:
    """Return the first ray, up to `limit`, that starts far from ray `first`."""
    for ray in range(first + 1, limit):
        offset = moved(row(origins, ray), row(origins, first), -1.0)
        if dot(offset, offset) > _WIDEST_BUNDLE**2:
            return ray
    return limit


@inline_kernel
def _stray(bound: Any, origin: Vector, width: float, spread: float) -> float:
    """Return how far a bundle's rays can be from its axis while they are within a bound."""
    offset = moved(bound["centre"], origin, -1.0)
    return width + spread * (math.sqrt(dot(offset, offset)) + bound["radius"] + width) + 1e-6


@vector_kernel
def _trace(
    things: Table,
    solids: Table,
    faces: Table,
    origins: Floats,
    directions: Floats,
    bundle: int,
    distances: Floats,
    met: Indices,
) -> None:
    end = 0
    while end < len(origins):
        first, end = end, _bundle_end(origins, end, min(end + bundle, len(origins)))
        apex, width = _enclose(origins, first, end)
        mean, spread = _enclose(directions, first, end)
        length = math.sqrt(dot(mean, mean))
        axis = (mean[0] / length, mean[1] / length, mean[2] / length) if length else (1.0, 0.0, 0.0)
        spread += abs(1 - length)

        for thing in things:
            if _sphere_entry(thing, apex, axis, _stray(thing, apex, width, spread)) == math.inf:
                continue
            for number in range(thing["first"], thing["end"]):
                solid = solids[number]
                margin = _stray(solid, apex, width, spread)
                nearest = _sphere_entry(solid, apex, axis, margin)
                if nearest < math.inf and not solid["is_ball"]:
                    nearest = _prism_entry(solid, faces, apex, axis, margin, math.inf)[0]
                if nearest == math.inf:
                    continue
                for ray in range(first, end):
                    if distances[ray] < nearest:
                        continue
                    origin, direction = row(origins, ray), row(directions, ray)
                    if solid["is_ball"]:
                        entry, face = _sphere_entry(solid, origin, direction, 0.0), solid["first"]
                    else:
                        limit = distances[ray]
                        entry, face = _prism_entry(solid, faces, origin, direction, 0.0, limit)
                    if 0 < entry < distances[ray]:
                        distances[ray], met[ray] = entry, face


@inline_kernel
def _outside_sphere(bound: Any, point: Vector) -> float:
    offset = moved(bound["centre"], point, -1.0)
    return math.sqrt(dot(offset, offset)) - bound["radius"]


@inline_kernel
def _outside_prism(solid: Any, faces: Table, point: Vector) -> float:
    """Return the signed distance to a prism, from those to its outline and to its caps."""
    past_caps, past_sides, to_outline = -math.inf, -math.inf, math.inf
    for number in range(solid["first"], solid["end"]):
        face = faces[number]
        height = dot(face["plane"], point) + face["plane"][3]
        if number < solid["first"] + 2:
            past_caps = max(past_caps, height)
        else:
            along = (dot(face["u"], point) + face["u"][3]) * face["tile_width"]
            past_ends = max(0.0, -along, along - face["length"])
            past_sides = max(past_sides, height)
            to_outline = min(to_outline, math.sqrt(height**2 + past_ends**2))
    if past_sides <= 0:
        return max(past_caps, past_sides)
    return math.sqrt(to_outline**2 + max(past_caps, 0.0) ** 2)


@vector_kernel
def _measure(things: Table, solids: Table, faces: Table, points: Floats, distances: Floats) -> None:
    for index in range(len(points)):
        point, nearest = row(points, index), math.inf
        for thing in things:
            if _outside_sphere(thing, point) < nearest:
                for number in range(thing["first"], thing["end"]):
                    solid = solids[number]
                    distance = _outside_sphere(solid, point)
                    if distance < nearest and not solid["is_ball"]:
                        distance = _outside_prism(solid, faces, point)
                    nearest = min(nearest, distance)
        distances[index] = abs(nearest)
