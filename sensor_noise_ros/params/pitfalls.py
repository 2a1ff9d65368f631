"""Where ROS reads a parameter file differently from how its author probably meant it."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from sensor_noise_ros.errors import SettingsError, SettingsWarning
from sensor_noise_ros.params import names
from sensor_noise_ros.params.parameter_file import written_blocks
from sensor_noise_ros.params.yaml_node import YamlNode, warn_if_octal

_Lines = Sequence[YamlNode]


def check_file(path: Path, node: str = "") -> None:
    """Refuse a sensor that another replaces, and warn of values that do not count as written.

    Args:
        path: The file.
        node: The one node that matters, if the file may hold others that are no sensors.
    """
    # ROS applies all the blocks of one spelling in the place of the first.
    spelt: dict[str, list[_Lines]] = {}
    for spelling, block in written_blocks(path):
        spelt.setdefault(spelling, []).append(list(block.leaves()))
    blocks = [(names.absolute(key), lines) for key, each in spelt.items() for lines in each]
    for name in [node] if node else dict.fromkeys(key for key, _ in blocks if "*" not in key):
        _refuse_copy(name, [lines for pattern, lines in blocks if pattern == name])
        applied = [(pattern, lines) for pattern, lines in blocks if names.matches(pattern, name)]
        _warn_of_replaced(name, applied)


def check_node_files(arguments: Sequence[str], node: str) -> None:
    """Check the parameter files on a node's command line."""
    for option, path in pairwise(arguments):
        # A pipe cannot be read again, and a file for other nodes too need not be a valid rig.
        if option == "--params-file" and Path(path).is_file() and _is_readable(Path(path)):
            check_file(Path(path), node)


def _is_readable(path: Path) -> bool:
    with suppress(SettingsError):
        for _, block in written_blocks(path):
            block.pairs()
        return True
    return False


def _refuse_copy(name: str, blocks: Iterable[_Lines]) -> None:
    """A block may add to an earlier one, or change its input, but not describe a sensor again."""
    lines = [line for block in blocks for line in block]
    kinds = [line for line in lines if line.name == "sensor"]
    inputs = [line for line in lines if line.name == "input"]
    kinds_differ = len({line.text() for line in kinds}) > 1
    # With no kind at all, a wildcard gives it.
    if kinds_differ or (len(inputs) > 1 and len(kinds) != 1):
        first, second, *_ = kinds if kinds_differ else inputs
        raise SettingsError(
            f"{second.place}: {name} already has its '{first.name}' from line {first.line}, so one "
            "sensor would replace the other. Give each sensor a block with a name of its own."
        )


def _warn_of_replaced(name: str, blocks: Iterable[tuple[str, _Lines]]) -> None:
    latest: dict[str, tuple[str, YamlNode]] = {}
    for pattern, lines in blocks:
        for line in (each for each in lines if each.has_value):
            warn_if_octal(line)
            earlier_pattern, earlier = latest.get(line.name, ("", line))
            latest[line.name] = pattern, line
            if earlier_pattern != name or earlier.value() == line.value():
                continue
            remedy = "Remove one of them."
            if pattern != name:
                remedy = f"The later block wins, so put '{pattern}' first to keep the sensor's own."
            warnings.warn(
                f"{line.place}: '{line.name}: {line.text()}' replaces the {earlier.text()} that "
                f"{name} has in line {earlier.line}. {remedy}",
                SettingsWarning,
                stacklevel=1,
            )
