"""The Fast DDS profile that lets large messages through."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

from sensor_noise_ros.nodes import shared_memory
from sensor_noise_ros.nodes.context import require_ros

# The major versions of rclpy. Jazzy and Iron lie between.
_HUMBLE, _KILTED = 3, 9
# Kilted has Fast DDS 3, which renamed the variable.
_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_USERS_OWN = (*_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
_DEFAULT_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


def setting() -> tuple[str, str]:
    """Return the variable that this ROS reads, and the profile that suits how far it may reach."""
    local = os.environ.get("ROS_LOCALHOST_ONLY") == "1" or (
        os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
        # Humble does not know the range, and so adds no transport.
        and _rclpy_major() > _HUMBLE
    )
    profile = Path(__file__).with_name("fastdds_localhost.xml" if local else "fastdds.xml")
    return _VARIABLES[_rclpy_major() >= _KILTED], str(profile)


def environment() -> dict[str, str]:
    """Return the variables that apply the profile: none if the user has set up Fast DDS."""
    has_room = shared_memory.segment_bytes() == shared_memory.USUAL_BYTES
    return dict([setting()]) if has_room and not _is_users_own() else {}


@contextmanager
def profiled(segment_bytes: int | None = None) -> Iterator[None]:
    """Apply the profile to the first node and the processes that are made in a block."""
    segment_bytes = shared_memory.segment_bytes() if segment_bytes is None else segment_bytes
    if not segment_bytes or _is_users_own():
        yield
        return
    variable, path = setting()
    with ExitStack() as stack:
        if segment_bytes != shared_memory.USUAL_BYTES:
            text = (
                Path(path).read_text().replace(str(shared_memory.USUAL_BYTES), str(segment_bytes))
            )
            # In a container, this may be the only place that can be written.
            folder = tempfile.TemporaryDirectory(
                dir=shared_memory.FOLDER if shared_memory.FOLDER.exists() else None
            )
            path = str(Path(stack.enter_context(folder), "profile.xml"))
            Path(path).write_text(text)
        os.environ[variable] = path
        stack.callback(os.environ.pop, variable)
        yield


def _is_users_own() -> bool:
    return any(map(os.environ.get, _USERS_OWN)) or any(Path(e).exists() for e in _DEFAULT_FILES)


def isolate() -> None:
    """Keep this process and its children on loopback, in a ROS domain chosen at random."""
    is_humble = _rclpy_major() <= _HUMBLE
    for name in (*_USERS_OWN, "ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    os.environ.update(
        {"ROS_LOCALHOST_ONLY": "1"}
        if is_humble
        else {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"},
        # Users tend to have low ids, and those above 101 share ports with other programs.
        ROS_DOMAIN_ID=str(50 + secrets.randbelow(52)),
    )


def _rclpy_major() -> int:
    require_ros()
    return int(version("rclpy").partition(".")[0])
