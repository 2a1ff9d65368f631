"""Start a rig's nodes, each in a process of its own, and never leave one behind."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import yaml

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.nodes.context import require_ros
from sensor_noise_ros.nodes.main import RIG_VARIABLE, RUNNER_VARIABLE
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.truth.log import refuse_existing_log

_GRACE_SECONDS = 5.0


class NodeProcesses:
    """The running nodes of a rig, by name."""

    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def check(self) -> None:
        """Say which node has ended, if one has."""
        for name, process in self.processes.items():
            if (code := process.poll()) is not None:
                cause = signal.Signals(-code).name if code < 0 else f"exit code {code}"
                raise SensorNoiseError(f"The node {name} ended with {cause}.")

    def stop(self) -> None:
        """Ask every node to end, and kill those that do not."""
        for process in self.processes.values():
            process.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        for process in self.processes.values():
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:  # noqa: PERF203
                process.kill()
                process.wait()


@contextmanager
def running(rig: Sequence[Configuration], log: IO[bytes] | None = None) -> Iterator[NodeProcesses]:
    """Run a rig's nodes for the length of a block. Their output goes to `log`, or to ours."""
    require_ros()
    for sensor in rig:
        refuse_existing_log(sensor)
    nodes, environment = NodeProcesses(), os.environ | {RUNNER_VARIABLE: str(os.getpid())}
    environment[RIG_VARIABLE] = " ".join(sensor.name for sensor in rig)
    with tempfile.TemporaryDirectory(prefix="sensor_noise_") as folder:
        try:
            for number, sensor in enumerate(rig):
                file = Path(folder, f"{number}.yaml")
                file.write_bytes(_parameter_file(sensor))
                namespace, _, name = sensor.name.rpartition("/")
                command = [sys.executable, "-m", "sensor_noise_ros.nodes.main", sensor.kind]
                command += ["--ros-args", "--params-file", str(file)]
                command += ["-r", f"__node:={name}", "-r", f"__ns:={namespace or '/'}"]
                nodes.processes[sensor.name] = subprocess.Popen(
                    command, stdout=log, stderr=log, env=environment
                )
            yield nodes
        finally:
            nodes.stop()


class _Quoting(yaml.SafeDumper):
    """Quotes all text, since ROS and PyYAML disagree on what a bare `1e3` or `y` is."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, style='"')


_Quoting.add_representer(str, _Quoting.represent_str)


def _parameter_file(sensor: Configuration) -> bytes:
    return yaml.dump({"/**": {"ros__parameters": sensor.chosen}}, Dumper=_Quoting, encoding="utf-8")
