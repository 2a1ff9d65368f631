"""A pinhole camera's view of the street, in linear light, under a sun that casts shadows."""

import math
from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.simd.kernel import in_bands, inline_kernel, vector_kernel
from sensor_noise_ros.tools.scene import textures
from sensor_noise_ros.tools.scene.rays import (
    STREET_FROM_WORLD,
    Indices,
    Vector,
    dot,
    moved,
    row,
    trace,
)
from sensor_noise_ros.tools.scene.solids import Table
from sensor_noise_ros.tools.scene.street import street
from sensor_noise_ros.tools.scene.textures import SIZE, Texture

Light = NDArray[np.float32]

_TO_SUN = (-0.62, 0.52, math.sqrt(1 - 0.62**2 - 0.52**2))
_SUNLIGHT = (1.12, 0.98, 0.76)
_SKYLIGHT = (0.27, 0.32, 0.42)
_BOUNCED_LIGHT = (0.24, 0.22, 0.19)
_ZENITH, _HORIZON, _CLOUD = (0.10, 0.26, 0.68), (0.62, 0.74, 0.88), (0.90, 0.90, 0.92)
_SKYLINE = (0.10, 0.10, 0.10)
_HAZE_DISTANCE = 1400.0
_SHADOW_CELL = 2.0

# Pixels are visited in strips, column by column, so that each run of rays is a compact patch.
_STRIP_ROWS, _BUNDLE, _BATCH = 12, 144, 144 * 128

# A rotated grid of samples, for pixels on the edge of a face or a shadow.
_SUBPIXELS = np.array([(-1, -3), (3, -1), (1, 3), (-3, 1)]) / 8


def render(
    world_from_camera: Floats, camera_matrix: ArrayLike, width: int, height: int
) -> tuple[Light, Light]:
    """Return linear RGB (height, width, 3), where white is 1, and depth (height, width).

    The pose is of an optical frame, and pixel centres have whole coordinates. Light is
    anti-aliased. Depth is along the optical axis at each pixel's centre, and inf for the sky.
    """
    pose = STREET_FROM_WORLD @ world_from_camera
    from_pixel = np.linalg.inv(np.reshape(camera_matrix, (3, 3)))
    order, places, pixels = _visiting_order(width, height)
    light, depth, labels = _sample(pose, from_pixel, pixels)

    label_image = labels.take(places)
    neighbours = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    on_edge = cv2.morphologyEx(label_image, cv2.MORPH_GRADIENT, neighbours) > 0
    edges = np.flatnonzero(on_edge.take(order))
    samples = _sample(pose, from_pixel, (pixels[edges, None] + _SUBPIXELS).reshape(-1, 2))[0]
    light[edges] = np.einsum("psc->pc", samples.reshape(-1, len(_SUBPIXELS), 3)) / len(_SUBPIXELS)
    return light.take(places, axis=0), depth.take(places)


@lru_cache(maxsize=2)
def _visiting_order(width: int, height: int) -> tuple[Indices, Indices, Floats]:
    """Return the flat pixel numbers in turn, each pixel's turn, and their coordinates in turn."""
    rows, columns = np.divmod(np.arange(width * height), width)
    strips = rows // _STRIP_ROWS
    order = np.lexsort((np.where(strips % 2, -columns, columns), strips))
    pixels = np.column_stack([columns, rows])[order].astype(float)
    return order, np.argsort(order).reshape(height, width), pixels


@cache
def _clouds() -> Texture:
    return textures.reductions(textures.clouds())[None]


def _sample(pose: Floats, from_pixel: Floats, pixels: Floats) -> tuple[Light, Light, Light]:
    """Return light, depth, and a label that changes at edges, for points of the image."""
    tables, clouds, count = street(), _clouds(), len(pixels)
    light, depth = np.empty((count, 3), np.float32), np.empty(count, np.float32)
    labels = np.empty(count, np.float32)
    to_ray, pixel_angle = pose[:3, :3] @ from_pixel, from_pixel[0, 0]
    origins, to_sun = np.tile(pose[:3, 3], (_BATCH, 1)), np.tile(_TO_SUN, (_BATCH, 1))

    def work(first: int, end: int) -> None:
        for start in range(first, end, _BATCH):
            batch = slice(start, min(start + _BATCH, end))
            size = batch.stop - start
            rays, points, normals = np.empty((3, size, 3))
            _aim(to_ray, pixels[batch], rays, depth[batch])
            distances, met = trace(origins[:size], rays, _BUNDLE)
            cells = np.zeros(size, np.uint16)
            _land(*tables[1:3], origins, rays, distances, met, points, normals, cells)
            sunlit = np.zeros(size, bool)
            turn = np.argsort(cells, kind="stable")[np.count_nonzero(cells == 0) :]
            sunlit[turn] = trace(points.take(turn, axis=0), to_sun[: len(turn)], _BUNDLE)[1] < 0
            view = (rays, distances, met, points, normals, sunlit, pixel_angle)
            _shade(tables.faces, tables.textures, clouds, *view, light[batch])
            depth[batch] *= distances
            labels[batch] = 2 * met + sunlit

    # A ray costs about as much as a few dozen values of an image filter.
    in_bands(work, count, 32)
    return light, depth, labels


@vector_kernel
def _aim(to_ray: Floats, pixels: Floats, rays: Floats, depth_per_metre: Light) -> None:
    for index in range(len(pixels)):
        pixel = (pixels[index, 0], pixels[index, 1], 1.0)
        ray = (dot(row(to_ray, 0), pixel), dot(row(to_ray, 1), pixel), dot(row(to_ray, 2), pixel))
        depth_per_metre[index] = scale = 1 / math.sqrt(dot(ray, ray))
        for axis in range(3):
            rays[index, axis] = ray[axis] * scale


