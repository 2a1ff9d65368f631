"""Writes one sensor's truth log on a thread of its own."""

import copy
import queue
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.pipeline.pending import PendingMessage
from sensor_noise_ros.truth import manifest
from sensor_noise_ros.truth.lines import LineFile

_MOST_QUEUED_LINES = 20_000
_POLL_SECONDS = 0.2


def log_path(configuration: Configuration) -> Path:
    """Return the file of a sensor's log."""
    name = configuration.name[1:].replace("/", ".")
    return Path(configuration.settings.log).expanduser() / f"{name}.jsonl"


def refuse_existing_log(configuration: Configuration) -> None:
    """Refuse to write over an earlier run's log."""
    if not configuration.settings.log:
        return
    log = log_path(configuration)
    for path in (log, manifest.journal_of(log)):
        if path.exists():
            raise SensorNoiseError(f"{path} exists already. Give the log a new folder.")


class TruthLog:
    """Appends lines to a sensor's file, and keeps its entry in the manifest current.

    Args:
        configuration: The sensor, whose `log` names the folder.
        waits: Whether a slow disk holds up the caller. If not, lines are lost and counted.
        remapped: The topics that ROS has remapped, by the parameter that names each.

    Attributes:
        failure: Why a write last failed. Whoever reports it may clear it.
    """

    def __init__(
        self,
        configuration: Configuration,
        *,
        waits: bool,
        remapped: Mapping[str, str] | None = None,
    ) -> None:
        refuse_existing_log(configuration)
        self.path, self.failure = log_path(configuration), ""
        self._name, self._waits = configuration.name, waits
        self._entry = manifest.Entry(configuration, self.path.name, remapped or {})
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            manifest.store(self.path.parent, self._name, self._entry.contents)
            self._file = LineFile(self.path)
        except OSError as error:
            raise SensorNoiseError(self._reason(error)) from error
        self._lines: queue.Queue[str] = queue.Queue(_MOST_QUEUED_LINES)
        self._unqueued = self._unwritten = 0
        self._entry_lock = threading.Lock()
        self._journal: LineFile | None = None
        self._wake, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="truth log", daemon=True)
        self._thread.start()

    @property
    def lost(self) -> int:
        """How many lines a slow or full disk has cost."""
        return self._unqueued + self._unwritten

    def note(self, pending: PendingMessage) -> None:
        """Note a message's live changes, which are never lost."""
        with self._entry_lock:
            self._entry.note(pending)

    def add(self, line: str) -> None:
        """Queue a line."""
        if self._lines.qsize() > _MOST_QUEUED_LINES // 2:
            self._wake.set()
        try:
            self._lines.put(line, block=self._waits)
        except queue.Full:
            self._unqueued += 1

    def close(self) -> None:
        """Write what is left. A log that does not wait gives a stalled disk three seconds."""
        self._closing = True
        self._wake.set()
        self._thread.join(None if self._waits else 3.0)

    def _run(self) -> None:
        is_last = False
        with self._file.stream:
            while not is_last:
                self._wake.wait(_POLL_SECONDS)
                self._wake.clear()
                is_last = self._closing
                with self._noting_failure():
                    self._write_lines([self._lines.get() for _ in range(self._lines.qsize())])
                with self._noting_failure():
                    self._write_progress()
        if self._journal:
            self._journal.stream.close()
        with self._noting_failure():
            self._conclude()

    def _write_lines(self, lines: list[str]) -> None:
        try:
            self._file.append(lines)
        except OSError:
            self._unwritten += len(lines)
            raise

    def _write_progress(self) -> None:
        """Write what is new of the entry. What fails stays for the next time."""
        entry = self._entry
        with self._entry_lock:
            contents = copy.deepcopy(entry.contents) if entry.is_stale else None
            changes = entry.unwritten.copy()
        # The entry goes first, as a change may name one of its scenarios.
        if contents:
            manifest.store(self.path.parent, self._name, contents)
            with self._entry_lock:
                entry.is_stale = entry.contents != contents
        if changes:
            self._journal = self._journal or LineFile(manifest.journal_of(self.path))
            self._journal.append(changes)
            with self._entry_lock:
                del entry.unwritten[: len(changes)]

    def _conclude(self) -> None:
        """Fold the journal into the manifest, and say there that the log is whole."""
        folder, contents = self.path.parent, self._entry.contents
        ending = {"changes": manifest.changes_of(folder, contents), "complete": not self.lost}
        manifest.store(folder, self._name, contents | ending)
        manifest.journal_of(self.path).unlink(missing_ok=True)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, SensorNoiseError) as error:
            self.failure = self._reason(error)

    def _reason(self, error: Exception) -> str:
        return f"Cannot write the truth log {self.path}: {getattr(error, 'strerror', error)}."
