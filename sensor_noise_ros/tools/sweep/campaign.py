"""A campaign file, checked against its rig and its bag before anything runs."""

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from sensor_noise_ros.bag import metadata
from sensor_noise_ros.bag.plan import Plan
from sensor_noise_ros.bag.recording import Recording, open_recording
from sensor_noise_ros.errors import BagError, SettingsError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.declaration import Value
from sensor_noise_ros.params.rig import as_typed, read_rig, with_changes
from sensor_noise_ros.params.scenario import library
from sensor_noise_ros.params.yaml_node import YamlNode, blamed_on, read_document
from sensor_noise_ros.tools.sweep.bisection import Bisection, read_bisection
from sensor_noise_ros.tools.sweep.command import Command, read_command
from sensor_noise_ros.tools.sweep.runs import Changes, Run, describe
from sensor_noise_ros.tools.sweep.verdict import Limit, read_limits

_REQUIRED = ("rig", "bag", "command")
_OPTIONAL = ("scenario", "grid", "bisect", "seeds", "clean", "timeout", "metrics", "limits")
_KEYS = (*_REQUIRED, *_OPTIONAL, "allow_failures", "max_runs", "output")
_MOST_RUNS = 1000


@dataclass(frozen=True)
class Campaign:
    """What a campaign file says, with absolute paths. `sensors` is the rig under the scenario."""

    path: Path
    rig: Path
    bag: Path
    scenario: str
    sensors: Sequence[Configuration]
    grid: Mapping[str, Sequence[Value]]
    bisection: Bisection | None
    seeds: Sequence[int]
    clean: Run
    command: Command
    limits: Sequence[Limit]
    allow_failures: bool
    output: Path

    @property
    def points(self) -> list[Changes]:
        """Every combination of the grid's values. Without a grid there is one, which is empty."""
        return [tuple(zip(self.grid, each, strict=True)) for each in product(*self.grid.values())]

    @property
    def keys(self) -> list[str]:
        """The parameters that vary, the bisected one last."""
        return [*self.grid, *([self.bisection.key] if self.bisection else [])]

    @property
    def most_runs(self) -> int:
        """The number of runs, the clean one included, if no bisection ends early."""
        each = self.bisection.most_runs if self.bisection else 1
        return 1 + math.prod(map(len, self.grid.values())) * len(self.seeds) * each

    def outline(self) -> str:
        """Say what a sweep would do."""
        lines = [f"Command: {shlex.join(self.command.words)}"]
        lines.append(f"Timeout: {self.command.timeout:g} s")
        lines += [f"Limit: {limit}" for limit in self.limits]
        lines.append(f"Clean: {describe(self.clean.changes)}")
        lines += [f"Grid: {describe(point)}" for point in self.points if point]
        if bisection := self.bisection:
            ends = ", ".join(map(str, bisection.fixed))
            lines.append(f"Bisect: {bisection.key} at {ends}, then {bisection.steps} steps")
        lines.append(f"Seeds: {', '.join(map(str, self.seeds))}")
        return "\n".join([*lines, f"Up to {self.most_runs} runs."])


def load_campaign(path: Path) -> Campaign:
    """Read a campaign, and refuse it if any of its runs could not start."""
    fields = read_document(path).fields(_KEYS, _REQUIRED)
    folder = path.absolute().parent.resolve()
    rig, bag = (_existing(fields[key], folder) for key in ("rig", "bag"))
    bag = bag.parent if bag.name == metadata.FILE_NAME else bag
    sensors, scenario = read_rig(rig), ""
    if "scenario" in fields:
        scenario = _scenario(fields["scenario"], folder)
        with blamed_on(fields["scenario"].place):
            sensors = read_rig(rig, {"scenario": scenario})

    grid = _axes(fields["grid"], sensors, folder) if "grid" in fields else {}
    bisection = read_bisection(fields["bisect"], sensors) if "bisect" in fields else None
    if bisection and bisection.key in grid:
        raise fields["bisect"].refusal(f"varies '{bisection.key}', which the grid does too")
    seeds = _seeds(fields["seeds"]) if "seeds" in fields else [0]
    command = read_command(fields, folder)
    if "limits" in fields and command.source == "none":
        raise fields["limits"].refusal(
            "needs metrics: put {result} in the command, or add 'metrics: last_line'"
        )
    output = _path(fields["output"], folder) if "output" in fields else None
    campaign = Campaign(
        folder / path.name,
        rig,
        bag,
        scenario,
        sensors,
        grid,
        bisection,
        seeds,
        Run(_clean(fields.get("clean"), sensors, folder), seeds[0], is_clean=True),
        command,
        read_limits(fields["limits"]) if "limits" in fields else [],
        "allow_failures" in fields and fields["allow_failures"].flag(),
        output or folder / f"{path.stem}_results",
    )
    _check(campaign, fields, str(path))
    return campaign


