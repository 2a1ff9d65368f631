"""Fast DDS's segments in `/dev/shm`: how large ours may be, and those that a killed run left."""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

FOLDER = Path("/dev/shm")
USUAL_BYTES = 64 << 20
_MORE_BYTES, _MOST_BYTES, _LEAST_BYTES = 16 << 20, 256 << 20, 16 << 20
# A container has only 64 MiB unless it is given more, and a process whose segment does not fit dies
# of a bus error. So room is left for the simulator's segment, and for the stack's.
_OTHERS_BYTES = 192 << 20
NO_ROOM = (
    f"{FOLDER} is nearly full, so Fast DDS keeps its defaults, which lose large best-effort "
    "messages. Give a container --ipc=host or --shm-size=1g."
)
_SEGMENT = re.compile(r"fast(rtps|dds)_[0-9a-f]{16}")
# A new segment is locked a moment after it is made.
_NEW_SECONDS = 1.0


def segment_bytes(sensors: int = 1, processes: int = 1) -> int:
    """Return the segment for a process with some sensors of large messages; zero for none.

    Args:
        sensors: How many such sensors it has.
        processes: How many processes of the rig have any, and share the room.
    """
    wanted = min(USUAL_BYTES + _MORE_BYTES * (sensors - 1), _MOST_BYTES) if sensors else 0
    if not FOLDER.exists():
        return wanted
    share = (shutil.disk_usage(FOLDER).free - _OTHERS_BYTES) // processes
    return min(wanted, share >> 20 << 20) if share >= _LEAST_BYTES else 0


def reclaim() -> None:
    """Delete this user's large segments whose process has died.

    A living process holds a lock on the file beside its segment. `fastdds shm clean` goes by that
    too, but is not on every system.
    """
    for lock in FOLDER.glob("fast*_el"):
        segment = lock.with_name(lock.name.removesuffix("_el"))
        with suppress(OSError), lock.open("rb") as file:
            import fcntl

            found = segment.stat()
            is_ours = found.st_uid == os.getuid() and found.st_size >= _LEAST_BYTES
            is_old = time.time() - os.fstat(file.fileno()).st_mtime > _NEW_SECONDS
            if _SEGMENT.fullmatch(segment.name) and is_ours and is_old:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                segment.unlink()
                lock.unlink()
