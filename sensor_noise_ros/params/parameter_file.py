"""The blocks of a ROS 2 parameter file, as rcl's own parser finds them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sensor_noise_ros.errors import SettingsError, suggestion
from sensor_noise_ros.params.declaration import Value
from sensor_noise_ros.params.yaml_node import YamlNode, read_documents

_MARKER = "ros__parameters"


class PlacedValue(NamedTuple):
    """A value, and the place where the file gives it."""

    value: Value
    place: str


class FileBlock(NamedTuple):
    """The parameters under one node name or wildcard."""

    place: str
    entries: dict[str, PlacedValue]


def read_parameter_file(path: Path) -> dict[str, FileBlock]:
    """Return a file's blocks in the order in which ROS applies them, by the name as it is spelt."""
    blocks: dict[str, FileBlock] = {}
    for name, parameters in written_blocks(path):
        block = blocks.setdefault(name, FileBlock(parameters.place, {}))
        for leaf in parameters.leaves():
            block.entries[leaf.name] = PlacedValue(leaf.value(), leaf.place)
    return blocks


def written_blocks(path: Path) -> Iterator[tuple[str, YamlNode]]:
    """Yield a file's blocks as they are written, with their names, which may repeat."""
    for document in read_documents(path):
        yield from _blocks(document, [])


def _blocks(piece: YamlNode, names: list[str]) -> Iterator[tuple[str, YamlNode]]:
    if not piece.is_mapping:
        hint = suggestion(names[-2], [_MARKER]) if len(names) > 1 else ""
        found = f"'{names[-1]}' stands" if names else "This stands"
        raise SettingsError(f"{piece.place}: {found} outside a sensor's '{_MARKER}:'.{hint}")
    for pair in piece.pairs():
        if pair.name != _MARKER:
            yield from _blocks(pair, [*names, pair.name])
        elif names:
            yield "/".join(names).replace("//", "/"), pair
        else:
            raise pair.refusal("needs a sensor's name above it")
