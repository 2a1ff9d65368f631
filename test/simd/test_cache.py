"""A cached kernel is never stale, and the cache neither grows for ever nor is needed."""

import os
import shutil
import subprocess
import sys
import time
from importlib import import_module, invalidate_caches

import numba
import pytest

from sensor_noise_ros.simd import cache

KERNELS = "from sensor_noise_ros.simd.kernel import inline_kernel, kernel\n"
FILES = {
    "own/__init__.py": "",
    "own/main.py": f"{KERNELS}from . import (\n    called,\n)\nfrom other import OFFSET\n"
    "@kernel\ndef answer():\n    return called.part() + OFFSET\n",
    "own/called.py": f"{KERNELS}import math, own.derived\n"
    "@inline_kernel\ndef part():\n    return 1 * own.derived.SCALE\n",
    "own/derived.py": "from own.base import BASE\nSCALE = 10 * BASE\n",
    "own/base.py": "BASE = 1\n",
    "own/unrelated.py": "VALUE = 1\n",
    "other/__init__.py": "from .values import OFFSET\n",
    "other/values.py": "OFFSET = 1\n",
}


def forget():
    for name in [name for name in sys.modules if name.partition(".")[0] in ("own", "other")]:
        del sys.modules[name]
    for function in (cache.folder_for, cache._read, cache._prune):
        function.cache_clear()
    invalidate_caches()


def started():
    """Return the kernel, as a new program would find it."""
    forget()
    import_module("own.unrelated")
    return import_module("own.main").answer


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield tmp_path / "cache" / "sensor_noise_ros"
    forget()


@pytest.mark.usefixtures("root")
@pytest.mark.parametrize(
    ("name", "expected"),
    [("own/called.py", 21), ("own/base.py", 21), ("other/values.py", 12), ("own/unrelated.py", 11)],
)
def test_only_an_edit_of_what_a_kernel_uses_compiles_it_again(tmp_path, name, expected):
    assert started()() == 11
    (tmp_path / name).write_text(FILES[name].replace(" 1", " 2"))
    answer = started()
    assert answer() == expected
    assert bool(answer.stats.cache_hits) == (name == "own/unrelated.py")


def test_folders_unused_for_a_month_are_deleted(root):
    started()()
    (in_use,) = root.iterdir()
    days = {"0123456789abcdef": 31, "own.main-0123456789abcdef": 31, "own.main-recent": 29}
    for name in days:
        (root / name / "kernels").mkdir(parents=True)
    (root / "stray").touch()
    for name, age in (days | {in_use.name: 31, "stray": 31}).items():
        os.utime(root / name, (time.time() - age * 86_400,) * 2)
    answer = started()
    assert {each.name for each in root.iterdir()} == {in_use.name, "own.main-recent", "stray"}
    assert answer() == 11
    assert answer.stats.cache_hits


def test_a_running_program_outlives_its_folder(root):
    answer = started()
    shutil.rmtree(root)
    assert answer() == 11


def test_kernels_compile_with_nowhere_to_cache_them(root, tmp_path):
    # A file in the way stops even the superuser.
    root.parent.touch()
    assert started()() == 11
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.usefixtures("root")
def test_the_users_own_kernels_keep_their_cache():
    started()
    assert not numba.config.CACHE_DIR


def test_the_folder_does_not_depend_on_what_else_was_imported():
    module = "sensor_noise_ros.sensors.lidar.models.range_noise"
    import_module("sensor_noise_ros.sensors.lidar.sensor")
    code = f"import {module}, {cache.__name__} as c; print(c.folder_for('{module}'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(
        cache.folder_for(module)
    )
