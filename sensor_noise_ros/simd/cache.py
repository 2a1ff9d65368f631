"""Where compiled kernels are kept.

Numba notices a change only in the file of the function that it caches, so a kernel could run with
stale code from the files that it calls. Each version of a module and what it imports therefore gets
a folder of its own, whichever package the module is in.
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
_KEPT_VERSIONS = 8
_IMPORT = re.compile(r"^(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
_SIMD = __name__.rpartition(".")[0]


@cache
def folder_for(module: str) -> Path:
    """Return the folder for the kernels of this very version of a module."""
    digest = hashlib.sha256()
    for name in sorted(_compiled_from(module)):
        digest.update(_source(name).encode())
    home = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
    root = Path(numba.config.CACHE_DIR or home, "sensor_noise_ros")
    folder = root / module / digest.hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for each in (folder, folder.parent):
            each.touch()
        _prune(root)
    return folder


def _compiled_from(module: str) -> set[str]:
    """Return a module, those that it imports, and so on through every module with kernels."""
    found, unread = {module}, [module]
    packages = module.partition(".")[0], _SIMD.partition(".")[0]
    while unread:
        name = unread.pop()
        if name == module or _SIMD in _source(name):
            new = {each for each in _imports(name) if each.partition(".")[0] in packages} - found
            found |= new
            unread += new
    return found


def _imports(module: str) -> set[str]:
    package, names = getattr(sys.modules.get(module), "__package__", None), set[str]()
    for origin, members, whole in _IMPORT.findall(_source(module)):
        with suppress(ImportError):
            base = resolve_name(origin or whole, package)
            inner = {f"{base}.{word}" for word in re.findall(r"\w+", members)} & sys.modules.keys()
            names |= inner or {base}
    return names


@cache
def _source(module: str) -> str:
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    return Path(path).read_text(encoding="utf-8") if path.endswith(".py") else ""


@cache
def _prune(root: Path) -> None:
    """Delete what has not been used for a month, and all but a module's newest versions."""
    stale_before = time.time() - _UNUSED_SECONDS
    for module in root.iterdir():
        versions = sorted(module.iterdir(), key=lambda each: each.stat().st_mtime, reverse=True)
        for number, each in [*enumerate(versions), (0, module)]:
            if number >= _KEPT_VERSIONS or each.stat().st_mtime < stale_before:
                shutil.rmtree(each, ignore_errors=True)