def _check(campaign: Campaign, fields: dict[str, YamlNode], file: str) -> None:
    def place(*keys: str) -> str:
        return next((fields[key].place for key in keys if key in fields), file)

    most = fields["max_runs"].number(1, 100_000) if "max_runs" in fields else _MOST_RUNS
    if campaign.most_runs > most:
        raise SettingsError(
            f"{place('max_runs', 'grid', 'seeds')}: This takes up to {campaign.most_runs} runs, "
            f"but 'max_runs' is {most:g}. Raise it, or sweep less."
        )
    if campaign.output.is_relative_to(campaign.bag):
        raise SettingsError(f"{place('output')}: The results cannot go inside the bag.")
    ends = campaign.bisection.ends if campaign.bisection else [()]
    try:
        with open_recording(campaign.bag) as recording:
            _check_run(campaign, campaign.clean, recording, place("clean", "bag"))
            for point, end in product(campaign.points, ends):
                run = Run(point + end, campaign.seeds[0])
                _check_run(campaign, run, recording, place("grid", "bisect", "rig"))
    except BagError as error:
        raise SettingsError(f"{place('bag')}: {error}") from error


def _check_run(campaign: Campaign, run: Run, recording: Recording, place: str) -> None:
    with blamed_on(f"{place}: At {run.title}"):
        sensors = run.configure(campaign.sensors)
        for sensor in sensors:
            sensor.refuse_unusable()
            sensor.refuse_unmet_need()
    Plan(sensors, recording, keep_clean=False, replays={})


def _axes(
    given: YamlNode, sensors: Sequence[Configuration], folder: Path
) -> dict[str, list[Value]]:
    axes: dict[str, list[Value]] = {}
    for leaf in given.leaves():
        key = leaf.name.rpartition(":")[2]
        if key == "seed":
            raise leaf.refusal("is set by the campaign's 'seeds'")
        if leaf.name in axes or not leaf.items():
            raise leaf.refusal("is given twice" if leaf.items() else "is empty")
        values = axes[leaf.name] = []
        for item in leaf.items():
            value = as_typed(sensors, leaf.name, item.text())
            if key == "scenario" and value:
                value = _scenario(item, folder)
            with blamed_on(item.place):
                with_changes(sensors, {leaf.name: value})
            if value in values:
                raise item.refusal(f"holds {item.text()} twice")
            values.append(value)
    return axes


def _clean(given: YamlNode | None, sensors: Sequence[Configuration], folder: Path) -> Changes:
    no_scenario = (("scenario", ""),) if any(sensor.scenario for sensor in sensors) else ()
    if not given:
        return (*no_scenario, ("enabled", False))
    for leaf in given.leaves():
        leaf.text()
    return (*no_scenario, *((key, each[0]) for key, each in _axes(given, sensors, folder).items()))


def _seeds(given: YamlNode) -> list[int]:
    if not given.is_list or not given.items():
        raise given.refusal("must be a list, such as [1, 2, 3]")
    seeds: dict[int, None] = {}
    for item in given.items():
        text = item.text()
        if not (text.isdecimal() and len(text) < 20 and int(text) < 2**63):
            raise item.refusal(f"holds {text!r}, but a seed is a whole number from 0 to 2^63 - 1")
        if int(text) in seeds:
            raise item.refusal(f"holds {text} twice")
        seeds[int(text)] = None
    return list(seeds)


def _scenario(given: YamlNode, folder: Path) -> str:
    return given.text() if given.text() in library() else str(_path(given, folder))


def _path(given: YamlNode, folder: Path) -> Path:
    try:
        return (folder / Path(given.text()).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise given.refusal(f"is {given.text()!r}, which is no path") from error


def _existing(given: YamlNode, folder: Path) -> Path:
    if not os.path.exists(path := _path(given, folder)):  # noqa: PTH110 (a long name would raise)
        raise given.refusal(f"is {path}, which does not exist")
    return path
