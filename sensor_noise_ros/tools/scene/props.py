"""What stands along the street. In each pose, x runs along the kerb and y points at the road."""

from dataclasses import replace

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.tools.scene import textures
from sensor_noise_ros.tools.scene.solids import Material, Solid, ball, box, prism, rod
from sensor_noise_ros.tools.scene.textures import Colour
from sensor_noise_ros.tools.scene.vehicle import transform

_SHOPS = ("BAKERY", "BOOKS", "CAFE", "FLOWERS", "CYCLES", "GROCER", "OPTICIAN", "RECORDS")
_BAY, _STOREY, _SHOP_HEIGHT = 2.75, 3.0, 3.8

# Stands an outline up: its x stays x, its y becomes height, and it is extruded along -y.
_UPRIGHT = transform(roll_deg=90.0)

# Turns an outline to face down the street: its x points at the kerb, and its y up.
_ACROSS = transform(roll_deg=90.0, yaw_deg=-90.0)


class Props:
    """A kit of buildings, cars, trees and street furniture that share their textures."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(5)
        matt, glossy, grain = textures.plain(), textures.plain(gloss=110), textures.grain()
        self.asphalt = Material(grain, (104, 104, 108), (5.0, 5.0), reflectivity=0.12)
        self.marking = Material(grain, (252, 250, 240), (4.0, 4.0), reflectivity=0.9)
        self.kerb = Material(grain, (204, 200, 194))
        self.paving = Material(textures.paving(), tile=(4.0, 4.0), reflectivity=0.3)
        self.grass = Material(grain, (108, 142, 70), (9.0, 9.0), reflectivity=0.35)
        self._stone = Material(grain, (240, 232, 218), rcs=12.0)
        self._slate = Material(grain, (112, 100, 100), rcs=5.0)
        self._bark = Material(grain, (104, 86, 70), rcs=-2.0)
        self._leaves = Material(textures.leaves(), tile=(2.0, 2.0), rcs=-8.0)
        self._iron = Material(matt, (58, 66, 70), reflectivity=0.25, rcs=3.0)
        self._paint = Material(glossy, reflectivity=0.6, rcs=10.0)
        self._glass = Material(textures.plain(230), (26, 32, 38), reflectivity=0.1, rcs=5.0)
        self._rubber = Material(matt, (34, 34, 36), reflectivity=0.05, rcs=2.0)
        self._shop = Material(textures.shopfront(), tile=(2 * _BAY, _SHOP_HEIGHT), rcs=15.0)
        self._board = Material(textures.shop_signs(_SHOPS), tile=(4.4, 0.6 * len(_SHOPS)), rcs=8.0)
        self._awning = Material(textures.stripes(), tile=(0.5, 0.5))
        self._sign = Material(textures.speed_limit(), tile=(0.9, 0.9), reflectivity=1.0, rcs=14.0)
        self._walls = [
            Material(texture, tile=(2 * _BAY, 2 * _STOREY), reflectivity=0.5, rcs=15.0)
            for texture in (
                textures.facade((166, 92, 70), brick=True),
                textures.facade((230, 212, 172), brick=False, shutters=(74, 112, 98)),
                textures.facade((150, 172, 184), brick=False),
                textures.facade((216, 160, 112), brick=False, shutters=(112, 74, 56)),
                textures.facade((226, 222, 212), brick=False, shutters=(84, 104, 134)),
            )
        ]

    def building(self, pose: Floats, bays: int, storeys: int, number: int) -> list[Solid]:
        """Return flats over a shop, with the middle of the front at `pose`."""
        half, top = bays * _BAY / 2, _SHOP_HEIGHT + storeys * _STOREY
        front, depth = (-half, half), (-4 * _BAY, 0.0)
        wall = self._walls[number % len(self._walls)]
        board = replace(self._board, first_line=number % len(_SHOPS) / len(_SHOPS))
        roof = [(0.0, top), (4 * _BAY, top), (3.4 * _BAY, top + 2.4), (0.6 * _BAY, top + 2.4)]
        solids = [
            box(pose, front, depth, (0.0, _SHOP_HEIGHT), self._shop),
            box(pose, front, depth, (_SHOP_HEIGHT, top), wall),
            box(pose, front, (0.0, 0.15), (_SHOP_HEIGHT - 0.1, _SHOP_HEIGHT + 0.15), self._stone),
            box(pose, front, (0.0, 0.4), (top - 0.2, top + 0.15), self._stone),
            box(pose, (half - 4.9, half - 0.5), (0.0, 0.1), (2.95, 3.55), board),
            box(pose, (-half, 0.12 - half), (0.0, 0.12), (0.0, top), self._iron),
            prism(pose @ _ACROSS, roof, -half, half, self._slate),
            box(pose, (-2.0, -0.9), (-3.0, -2.2), (top, top + 3.5), self._stone),
        ]
        if number % 3 == 1:
            slope = pose @ transform(z=3.3, roll_deg=-25.0)
            solids.append(box(slope, (0.3 - half, 5.2 - half), (0, 1.6), (-0.1, 0), self._awning))
        return solids

    def car(self, pose: Floats, colour: Colour) -> list[Solid]:
        """Return a hatchback that faces along x."""
        paint, side = replace(self._paint, tint=colour), pose @ _UPRIGHT
        lamp, alloy, plate = (
            replace(self._paint, tint=tint)
            for tint in ((190, 26, 24), (190, 192, 196), (245, 245, 235))
        )
        body = [(-2.0, 0.26), (2.0, 0.26), (2.12, 0.45), (2.08, 0.72), (1.85, 0.85), (1.0, 0.98)]
        body += [(-1.95, 1.0), (-2.08, 0.9), (-2.1, 0.45)]
        cabin = [(-1.92, 0.98), (1.05, 0.96), (0.25, 1.42), (-1.42, 1.42)]
        roof = [(-1.52, 1.4), (0.3, 1.4), (0.1, 1.47), (-0.6, 1.5), (-1.4, 1.47)]
        pillars = (
            [(-1.95, 0.98), (-1.55, 0.98), (-1.22, 1.42), (-1.45, 1.42)],
            [(-0.42, 0.96), (-0.3, 0.96), (-0.36, 1.42), (-0.46, 1.42)],
            [(0.93, 0.96), (1.08, 0.96), (0.28, 1.42), (0.16, 1.42)],
        )
        solids = [
            prism(side, body, -0.88, 0.88, paint),
            prism(side, cabin, -0.76, 0.76, self._glass),
            prism(side, roof, -0.78, 0.78, paint),
            box(pose, (-2.13, 2.14), (-0.84, 0.84), (0.22, 0.42), self._rubber),
            box(pose, (-2.12, 2.13), (-0.26, 0.26), (0.52, 0.65), plate),
        ]
        for hand in (-1.0, 1.0):
            low, high = sorted((0.7 * hand, 0.785 * hand))
            solids += [prism(side, pillar, low, high, paint) for pillar in pillars]
            corner = (0.52 * hand, 0.89 * hand)
            solids += [
                box(pose, (-2.11, -1.9), corner, (0.74, 0.88), lamp),
                box(pose, (1.85, 2.11), corner, (0.62, 0.74), plate),
                box(pose, (0.68, 0.78), (0.78 * hand, 1.0 * hand), (1.0, 1.11), paint),
            ]
        for x in (-1.3, 1.32):
            axle = side @ transform(x, 0.34)
            solids += [rod(axle, 0.34, -0.9, 0.9, self._rubber), rod(axle, 0.2, -0.91, 0.91, alloy)]
        return solids

    def tree(self, pose: Floats, height: float) -> list[Solid]:
        """Return a trunk under a crown of leafy clumps."""
        spread = 0.26 * height
        middle = pose[:3] @ (0, 0, height - 1.2 * spread, 1)
        green = self._random.uniform((120, 158, 66), (156, 178, 86))
        solids = [
            rod(pose, 0.15, 0.0, 0.6 * height, self._bark),
            ball(middle, 0.8 * spread, replace(self._leaves, tint=(90, 120, 60))),
        ]
        for _ in range(110):
            direction = self._random.normal(size=3)
            offset = direction / np.linalg.norm(direction) * self._random.uniform(0.72, 1.08)
            clump = replace(self._leaves, tint=tuple(green * self._random.uniform(0.85, 1.1)))
            radius = spread * self._random.uniform(0.08, 0.24)
            solids.append(ball(middle + spread * offset * (1, 1, 1.15), radius, clump))
        return solids

    def lamp(self, pose: Floats) -> list[Solid]:
        """Return a street lamp that leans over the road."""
        return [
            rod(pose, 0.11, 0.0, 1.1, self._iron),
            rod(pose, 0.065, 1.1, 6.5, self._iron),
            box(pose, (-0.035, 0.035), (0.0, 1.6), (6.4, 6.47), self._iron),
            box(pose, (-0.14, 0.14), (1.3, 2.1), (6.33, 6.45), self._iron),
        ]

    def sign(self, pose: Floats) -> list[Solid]:
        """Return a speed limit that faces along -x."""
        return [
            rod(pose, 0.04, 0.0, 3.0, self._iron),
            rod(pose @ transform(z=2.7) @ _ACROSS, 0.45, 0.04, 0.06, self._sign),
        ]

    def railing(self, pose: Floats, length: float) -> list[Solid]:
        """Return a length of iron fence, centred on `pose`."""
        span, thin = (-length / 2, length / 2), (-0.015, 0.015)
        rails = [box(pose, span, thin, (z, z + 0.04), self._iron) for z in (0.25, 1.05)]
        bars = np.linspace(*span, round(length / 0.22), endpoint=False)
        return rails + [box(pose, (x, x + 0.03), thin, (0.0, 1.2), self._iron) for x in bars]
