"""Write a rig as commented YAML that ROS's parser, ours and YAML 1.1 readers all read alike."""

import re
import sys
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from sensor_noise_ros.params import listing
from sensor_noise_ros.params.configuration import Configuration

EVERY_SENSOR = "/**"

_WIDTH = 100
_REMARK_COLUMN = 48
_LONGEST_NAME = 80
_PLAIN = re.compile(r"[A-Za-z_/][A-Za-z0-9_/.*]*")
# Some reader takes each of these for a boolean, a number or nothing.
_RESERVED = re.compile(r"y|n|yes|no|true|false|on|off|null|nan|inf|infinity", re.IGNORECASE)


class Line(NamedTuple):
    """A parameter's value, and the comment beside it."""

    value: object
    remark: str = ""


@dataclass
class Block:
    """The parameters under one node's name, or under `EVERY_SENSOR`.

    Attributes:
        remarks: Comments above the block.
        warnings: The same, for what the user must not miss.
        omitted: Why the block is commented out, if it is.
    """

    name: str
    lines: dict[str, Line] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    omitted: str = ""

    def set(self, key: str, value: object, remark: str = "") -> None:
        """Give a parameter a value."""
        self.lines[key] = Line(value, remark)

    @property
    def values(self) -> dict[str, object]:
        """The parameters without their comments."""
        return {key: line.value for key, line in self.lines.items()}


def render(blocks: Iterable[Block], heading: Iterable[str] = ()) -> str:
    """Return the text of a rig. A block with no parameters leaves only its comments."""
    parts = [_comments(heading), *map(_block, blocks)]
    return "\n\n".join(filter(None, map("\n".join, parts)))


def node_name(text: str, taken: Collection[str] = ()) -> str:
    """Return a valid node name that resembles any text, and is none of those taken."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:_LONGEST_NAME]
    name = stem = stem if stem[:1].isalpha() else f"sensor_{stem}".rstrip("_")
    count = 1
    while name in taken:
        count += 1
        name = f"{stem}_{count}"
    return name


def printable(text: str, kept: str = "") -> str:
    """Spell out line breaks and control characters, which would end a comment or spoil a file."""
    return "".join(
        each if each.isprintable() or each in kept else ascii(each)[1:-1] for each in text
    )


def rounded(value: float, digits: int = 6) -> float:
    """Return a computed number with no more significant digits than are worth reading."""
    return float(f"{value:.{digits}g}")


def _block(block: Block) -> Iterator[str]:
    yield from _comments(block.remarks)
    yield from _comments(f"Warning: {warning}" for warning in block.warnings)
    if block.omitted:
        yield from _comments([f"Left out: {block.omitted}"])
    if not block.lines:
        return
    margin = "# " if block.omitted else ""
    yield f"{margin}{_scalar(block.name)}:"
    yield f"{margin}  ros__parameters:"
    for key, (value, remark) in block.lines.items():
        line = f"{margin}    {_scalar(key)}: {_scalar(value)}"
        yield f"{line:<{_REMARK_COLUMN}}  # {printable(remark)}" if remark else line


def _comments(paragraphs: Iterable[str]) -> Iterator[str]:
    for paragraph in paragraphs:
        lines = textwrap.wrap(
            printable(paragraph), _WIDTH - 2, break_long_words=False, break_on_hyphens=False
        )
        yield from (f"# {line}" for line in lines)


def _scalar(value: object) -> str:
    if isinstance(value, str):
        if _PLAIN.fullmatch(value) and not _RESERVED.fullmatch(value):
            return value
        style = "'" if '"' in value and value.isprintable() else '"'
        quoted = yaml.safe_dump(value, default_style=style, allow_unicode=True, width=sys.maxsize)
        return quoted.rstrip("\n")
    # PyYAML spells 1e-05 as 1.0e-05, which YAML 1.1 needs to see a number.
    return yaml.safe_dump(value).partition("\n")[0]


def describe(rig: Sequence[Configuration]) -> str:
    """Return every parameter of every sensor, with its unit and where its value comes from."""
    return render(map(_effective_block, rig))


def _effective_block(sensor: Configuration) -> Block:
    block = Block(sensor.name)
    for_ros = {key: value for key, value in sensor.chosen.items() if key not in sensor.values}
    for key, value in (sensor.values | for_ros).items():
        remarks = []
        if parameter := sensor.parameters.get(key):
            remarks += [parameter.unit] if parameter.unit else []
            if key != "severity" and sensor.scaled[key] != value:
                remarks.append(f"acts as {sensor.scaled[key]:.6g}")
        remarks += ["set"] if key in sensor.chosen else []
        block.set(key, value, ", ".join(remarks))
    block.set(listing.ORIGIN, listing.origin_of(sensor), "other lines count once you change them")
    return block
