"""Read a file that rosbag2 compressed as a whole, through a temporary copy."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import zstandard

from sensor_noise_ros.bag import sqlite_file
from sensor_noise_ros.bag.contents import StorageFile
from sensor_noise_ros.errors import BagError

MAGIC = b"\x28\xb5\x2f\xfd"
_OPEN_FILES = Path("/proc/self/fd")
# Bytes 18 and 19 of a database that does not look for a write-ahead log beside it.
_WITHOUT_LOG = b"\1\1"


def open_packed(
    path: Path, open_file: Callable[[Path, ExitStack], StorageFile], stack: ExitStack
) -> StorageFile:
    """Unpack a file, and open the copy. On Linux it has no name, so even SIGKILL removes it."""
    with zstandard.open(path) as source:
        start = source.read(len(sqlite_file.MAGIC) + 4)
        try:
            copy = Path(stack.enter_context(TemporaryDirectory()), path.stem)
            sink = stack.enter_context(copy.open("wb", buffering=0))
            database = None
            if _OPEN_FILES.is_dir():
                # SQLite opens a file only by its name, but reads it no sooner than it must.
                if start.startswith(sqlite_file.MAGIC):
                    uri = f"{copy.as_uri()}?mode=ro&nolock=1"
                    database = sqlite3.connect(uri, uri=True, check_same_thread=False)
                    stack.enter_context(closing(database))
                    start = start[: -len(_WITHOUT_LOG)] + _WITHOUT_LOG
                shutil.rmtree(copy.parent)
                copy = _OPEN_FILES / str(sink.fileno())
            with copy.open("wb") as buffered:
                buffered.write(start)
                shutil.copyfileobj(source, buffered, 2**20)
        except OSError as error:
            raise BagError(
                f"Cannot unpack {path} in {gettempdir()}: {error.strerror}. "
                "TMPDIR chooses the place."
            ) from error
    try:
        return sqlite_file.SqliteFile(copy, database) if database else open_file(copy, stack)
    except BagError as error:
        raise BagError(str(error).replace(str(copy), str(path))) from error
