"""The plan of the street: shops round the outside of a bend, and a park on the inside.

Places are given in metres `along` the vehicle's lane from the start of the bend, and to the `left`
of that lane's middle.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import cycle, pairwise

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.tools.scene.props import Props
from sensor_noise_ros.tools.scene.solids import Material, Solid, Tables, box, pack, prism
from sensor_noise_ros.tools.scene.vehicle import BEND_RADIUS, transform

_BEND = BEND_RADIUS * math.pi / 2
_START, _END = -90.0, 230.0
_RIGHT_KERB, _LEFT_KERB = -4.5, 5.5
_RIGHT_FRONTS, _LEFT_FRONTS = -9.0, 9.0
_KERB_HEIGHT = 0.13
_PAINT_HEIGHT = 0.002
_CROSSING = (25.0, 28.5)

_CARS = {
    -19.0: (60, 64, 70),
    -8.0: (228, 228, 224),
    4.0: (196, 160, 60),
    11.5: (226, 228, 228),
    16.5: (170, 36, 34),
    21.5: (44, 88, 150),
    34.0: (180, 184, 190),
    42.0: (52, 104, 88),
    48.0: (214, 170, 60),
    60.0: (228, 228, 224),
    73.0: (150, 40, 40),
}


@cache
def street() -> Tables:
    """Return the street, built on first use."""
    props = Props()
    return pack([*_road(props), *_markings(props), *_buildings(props), *_furniture(props)])


def _place(along: float, left: float) -> Floats:
    """Return the pose at a place, with x in the direction of travel."""
    in_bend = min(max(along, 0.0), _BEND)
    turned = transform(y=BEND_RADIUS, yaw_deg=math.degrees(in_bend / BEND_RADIUS))
    turned[:3, 3] = turned[:3] @ (along - in_bend, left - BEND_RADIUS, 0, 1)
    return turned


def _roadside(along: float, left: float) -> Floats:
    """Return the pose at a place, with y pointing at the road."""
    return _place(along, left) @ transform(yaw_deg=180.0 if left > 0 else 0.0)


def _strip(
    along: tuple[float, float], left: tuple[float, float], height: float, material: Material
) -> list[Solid]:
    """Return a low band that follows the lane, in short straight pieces round the bend."""
    joints = [joint for joint in np.linspace(0, _BEND, 25) if along[0] < joint < along[1]]
    pieces = []
    for start, end in pairwise([along[0], *joints, along[1]]):
        pose = _place((start + end) / 2, 0.0)
        corners = [(start, left[0]), (end, left[0]), (end, left[1]), (start, left[1])]
        outline = [np.linalg.solve(pose, _place(*corner)[:, 3])[:2] for corner in corners]
        pieces.append(prism(pose, outline, -0.1, height, material))
    return pieces


def _road(props: Props) -> Iterator[list[Solid]]:
    whole, land = (_START, _END), (-1500.0, 1500.0)
    yield [box(np.eye(4), land, land, (-1.0, 0.0), props.asphalt)]
    for along in ((_START, 0.0), (0.0, _BEND), (_BEND, _END)):
        yield _strip(along, (_RIGHT_KERB - 0.25, _RIGHT_KERB), _KERB_HEIGHT, props.kerb)
        yield _strip(along, (_LEFT_KERB, _LEFT_KERB + 0.25), _KERB_HEIGHT, props.kerb)
        yield _strip(along, (_RIGHT_FRONTS - 4, _RIGHT_KERB - 0.25), _KERB_HEIGHT, props.paving)
        yield _strip(along, (_LEFT_KERB + 0.25, _LEFT_FRONTS), _KERB_HEIGHT, props.paving)
    yield _strip(whole, (_LEFT_FRONTS, BEND_RADIUS - 0.01), _KERB_HEIGHT, props.grass)
    yield [box(_place(0.0, BEND_RADIUS), (_START, 0.1), (-0.1, _END), (0, 0.12), props.grass)]


def _markings(props: Props) -> Iterator[list[Solid]]:
    def paint(along: tuple[float, float], left: float, width: float) -> list[Solid]:
        return _strip(along, (left - width / 2, left + width / 2), _PAINT_HEIGHT, props.marking)

    for along in ((_START, 0.0), (0.0, _CROSSING[0] - 1), (_CROSSING[1] + 1, _END)):
        yield paint(along, -1.9, 0.12)
        yield paint(along, _LEFT_KERB - 0.4, 0.12)
    for start in np.arange(-42.0, 130.0, 4.5).tolist():
        if not _CROSSING[0] - 3 < start < _CROSSING[1] + 1:
            yield paint((start, start + 2.2), 1.7, 0.14)
    for left in np.arange(_RIGHT_KERB + 0.5, _LEFT_KERB, 1.0).tolist():
        yield paint(_CROSSING, left, 0.5)


def _buildings(props: Props) -> Iterator[list[Solid]]:
    # Four fronts of four bays each close the outside of the bend.
    right = [
        *np.arange(-82.5, 0, 11.0),
        *np.linspace(0, _BEND, 9)[1::2],
        *np.arange(_BEND + 5.5, _END, 11.0),
    ]
    left = [*np.arange(-82.5, -30, 11.0), *np.arange(_BEND + 27.5, _END, 11.0)]
    places = [(along, _RIGHT_FRONTS) for along in right] + [(along, _LEFT_FRONTS) for along in left]
    for number, (place, storeys) in enumerate(zip(places, cycle((2, 1, 2, 3, 2, 1, 3)))):
        yield props.building(_roadside(*place), 4, storeys, number)


def _furniture(props: Props) -> Iterator[list[Solid]]:
    for along, colour in _CARS.items():
        yield props.car(_place(along, -3.3), colour)
    for along in (-24.0, -6.0, 9.0, 19.5, 31.0, 50.0, 70.0, 90.0, 110.0):
        yield props.lamp(_roadside(along, -6.4))
    for along in (-15.0, 22.0, 42.0, 62.0, 82.0):
        yield props.lamp(_roadside(along, 6.2))
    yield props.sign(_place(23.5, -6.3) @ transform(yaw_deg=-45.0))
    yield props.sign(_place(31.0, 6.2))
    for along, left, height in (
        (-24.0, 12.0, 8.0),
        (-10.0, 11.5, 7.0),
        (4.0, 7.2, 7.5),
        (15.0, 11.0, 6.5),
        (28.0, 11.5, 7.5),
        (38.0, 11.0, 6.5),
        (46.0, 13.0, 8.5),
        (44.0, 24.0, 9.0),
        (0.0, -6.6, 5.5),
        (14.5, -6.6, 5.5),
        (38.5, -6.6, 6.0),
        (56.0, -6.6, 6.0),
        (78.0, -6.6, 6.0),
        (70.0, 6.8, 5.5),
    ):
        yield props.tree(_place(along, left), height)

    joints = [*np.arange(-12.0, 0, 3.0), *np.linspace(0, _BEND, 9), *np.arange(3, 22, 3) + _BEND]
    for start, end in pairwise(joints):
        chord = _place(end, _LEFT_FRONTS)[:2, 3] - _place(start, _LEFT_FRONTS)[:2, 3]
        yield props.railing(_place((start + end) / 2, _LEFT_FRONTS), float(np.hypot(*chord)))
