"""Run again what a manifest describes."""

import base64
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.models.timeline import Timeline
from sensor_noise_ros.sensors.degrader import Degrader
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.truth import manifest


class Replay:
    """One sensor's course: its settings, its first message, and its live changes.

    Attributes:
        configuration: The settings with which it started.
        later: Those after each change.
    """

    def __init__(self, name: str, entry: Mapping[str, Any], scenarios: Mapping[str, str]) -> None:
        def restored(values: Mapping[str, Any]) -> dict[str, Any]:
            kept = {key: value for key, value in values.items() if key != "log"}
            return kept | (
                {"scenario": scenarios[kept["scenario"]]} if kept.get("scenario") else {}
            )

        self.configuration = Configuration(
            entry["sensor"], name, restored(entry["set"]), is_replayed=True
        )
        self._start_ns = int(entry["start"]["stamp_ns"]) if entry["start"] else None
        self._changes = deque(
            (
                tuple(int(change[key]) for key in ("epoch", "stamp_ns", "repeat")),
                restored(change["set"]),
                change["scenario_zero_ns"],
            )
            for change in entry["changes"]
        )
        self.later = [self.configuration]
        for _, values, _ in self._changes:
            self.later.append(self.later[-1].updated(values))
        self._timeline: Timeline | None = None
        self._epoch = 0

    @property
    def was_fed(self) -> bool:
        """Whether the sensor got any message."""
        return self._start_ns is not None

    def prepare(self, degrader: Degrader, stamp_ns: int) -> bool:
        """Make the changes that a message was first to feel; tell whether the node had begun."""
        if self._timeline is None:
            if self._start_ns is None or stamp_ns < self._start_ns:
                return False
            self._timeline = Timeline()
        elif self._timeline.ends_at(stamp_ns):
            self._timeline, self._epoch = Timeline(), self._epoch + 1
        place = (self._epoch, stamp_ns, self._timeline.advance(stamp_ns, 0).repeat)
        while self._changes and self._changes[0][0] <= place:
            _, values, zero_ns = self._changes.popleft()
            degrader.update(values)
            if zero_ns is not None:
                degrader.start_scenario(zero_ns)
        return True


def load_replays(path: Path, scratch: Path) -> tuple[list[Replay], list[str]]:
    """Return a log's sensors, and a note on each thing that could make the replay differ.

    Args:
        path: The manifest, or its folder.
        scratch: A folder for the scenarios as they were then.
    """
    path = path / manifest.FILE_NAME if path.is_dir() else path
    contents = manifest.read(path)
    try:
        replays = []
        for number, (name, entry) in enumerate(contents["sensors"].items()):
            entry["changes"] = manifest.changes_of(path.parent, entry)
            replays.append(
                Replay(name, entry, _unpacked(entry["scenarios"], scratch / str(number)))
            )
        return replays, list(_differences(contents, replays))
    except SensorNoiseError as error:
        raise SensorNoiseError(f"{path}: {error}") from error
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        raise SensorNoiseError(f"{path} is damaged: {error!r}.") from error


def _unpacked(scenarios: Mapping[str, str], folder: Path) -> dict[str, str]:
    folder.mkdir()
    paths = {source: folder / f"{number}.yaml" for number, source in enumerate(scenarios)}
    for source, path in paths.items():
        path.write_bytes(base64.b64decode(scenarios[source]))
    return {source: str(path) for source, path in paths.items()}


def _differences(contents: Mapping[str, Any], replays: list[Replay]) -> Iterator[str]:
    for package, now in manifest.versions().items():
        if (then := contents["versions"].get(package, now)) != now:
            yield f"The run had {package} {then}, and this is {now}: results may differ."
    for replay in replays:
        name, values = replay.configuration.name, replay.configuration.values
        for key, then in contents["sensors"][name]["effective"].items():
            if key not in ("log", "scenario") and values.get(key) != then:
                yield f"{name}: '{key}' was {then!r} in the run, but is {values.get(key)!r} now."