@vector_kernel
def _land(
    solids: Table,
    faces: Table,
    origins: Floats,
    rays: Floats,
    distances: Floats,
    met: Indices,
    points: Floats,
    normals: Floats,
    cells: NDArray[np.uint16],
) -> None:
    """Fill in each hit's normal, a point just clear of the surface, and a ball's face.

    A hit that faces the sun gets a non-zero hash of its cell, to gather shadow rays into bundles.
    """
    for index in range(len(rays)):
        if met[index] >= 0:
            face = faces[met[index]]
            solid = solids[face["solid"]]
            point = moved(row(origins, index), row(rays, index), distances[index])
            normal = (face["plane"][0], face["plane"][1], face["plane"][2])
            if solid["is_ball"]:
                inward = moved(solid["centre"], point, -1.0)
                normal = moved((0.0, 0.0, 0.0), inward, -1 / solid["radius"])
                x, y, z = abs(normal[0]), abs(normal[1]), abs(normal[2])
                met[index] += 0 if x > max(y, z) else 1 if y > z else 2
            cell = 0
            for axis in range(3):
                points[index, axis] = point[axis] + 1e-3 * normal[axis]
                normals[index, axis] = normal[axis]
                cell = 41 * cell + math.floor((point[axis] + 0.5) / _SHADOW_CELL)
            if dot(normal, _TO_SUN) > 0:
                cells[index] = 1 + cell % 65535


@inline_kernel
def _taps(position: float, footprint: float) -> tuple[int, int, float]:
    """Return two texels and a weight, in the copy whose texels are about `footprint` tiles wide."""
    size = SIZE
    while size > 1 and size * footprint > 1.3:
        size >>= 1
    texel = position * size - 0.5
    before = math.floor(texel)
    return size + (before & (size - 1)), size + ((before + 1) & (size - 1)), texel - before


@inline_kernel
def _texel(
    sheets: Texture,
    sheet: int,
    across: tuple[int, int, float],
    down: tuple[int, int, float],
    c: int,
) -> float:
    """Return channel `c` of a texture, interpolated, from 0 to 1."""
    (left, right, x), (top, bottom, y) = across, down
    upper = sheets[sheet, top, left, c] * (1 - x) + sheets[sheet, top, right, c] * x
    lower = sheets[sheet, bottom, left, c] * (1 - x) + sheets[sheet, bottom, right, c] * x
    return (upper * (1 - y) + lower * y) * (1 / 255)


@inline_kernel
def _footprint(axis: Any, ray: Vector, normal: Vector, width: float) -> float:
    """Return the tiles along a texture axis that a beam of some width covers on a surface."""
    gradient = moved(axis, normal, -dot(axis, ray) / dot(normal, ray))
    return width * math.sqrt(dot(gradient, gradient))


@inline_kernel
def _mix(a: Vector, b: Vector, share: float) -> Vector:
    return moved(a, moved(b, a, -1.0), share)


@inline_kernel
def _clear_sky(rise: float) -> Vector:
    return _mix(_ZENITH, _HORIZON, (1 - max(rise, 0.0)) ** 4)


@vector_kernel
def _shade(
    faces: Table,
    sheets: Texture,
    clouds: Texture,
    rays: Floats,
    distances: Floats,
    met: Indices,
    points: Floats,
    normals: Floats,
    sunlit: NDArray[np.bool_],
    pixel_angle: float,
    light: Light,
) -> None:
    for index in range(len(rays)):
        ray = row(rays, index)
        if met[index] < 0:
            reach = 0.22 / (abs(ray[2]) + 0.15)
            across, down = _taps(ray[0] * reach, 0.0), _taps(ray[1] * reach, 0.0)
            cover = _texel(clouds, 0, across, down, 0)
            colour = _mix(_clear_sky(ray[2]), _CLOUD, cover * cover * (3 - 2 * cover))
        else:
            face, point, normal = faces[met[index]], row(points, index), row(normals, index)
            u, v, width = face["u"], face["v"], distances[index] * pixel_angle
            across = _taps(dot(u, point) + u[3], _footprint(u, ray, normal, width))
            down = _taps(dot(v, point) + v[3], _footprint(v, ray, normal, width))
            sheet, tint = face["texture"], face["tint"]
            red = _texel(sheets, sheet, across, down, 0) ** 2 * tint[0]
            green = _texel(sheets, sheet, across, down, 1) ** 2 * tint[1]
            blue = _texel(sheets, sheet, across, down, 2) ** 2 * tint[2]
            gloss = _texel(sheets, sheet, across, down, 3)

            lighting = _mix(_BOUNCED_LIGHT, _SKYLIGHT, 0.5 + 0.5 * normal[2])
            if sunlit[index]:
                lighting = moved(lighting, _SUNLIGHT, dot(normal, _TO_SUN))
            colour = (red * lighting[0], green * lighting[1], blue * lighting[2])
            if gloss > 0:
                facing = -dot(normal, ray)
                rise = ray[2] + 2 * facing * normal[2]
                mirrored = _mix(_SKYLINE, _clear_sky(rise), min(max(4 * rise, 0.0), 1.0))
                colour = _mix(
                    colour, mirrored, gloss * (0.05 + gloss * 0.2 + (1 - facing) ** 4 / 2)
                )
            colour = _mix(colour, _HORIZON, distances[index] / (distances[index] + _HAZE_DISTANCE))
        for channel in range(3):
            light[index, channel] = min(colour[channel], 1.0)
