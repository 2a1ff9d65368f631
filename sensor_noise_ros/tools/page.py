"""Write an HTML page that is one file, runs no script and asks nothing of the network.

Text is escaped wherever it goes: only `Html`, which the functions here return, is taken as markup.
"""

import base64
import html
import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator, LogFormatter

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.tools.rig_text import printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#66707a"
GENERATOR = '<meta name="generator" content="sensor-noise">'

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_DOTS_PER_INCH = 150
_PLOT_STYLE = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ebee",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
}
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2530; background: #f3f5f7; margin: 0; }
main { max-width: 1120px; margin: 0 auto; padding: 28px 20px 48px; overflow-wrap: anywhere; }
section { background: #fff; border: 1px solid #dde2e7; border-radius: 10px;
  margin: 22px 0; padding: 20px 26px; }
h1 { font-size: 30px; line-height: 1.2; margin: 0 0 8px; }
h2 { font-size: 21px; margin: 0 0 8px; }
p { margin: 8px 0; }
a { color: #0072b2; text-decoration: none; }
a:hover { text-decoration: underline; }
.note { border-left: 3px solid #e69f00; padding-left: 12px; font-size: 14.5px; color: #46505a; }
.row { display: flex; flex-wrap: wrap; gap: 0 14px; align-items: flex-start; }
.row > * { flex: 1 1 260px; min-width: 0; }
figure { margin: 12px 0; }
img { display: block; width: 100%; border-radius: 4px; }
img.pixels { image-rendering: pixelated; }
figcaption, caption { font-size: 14px; color: #56606a; text-align: left; padding: 5px 0; }
.table { overflow-x: auto; margin: 14px 0; }
table { border-collapse: collapse; width: 100%; font-size: 14.5px;
  font-variant-numeric: tabular-nums; }
th, td { text-align: left; vertical-align: top; padding: 5px 18px 5px 0; overflow-wrap: break-word;
  border-bottom: 1px solid #e8ebee; }
th { border-bottom: 2px solid #c9d0d7; white-space: nowrap; }
small { display: block; font-size: 13px; line-height: 1.35; color: #66707a; }
.number { text-align: right; white-space: nowrap; }
@media print { body { background: #fff; } figure, tr { break-inside: avoid; } }
"""


class Html(str):
    """Markup that is safe to put in a page."""

    __slots__ = ()


def join(parts: Iterable[str]) -> Html:
    """Return markup and escaped text, one after the other."""
    return Html("".join(p if isinstance(p, Html) else html.escape(_shown(p)) for p in parts))


def paragraph(*parts: str) -> Html:
    """Return a paragraph."""
    return _element("p", parts)


def strong(text: str) -> Html:
    """Return text in bold."""
    return _element("strong", [text])


def small(text: str) -> Html:
    """Return a line of small print, to go under other text."""
    return _element("small", [text])


def note(text: str) -> Html:
    """Return a paragraph that is marked as a caveat."""
    return _element("p", [text], {"class": "note"})


def link(text: str, anchor: str) -> Html:
    """Return a link to a section of the same page."""
    return _element("a", [text], {"href": f"#{anchor}"})


def section(title: str, *parts: str, anchor: str = "") -> Html:
    """Return a titled card."""
    return _element("section", [_element("h2", [title]), *parts], {"id": anchor} if anchor else {})


def row(*parts: Html) -> Html:
    """Return parts side by side, as far as the window allows."""
    return _element("div", parts, {"class": "row"})


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int] = ()) -> Html:
    """Return a table whose `numeric` columns are aligned to the right."""

    def line(tag: str, cells: Sequence[str]) -> Html:
        looks = [{"class": "number"} if at in numeric else {} for at in range(len(cells))]
        return _element("tr", [_element(tag, [c], a) for c, a in zip(cells, looks, strict=True)])

    lines = [line("th", heads), *(line("td", cells) for cells in rows)]
    return _element("div", [_element("table", lines)], {"class": "table"})


def image(pixels: Array, caption: str, *, lossless: bool = True, blocky: bool = False) -> Html:
    """Return 8-bit grey or RGB pixels as a picture; `blocky` enlarges them without smoothing."""
    ordered = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    kind, options = ("png", []) if lossless else ("jpeg", [cv2.IMWRITE_JPEG_QUALITY, 93])
    data = cv2.imencode(f".{kind}", ordered, options)[1].tobytes()
    return _picture(data, kind, caption, "pixels" if blocky else "smooth")


@contextmanager
def plotting(width: float = 11.0, height: float = 3.2) -> Iterator[Figure]:
    """Yield a figure, sized in inches, in the page's style whatever the user's matplotlibrc says.

    Draw it and pass it to `figure` within the block. The page is 11 inches wide.
    """
    with matplotlib.style.context(["default", _PLOT_STYLE]):
        yield Figure(figsize=(width, height), constrained_layout=True)


def figure(drawn: Figure, caption: str) -> Html:
    """Return a figure as a picture. Its labels stay as typed: `$` starts no formula."""
    for axis in drawn.findobj(Axis):
        formatter = axis.get_major_formatter()
        # Ticks are written anew at each drawing. Those of logarithmic axes are meant as formulas.
        if not isinstance(formatter, LogFormatter):
            places = list(axis.get_majorticklocs())
            labels = [_literal(label) for label in formatter.format_ticks(places)]
            if any("$" in label for label in labels):
                axis.set_major_locator(FixedLocator(places))
                axis.set_major_formatter(FixedFormatter(labels))
    for text in drawn.findobj(Text):
        text.set_text(_literal(text.get_text()))
    data = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        drawn.savefig(data, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    return _picture(data.getvalue(), "png", caption, "smooth")


def document(title: str, *parts: str) -> str:
    """Return a whole page."""
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">{GENERATOR}\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{_element('title', [title])}<style>{_STYLE}</style></head>\n"
        f"<body>{_element('main', [_element('h1', [title]), *parts])}</body></html>\n"
    )


def write(folder: Path, texts: Mapping[str, str]) -> None:
    """Write files by name, each whole or not at all, and none until all are on the disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".unfinished-", dir=folder) as hidden:
            for name, text in texts.items():
                Path(hidden, name).write_text(text, "utf-8")
            for name in texts:
                Path(hidden, name).replace(folder / name)
    except OSError as error:
        raise SensorNoiseError(f"Cannot write into {folder}: {error.strerror}.") from error


def _element(tag: str, parts: Iterable[str], attributes: Mapping[str, str] | None = None) -> Html:
    written = "".join(f' {name}="{join([value])}"' for name, value in (attributes or {}).items())
    return Html(f"<{tag}{written}>{join(parts)}</{tag}>")


def _picture(data: bytes, kind: str, caption: str, look: str) -> Html:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    picture = Html(f'<img class="{look}" alt="{html.escape(_shown(caption))}" src="{source}">')
    return _element("figure", [picture, _element("figcaption", [caption])])


def _shown(text: str) -> str:
    """Spell out control characters, such as those that turn the direction of writing."""
    return printable(text, kept="\n\xa0")


def _literal(text: str) -> str:
    return _shown(text).replace("$", r"\$")
