"""Lay out what was found, as a page and as JSON."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import sensor_noise_ros
from sensor_noise_ros.tools import page
from sensor_noise_ros.tools.comparison.findings import Figure
from sensor_noise_ros.tools.comparison.streams import Stream
from sensor_noise_ros.tools.comparison.study import TopicComparison
from sensor_noise_ros.tools.rig_text import printable

FORMAT, VERSION = "sensor-noise comparison", 1
TITLE = "How two recordings differ"

_UNBROKEN = "\xa0"
_KINDS = {"imu": "IMU", "gnss": "GNSS"}
_MODES = {
    "paired": "B was made from A, so each message is set against its original.",
    "unpaired": "B is no copy of A, so only their distributions are compared. Those differ with "
    "the scene as well as with the sensor.",
    "identical": "The two are identical, in their bytes and their record times.",
    "empty": "There is nothing to compare.",
}
_TAKES_MILLI = re.compile(r"s|m|(rad|m)/.*")
# The figures that stand for a pair of topics in the overview, as far as it has them.
_HEADLINES = (
    *("psnr", "ssim", "depth_error", "labels_changed", "chamfer", "range_noise", "noise"),
    *("gyroscope_noise_density", "horizontal_error", "final_error", "frechet", "value_emd"),
    *("depth_emd", "range_emd", "gyroscope_step_emd", "step_emd", "speed_emd", "latency"),
)


@dataclass
class Report:
    """A whole comparison: the names of its sources, each pair of topics, and what else to know."""

    a: str
    b: str
    network: str | None
    studies: Sequence[TopicComparison]
    left_out: Sequence[str]
    notes: Sequence[str]

    def as_json(self) -> str:
        """Return the figures. What could not be measured is null."""
        whole = {
            "format": FORMAT,
            "version": VERSION,
            "program_version": sensor_noise_ros.__version__,
            "a": self.a,
            "b": self.b,
            "feature_network": self.network,
            "pairs": list(map(_described, self.studies)),
            "left_out": list(self.left_out),
            "notes": list(self.notes),
        }
        return json.dumps(_strict(whole), indent=1, allow_nan=False) + "\n"

    def as_html(self) -> str:
        """Return the page."""
        rows = [
            (
                page.join([page.link(_kind(each), f"pair-{at}"), page.small(each.route.a)]),
                each.mode,
                f"{len(each.pair.a):,}",
                f"{len(each.pair.b):,}",
                _headline(each),
            )
            for at, each in enumerate(self.studies)
        ]
        overview = page.table(("Sensor", "Compared", "In A", "In B", "B against A"), rows, (2, 3))
        sections = [_section(each, f"pair-{at}") for at, each in enumerate(self.studies)]
        if self.left_out:
            sections.append(page.section("Left out", *map(page.paragraph, self.left_out)))
        sources = page.strong("A"), f" is {self.a}, in blue. ", page.strong("B"), f" is {self.b}"
        footer = (
            f"Made by sensor-noise {sensor_noise_ros.__version__}. ± is one standard error. "
            "The same figures are in report.json."
        )
        return page.document(
            TITLE,
            page.paragraph(*sources, ", in orange. Their difference is green."),
            page.section("Overview", overview, *map(page.note, self.notes)),
            *sections,
            page.paragraph(footer),
        )


def summary(report: Report) -> str:
    """Return a line on each pair of topics and on each topic left out, fit for a terminal."""
    lines = [f"{_title(each)} ({each.mode}) {_headline(each)}".strip() for each in report.studies]
    lines = [line.replace(_UNBROKEN, " ") for line in lines]
    return "\n".join(map(printable, lines + [f"Left out: {line}" for line in report.left_out]))


def _headline(study: TopicComparison) -> str:
    """Return the two figures that say most about a pair of topics."""
    figures = [study.found.figures[key] for key in _HEADLINES if key in study.found.figures]
    told = [figure for figure in figures if math.isfinite(figure.between)][:2]
    lines = [f"{each.title} {_written(each, each.between)}" for each in told]
    both = [each for each in figures if math.isfinite(each.a + each.b) and not study.pair.matches]
    lines[:0] = [f"{e.title} {_written(e, e.b)} against {_written(e, e.a)}" for e in both[:1]]
    return " · ".join(lines[:2])


def _kind(study: TopicComparison) -> str:
    return _KINDS.get(study.route.kind, study.route.kind.title())


def _title(study: TopicComparison) -> str:
    return f"{_kind(study)} {study.route.a}"


def _section(study: TopicComparison, anchor: str) -> page.Html:
    def source(side: Stream) -> str:
        return f" {side.topic}" + (f", frame {side.frame}. " if side.frame else ". ")

    a, b = study.pair.sides
    about = page.strong("A"), source(a), page.strong("B"), source(b)
    found = study.found
    parts = [page.paragraph(*about, page.small(_MODES[study.mode])), *found.pictures]
    if found.figures:
        parts.append(_table(list(found.figures.values())))
    return page.section(_title(study), *parts, *map(page.note, found.notes), anchor=anchor)


def _table(figures: Sequence[Figure]) -> page.Html:
    between = [_written(each, each.between, each.uncertainty) for each in figures]
    columns: dict[str, Sequence[str]] = {
        "A": [_written(each, each.a) for each in figures],
        "B": [_written(each, each.b) for each in figures],
        "B against A": [text and page.strong(text) for text in between],
        "Rig": [_written(each, each.configured) for each in figures],
        "Parameter": [each.parameter for each in figures],
    }
    filled = {head: cells for head, cells in columns.items() if any(cells)}
    numeric = [at for at, head in enumerate(filled, 1) if head != "Parameter"]
    titles = [page.join([each.title, page.small(each.remark)]) for each in figures]
    rows = zip(titles, *filled.values(), strict=True)
    return page.table(["Figure", *filled], rows, numeric)


def _written(figure: Figure, value: float, uncertainty: float = math.nan) -> str:
    """Write a value to three digits, or to those that it is sure of, in a unit for its row."""
    if not math.isfinite(value):
        return ""
    unit, factor = figure.unit, 100.0 if figure.unit == "%" else 1.0
    row = figure.a, figure.b, figure.between, figure.configured
    if _TAKES_MILLI.fullmatch(unit) and not any(abs(each) >= 1 for each in row):
        unit, factor = f"m{unit}", 1e3
    value, uncertainty = round(value * factor, 6), round(uncertainty * factor, 6)
    if abs(value) >= 1e9:
        text = f"{value:.3g}"
    elif 0 < uncertainty < 1e9:
        places = _places(uncertainty / 3, 1)
        text = f"{round(value, places) + 0.0:,.{places}f} ± {uncertainty:,.{places}f}"
    else:
        text = f"{value + 0.0:,.{_places(value, 3)}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    return f"{text.replace('-', '−')}{'' if unit == '°' else _UNBROKEN}{unit}".strip()


def _places(value: float, digits: int) -> int:
    return max(digits - 1 - math.floor(math.log10(abs(value) or 1)), 0)


def _described(study: TopicComparison) -> dict[str, Any]:
    def source(side: Stream) -> dict[str, Any]:
        kind = side.recording.topics[side.topic].type
        return {"topic": side.topic, "type": kind, "frame": side.frame, "messages": len(side)}

    # Shares are stored as fractions, and only the page writes them as percentages.
    figures = {
        key: asdict(figure) | {"unit": figure.unit.replace("%", "fraction")}
        for key, figure in study.found.figures.items()
    }
    return {
        "sensor": study.route.kind,
        "mode": study.mode,
        "a": source(study.pair.a),
        "b": source(study.pair.b),
        "matched": len(study.pair.matches) if study.pair.matches else None,
        "figures": figures,
        "curves": study.found.curves,
        "notes": study.found.notes,
    }


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_strict, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
