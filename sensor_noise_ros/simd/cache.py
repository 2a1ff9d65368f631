"""Where compiled kernels are kept.

Numba notices a change only in the file of the function that it caches, so a kernel could run with
stale code or constants from other files. Each version of a module and what it imports therefore
gets a folder of its own, whichever packages those are in.
"""

import hashlib
import os
import re
import shutil
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import numba

_UNUSED_SECONDS = 30 * 86_400
# Only unindented imports count. Parsing every file instead would slow each start.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
# These have too many files to read, and nothing in them that a user edits.
_LIBRARIES = sys.stdlib_module_names | {"cv2", "llvmlite", "numba", "numpy", "scipy"}


@cache
def folder_for(module: str) -> Path | None:
    """Return the folder for the kernels of this very version of a module, if one can be written."""
    try:
        home = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(home, "sensor_noise_ros", f"{module}-{_version(module)}")
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
    except (OSError, RuntimeError):  # The latter is for a user who has no home.
        return None
    _prune(folder.parent)
    return folder if os.access(folder, os.W_OK) else None


def _version(module: str) -> str:
    """Return a digest of a module, those that it imports, and so on."""
    found, unread = {module}, [module]
    while unread:
        new = _imports(unread.pop()) - found
        found |= new
        unread += new
    sources = [numba.__version__.encode(), *map(_source, sorted(found))]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


def _imports(module: str) -> set[str]:
    """Return the names in a module's imports. Those that are not modules have no source."""
    package, names = getattr(sys.modules.get(module), "__package__", None), set[str]()
    for origin, members in _IMPORT.findall(_source(module).decode(errors="replace")):
        words = re.findall(r"[\w.]+", members)
        with suppress(ImportError):
            base = resolve_name(origin, package)
            names.update([base, *(f"{base}.{word}" for word in words)] if origin else words)
    return {name for name in names if name.partition(".")[0] not in _LIBRARIES}


def _source(module: str) -> bytes:
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    return _read(path) if path.endswith(".py") else b""


@cache
def _read(path: str) -> bytes:
    return Path(path).read_bytes()


@cache
def _prune(root: Path) -> None:
    """Delete the folders that no program has started with for a month."""
    for folder in root.glob("*"):
        # Another program may be pruning too.
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                shutil.rmtree(folder)
