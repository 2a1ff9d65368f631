"""Write a rosbag2 folder that appears whole or not at all."""

import os
import sqlite3
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from sensor_noise_ros.bag import metadata
from sensor_noise_ros.bag.contents import (
    BATCH_BYTES,
    NO_ENVELOPE,
    OVERHEAD_BYTES,
    Dialect,
    Envelope,
    Extra,
    Outgoing,
    Payload,
    Topic,
)
from sensor_noise_ros.bag.mcap_writer import McapWriter
from sensor_noise_ros.bag.sqlite_file import SqliteWriter
from sensor_noise_ros.errors import BagError

# Frames come in bursts when their odometry arrives, and should not each wait for the disk.
_MOST_BATCHES = 4
# A smaller bag stays in the page cache, for whoever reads it next.
_CACHED_BYTES = 32 * 2**20
_EXTRAS_FILE = "attachments.mcap"


class BagWriter:
    """Takes messages in time order, and stores batches on a thread while the next are made."""

    def __init__(self, target: Path, file: Path, storage: McapWriter | SqliteWriter) -> None:
        self.counts: Counter[str] = Counter()
        self.span_ns: tuple[int, int] | None = None
        self._target, self._file, self._storage = target, file, storage
        self._released_size = 0
        self._batch: list[Outgoing] = []
        self._batch_bytes = 0
        self._thread = ThreadPoolExecutor(1, "bag writer")
        self._storing: deque[Future[None]] = deque()

    def write(
        self, record_ns: int, topic: str, data: Payload, envelope: Envelope = NO_ENVELOPE
    ) -> None:
        """Append a message."""
        self._batch.append((record_ns, topic, data, envelope))
        self._batch_bytes += len(data) + OVERHEAD_BYTES
        if self._batch_bytes >= BATCH_BYTES:
            self._hand_over()

    def flush(self) -> None:
        """Wait until every message is stored."""
        self._hand_over()
        self._wait(0)

    def close(self) -> None:
        """Let go of the file, whatever state it is in."""
        self._thread.shutdown(cancel_futures=True)
        with suppress(OSError, sqlite3.Error):
            self._storage.close()

    def _hand_over(self) -> None:
        self._wait(_MOST_BATCHES - 1)
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        if batch:
            self.counts.update(record[1] for record in batch)
            self.span_ns = (self.span_ns[0] if self.span_ns else batch[0][0], batch[-1][0])
            self._storing.append(self._thread.submit(self._store, batch))

    def _store(self, batch: list[Outgoing]) -> None:
        self._storage.write(batch)
        if (size := self._file.stat().st_size) >= self._released_size + _CACHED_BYTES:
            self._released_size = size
            _release_cache(self._file)

    def _wait(self, batches_left: int) -> None:
        while len(self._storing) > batches_left:
            with _writing(self._target):
                self._storing.popleft().result()


@contextmanager
def new_bag(
    target: Path, topics: Sequence[Topic], dialect: Dialect, extras: Iterable[Extra] = ()
) -> Iterator[BagWriter]:
    """Build a bag in a hidden folder beside the target, and rename it if all goes well."""
    refuse_existing(target)
    kind = McapWriter if dialect.storage == "mcap" else SqliteWriter
    file_name = f"{target.name}_0{kind.suffix}"
    with ExitStack() as stack:
        with _writing(target):
            beside = next(folder for folder in target.absolute().parents if folder.exists())
            prefix = f".unfinished-{target.name[:50]}-"
            hidden = stack.enter_context(TemporaryDirectory(prefix=prefix, dir=beside))
            # The temporary folder itself is private, which the bag should not be.
            folder = Path(hidden, "bag")
            folder.mkdir()
            storage = kind(folder / file_name, topics, dialect)
        writer = BagWriter(target, folder / file_name, storage)
        stack.callback(writer.close)
        with _writing(target):
            _keep_extras(iter(extras), storage, folder)

        yield writer

        writer.flush()
        counted = [replace(topic, count=writer.counts[topic.name]) for topic in topics]
        description = metadata.describe(dialect, file_name, counted, *(writer.span_ns or (0, 0)))
        with _writing(target):
            storage.finish(description)
            storage.close()
            (folder / metadata.FILE_NAME).write_text(metadata.dump({metadata.ROOT: description}))
            refuse_existing(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            folder.rename(target)


def refuse_existing(target: Path) -> None:
    """Refuse a target that is in the way, be it an empty folder or a broken link."""
    if os.path.lexists(target):
        raise BagError(f"{target} already exists. Remove it, or choose another name.")


def _keep_extras(extras: Iterator[Extra], storage: McapWriter | SqliteWriter, folder: Path) -> None:
    """Store attachments and metadata records: in a file of their own, if the bag is not MCAP."""
    if isinstance(storage, McapWriter):
        for extra in extras:
            storage.add_extra(extra)
    elif first := next(extras, None):
        with closing(McapWriter(folder / _EXTRAS_FILE, [], Dialect("mcap"))) as beside:
            _keep_extras(chain([first], extras), beside, folder)
            beside.finish({})


def _release_cache(file: Path) -> None:
    """Have the system start to write a file out, and reuse the memory of what is written.

    A large bag would push all else out of the page cache. And in a virtual machine, fresh pages
    can take longer than degrading what goes into them.
    """
    if hasattr(os, "posix_fadvise"):
        with file.open("rb", buffering=0) as stream:
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise BagError(f"Cannot write {target}: {cause}.") from error
