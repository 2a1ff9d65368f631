"""Charts, lettering and panels in the demo's colours, as RGB arrays."""

import math

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sensor_noise_ros.maths.arrays import Floats

Picture = NDArray[np.uint8]
Colour = tuple[int, int, int]
Size = tuple[int, int]

CLEAN, DEGRADED = (110, 196, 255), (255, 158, 66)
PAGE, PANEL, _GRID = (12, 15, 20), (24, 29, 37), (44, 51, 63)
TEXT, _MUTED = (234, 238, 244), (150, 160, 175)

GAP = 8
_FONT = cv2.FONT_HERSHEY_SIMPLEX

# Charts are drawn this much larger and then reduced, which smooths dots and thin lines.
_OVERSAMPLING = 3


class Chart:
    """A titled panel with a legend, whose axes cover some points."""

    def __init__(
        self,
        size: Size,
        title: str,
        x_label: str,
        y_label: str,
        cover: Floats,
        *,
        to_scale: bool = False,
    ) -> None:
        self._panel = panel = blank(size, PANEL)
        width, height = size
        left, top, right, bottom = 66, 40, width - 14, height - 48
        self._frame = panel[top:bottom, left:right]
        self._size = np.array([right - left, bottom - top])
        self._canvas = blank(tuple(self._size * _OVERSAMPLING), PAGE)

        points = finite(cover, 2) if len(finite(cover, 2)) else np.array([(0.0, 0.0), (1.0, 1.0)])
        low, high = points.min(axis=0), points.max(axis=0)
        unit = np.maximum(1.0, 1e-3 * abs(high))
        span = 1.1 * np.where(high - low > 1e-9 * unit, high - low, unit)
        self._span = self._size * (span / self._size).max() if to_scale else span
        self._low = (low + high - self._span) / 2

        (x0, y0), (x1, y1) = self._low, self._low + self._span
        for x in _ticks(x0, x1, self._size[0] / 55):
            self.line(np.array([(x, y0), (x, y1)]), _GRID, 0.7)
            at = left + (x - x0) / (x1 - x0) * self._size[0]
            write(panel, f"{x:g}", (at, bottom + 13), 11, _MUTED, align=0.5)
        for y in _ticks(y0, y1, self._size[1] / (55 if to_scale else 32)):
            self.line(np.array([(x0, y), (x1, y)]), _GRID, 0.7)
            at = bottom - (y - y0) / (y1 - y0) * self._size[1]
            write(panel, f"{y:g}", (left - 6, at), 11, _MUTED, align=1.0)

        write(panel, title, (14, 20), 16, TEXT)
        write(panel, x_label, ((left + right) / 2, height - 15), 12, _MUTED, align=0.5)
        write(np.rot90(panel, -1), y_label, (height - (top + bottom) / 2, 15), 12, _MUTED, 0.5)
        taken = write(panel, "degraded", (right, 21), 12, DEGRADED, align=1.0)
        write(panel, "clean", (right - taken - 14, 21), 12, CLEAN, align=1.0)

    def dots(self, points: Floats, colour: Colour, radius: float) -> None:
        """Mark points."""
        for centre in self._on_canvas(points).tolist():
            cv2.circle(self._canvas, centre, round(radius * _OVERSAMPLING), colour, cv2.FILLED)

    def line(self, points: Floats, colour: Colour, thickness: float) -> None:
        """Join points, breaking the line at those that are not finite."""
        pieces = np.split(points, np.flatnonzero(~np.isfinite(points).all(axis=1)))
        for piece in (self._on_canvas(finite(piece, 2)) for piece in pieces):
            if len(piece):
                # Repeating the first point makes a lone one visible.
                path = [np.vstack([piece[:1], piece])]
                cv2.polylines(self._canvas, path, False, colour, round(thickness * _OVERSAMPLING))

    def picture(self) -> Picture:
        """Return the finished panel."""
        self._frame[:] = resized(self._canvas, tuple(self._size))
        return self._panel

    def _on_canvas(self, points: Floats) -> NDArray[np.int32]:
        shares = np.clip((points[:, :2] - self._low) / self._span, -1, 2) * (1, -1) + (0, 1)
        return (shares * self._size * _OVERSAMPLING).astype(np.int32)


def _ticks(low: float, high: float, most: float) -> Floats:
    """Return round values between two limits, no more than about `most` of them."""
    rough = (high - low) / max(most, 1.0)
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= rough)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=float) * step


def lettering(text: str, height: int) -> Picture:
    """Return the coverage of a line of text, centred on its capitals, which are `height` tall."""
    # OpenCV 4 and 5 have different fonts, so measure a capital instead of trusting the metrics.
    scale, thickness = 3.0, 7
    (width, _), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    ink, capital = np.zeros((200, width + 8), np.uint8), np.zeros((200, 100), np.uint8)
    for target, letters in ((ink, text), (capital, "H")):
        cv2.putText(target, letters, (4, 130), _FONT, scale, 255, thickness, cv2.LINE_AA)
    _, top, _, tall = cv2.boundingRect(capital)
    ink = ink[top - tall // 2 : top + tall + tall // 2]
    return resized(ink, (math.ceil(ink.shape[1] * height / tall), 2 * height))


def write(
    panel: Picture,
    text: str,
    at: tuple[float, float],
    height: int,
    colour: Colour,
    align: float = 0.0,
) -> int:
    """Write text, starting (align 0) or ending (align 1) at a point, and return its width."""
    cover = lettering(text, height)[..., None] / 255
    left, top = max(0, round(at[0] - align * cover.shape[1])), max(0, round(at[1] - height))
    behind = panel[top : top + cover.shape[0], left : left + cover.shape[1]]
    visible = cover[: behind.shape[0], : behind.shape[1]]
    behind[:] = np.round(behind + visible * (np.array(colour) - behind))
    return cover.shape[1]


def finite(rows: ArrayLike, columns: int) -> Floats:
    """Return a copy of the first columns, without the rows in which one is NaN or infinite."""
    table = np.asarray(rows, float)
    table = table[:, :columns] if table.size else np.empty((0, columns))
    return table[np.isfinite(table).all(axis=1)]


def faint(colour: Colour) -> Colour:
    """Return a colour that recedes into the page."""
    red, green, blue = (round(0.4 * a + 0.6 * b) for a, b in zip(colour, PAGE, strict=True))
    return red, green, blue


def blank(size: tuple[int, ...], colour: Colour) -> Picture:
    """Return a picture of one colour, of a width and a height."""
    return np.full((size[1], size[0], 3), colour, np.uint8)


def resized(image: Picture, size: tuple[int, ...]) -> Picture:
    """Return a picture at another width and height."""
    return cv2.resize(image, (int(size[0]), int(size[1])), interpolation=cv2.INTER_AREA)


def row(left: Picture, right: Picture) -> Picture:
    """Return two pictures side by side."""
    return np.hstack([left, blank((GAP, len(left)), PAGE), right])


def column(upper: Picture, lower: Picture) -> Picture:
    """Return one picture above the other."""
    return np.vstack([upper, blank((upper.shape[1], GAP), PAGE), lower])
