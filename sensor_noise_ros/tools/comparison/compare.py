"""Compare two recordings, and write the report into a folder."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from sensor_noise_ros.bag.recording import open_recording
from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.tools import page
from sensor_noise_ros.tools.comparison.features import Network
from sensor_noise_ros.tools.comparison.report import FORMAT, TITLE, Report
from sensor_noise_ros.tools.comparison.streams import Pair, Stream, read_streams
from sensor_noise_ros.tools.comparison.study import READERS, study
from sensor_noise_ros.tools.comparison.topics import find_routes

PAGE, FIGURES = "report.html", "report.json"
# What the start of each file holds, if it is a report of ours.
_MARKS = {PAGE: (page.GENERATOR, f"<title>{TITLE}<"), FIGURES: (f'"format": "{FORMAT}"',)}


def compare_recordings(
    a: Path,
    b: Path,
    folder: Path,
    *,
    rig: Sequence[Configuration] = (),
    topics: Sequence[tuple[str, str]] = (),
    paired: bool | None = None,
    model: str | None = None,
    notes: Sequence[str] = (),
) -> Report:
    """Write `report.html` and `report.json`, and return what they say.

    Args:
        a: The clean or simulated recording.
        b: The degraded or real one, which may be the same.
        folder: Where to write. Only an earlier report there is replaced.
        rig: The sensors whose settings to put beside the measurements.
        topics: Topics of A and B to compare, beside those that pair by name.
        paired: Whether B was made from A. None: tell from the messages.
        model: The image model for the Fréchet distance.
        notes: Sentences for the top of the report.
    """
    refuse_strangers(folder)
    with ExitStack() as stack:
        first, second = (stack.enter_context(open_recording(path)) for path in (a, b))
        routes, left_out = find_routes(first, second, rig, topics)
        network = Network(model) if model else None
        if network and not any(route.kind == "camera" for route in routes):
            raise SensorNoiseError("--features needs images, but no camera's topics are paired.")
        pairs = [
            Pair(Stream(first, x, READERS.get(kind)), Stream(second, y, READERS.get(kind)))
            for x, y, kind, _ in routes
        ]
        read_streams(first, [pair.a for pair in pairs])
        read_streams(second, [pair.b for pair in pairs])
        studies = [study(*each, paired, network) for each in zip(routes, pairs, strict=True)]
    names = [each.path.resolve().name for each in (first, second)]
    if names[0] == names[1] and not first.path.samefile(second.path):
        names = [str(first.path), str(second.path)]
    report = Report(names[0], names[1], model, studies, left_out, notes)
    refuse_strangers(folder)
    page.write(folder, {FIGURES: report.as_json(), PAGE: report.as_html()})
    return report


def refuse_strangers(folder: Path) -> None:
    """Refuse a folder in which the report would replace anything but an earlier one."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise SensorNoiseError(f"Cannot write into {folder}: it is no folder.")
    for name, marks in _MARKS.items():
        path = folder / name
        if os.path.lexists(path) and not all(mark in _start_of(path) for mark in marks):
            raise SensorNoiseError(
                f"{path} exists and is no report of this command. Move it, or choose another --out."
            )


def _start_of(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(1000)
    except OSError as error:
        raise SensorNoiseError(f"Cannot read {path}: {error.strerror}.") from error
