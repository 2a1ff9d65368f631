"""The manifest of a run: each sensor's settings, where it started, and every live change.

Rewriting it for each change would cost ever more. So while a sensor runs, its changes are appended
to a journal beside its log, which goes into the manifest at the end.
"""

import base64
import json
import os
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from filelock import FileLock

import sensor_noise_ros
from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.pipeline.pending import PendingMessage

FORMAT = 1
FILE_NAME = "manifest.json"
LOCK_NAME = ".manifest.lock"
# The extensions by which Numba, NumPy, BLAS and OpenCV choose their arithmetic, on x86 and on Arm.
_EXTENSIONS = frozenset({"sse4_2", "avx", "avx2", "fma", "avx512f", "asimd", "sve", "sve2"})


class Entry:
    """One sensor's part of the manifest, as it grows.

    Attributes:
        contents: What is stored, but for the changes.
        is_stale: Whether the contents are new. Whoever stores them clears it.
        unwritten: The journal's next lines. Whoever writes them removes them.
    """

    def __init__(
        self, configuration: Configuration, file_name: str, remapped: Mapping[str, str]
    ) -> None:
        self.contents: dict[str, Any] = {
            "sensor": configuration.kind,
            "log": file_name,
            "seed": configuration.settings.seed,
            "set": configuration.chosen,
            "remapped": dict(remapped),
            "effective": configuration.values,
            "scenarios": {},
            "start": None,
            "changes": [],
        }
        self.is_stale = False
        self.unwritten: list[str] = []
        self._scenario_zero_ns: int | None = None
        self._keep_scenario(configuration)

    def note(self, pending: PendingMessage) -> None:
        """Take what a message shows of the run."""
        tick = pending.tick
        if self.contents["start"] is None:
            zero_ns = tick.time_ns - tick.elapsed_ns
            self.contents["start"] = {"stamp_ns": tick.stamp_ns, "time_zero_ns": zero_ns}
            self.is_stale = True
        if pending.changes or pending.scenario_zero_ns != self._scenario_zero_ns:
            self._scenario_zero_ns = pending.scenario_zero_ns
            place = {"epoch": pending.epoch, "stamp_ns": tick.stamp_ns, "repeat": tick.repeat}
            change = {"set": pending.changes or {}, "scenario_zero_ns": pending.scenario_zero_ns}
            self.unwritten.append(json.dumps(place | change))
            self._keep_scenario(pending.resolved.configuration)

    def _keep_scenario(self, configuration: Configuration) -> None:
        if configuration.scenario:
            text = base64.b64encode(configuration.scenario.text).decode()
            self.is_stale |= self.contents["scenarios"].get(configuration.settings.scenario) != text
            self.contents["scenarios"][configuration.settings.scenario] = text


def journal_of(log: Path) -> Path:
    """Return the journal that goes with a sensor's log."""
    return log.with_suffix(".changes")


def changes_of(folder: Path, entry: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return a sensor's changes. They are in its journal if it still runs, or was killed."""
    journal = journal_of(folder / Path(entry["log"]).name)
    if not journal.exists():
        return list(entry["changes"])
    *whole_lines, _ = journal.read_bytes().split(b"\n")
    return list(map(json.loads, whole_lines))


def store(folder: Path, name: str, entry: dict[str, Any]) -> None:
    """Put a sensor's entry into the manifest, which all the nodes of a rig share."""
    path, draft = folder / FILE_NAME, folder / f".{FILE_NAME}.{os.getpid()}"
    with FileLock(folder / LOCK_NAME):
        sensors = read(path)["sensors"] if path.exists() else {}
        machine = {"versions": versions(), "processor": processor()}
        manifest = {"format": FORMAT, **machine, "sensors": sensors | {name: entry}}
        try:
            draft.write_text(json.dumps(manifest, indent=1), encoding="utf-8")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def read(path: Path) -> dict[str, Any]:
    """Return a manifest."""
    try:
        manifest = json.loads(path.read_bytes())
        found, _ = manifest["format"], manifest["sensors"].items()
    except OSError as error:
        raise SensorNoiseError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise SensorNoiseError(f"{path} is not the manifest of a truth log.") from error
    if found != FORMAT:
        raise SensorNoiseError(f"{path} has format {found!r}, but this release reads {FORMAT}.")
    return manifest


def versions() -> dict[str, str]:
    """Return the versions of all that could change a result."""
    found = {"sensor_noise_ros": sensor_noise_ros.__version__, "python": platform.python_version()}
    for package in ("numpy", "numba", "scipy", "opencv-python-headless", "pymap3d"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


@cache
def processor() -> str:
    """Return the processor's model and vector extensions, on which a result's last bits depend."""
    text = ""
    with suppress(OSError):
        text = Path("/proc/cpuinfo").read_text(encoding="utf-8", errors="replace")
    facts = dict(re.findall(r"^(.+?)\s*: (.*)", text, re.MULTILINE))
    # Arm's processors have a number in place of a name, and only Linux has that file.
    part = facts.get("CPU part") or ("" if facts else platform.processor())
    model = facts.get("model name") or f"{platform.machine()} {part}"
    flags = facts.get("flags") or facts.get("Features", "")
    extensions = " ".join(sorted(_EXTENSIONS.intersection(flags.split())))
    return model.strip() + (f" ({extensions})" if extensions else "")
