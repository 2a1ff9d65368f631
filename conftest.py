"""Keep launch_testing's plug-in to the modules that are its own.

It imports every module while pytest still looks for them. One that skips itself then, for want of
Gazebo for example, would skip the whole run.
"""

import os
from pathlib import Path

import pytest

_IS_BUILT = any(
    Path(prefix, "share", "sensor_noise_ros").exists()
    for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
)


def _is_plain(path: Path) -> bool:
    is_launch_test = _IS_BUILT and b"mark.launch_test" in path.read_bytes()
    return path.name.startswith("test_") and not is_launch_test


# Humble has pytest 6, which names the path differently.
if pytest.__version__.startswith("6."):

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(path: object, parent: object) -> pytest.Module | None:
        """Collect a plain module as pytest itself does."""
        is_plain = _is_plain(Path(str(path)))
        return pytest.Module.from_parent(parent, fspath=path) if is_plain else None

else:

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makemodule(module_path: Path, parent: object) -> pytest.Module | None:
        """Collect a plain module as pytest itself does."""
        is_plain = _is_plain(module_path)
        return pytest.Module.from_parent(parent, path=module_path) if is_plain else None
