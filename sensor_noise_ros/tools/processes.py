"""Start the processes of a rig's nodes, and never leave one behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.nodes.context import require_ros
from sensor_noise_ros.nodes.main import FIRST_NODE_CODE, RIG_VARIABLE, RUNNER_VARIABLE
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.tools.composition import processes_of, remapping_pairs
from sensor_noise_ros.truth.log import refuse_existing_log

_GRACE_SECONDS = 5.0


class NodeProcesses:
    """The running nodes of a rig.

    Attributes:
        processes: The process of each node, by the node's name.
    """

    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def check(self) -> None:
        """Say which node has ended, if one has."""
        for process in self.processes.values():
            if (code := process.poll()) is None:
                continue
            names = [name for name, each in self.processes.items() if each is process]
            if len(names) > 1 and code - FIRST_NODE_CODE in range(len(names)):
                raise SensorNoiseError(f"The node {names[code - FIRST_NODE_CODE]} failed.")
            cause = signal.Signals(-code).name if code < 0 else f"exit code {code}"
            who = f"process of {', '.join(names)}" if len(names) > 1 else f"node {names[0]}"
            raise SensorNoiseError(f"The {who} ended with {cause}.")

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
def running(
    rig: Sequence[Configuration],
    log: IO[bytes] | None = None,
    *,
    remappings: Sequence[str] = (),
    separate: bool = False,
) -> Iterator[NodeProcesses]:
    """Run a rig's nodes for the length of a block. Their output goes to `log`, or to ours."""
    require_ros()
    for sensor in rig:
        refuse_existing_log(sensor)
    nodes, environment = NodeProcesses(), os.environ | {RUNNER_VARIABLE: str(os.getpid())}
    environment[RIG_VARIABLE] = " ".join(sensor.name for sensor in rig)
    rules = [word for pair in remapping_pairs(remappings) for word in ("-r", ":=".join(pair))]
    try:
        for names, arguments in processes_of(rig, separate=separate):
            command = [sys.executable, "-m", "sensor_noise_ros.nodes.main", *arguments]
            process = subprocess.Popen(
                [*command, "--ros-args", *rules], stdout=log, stderr=log, env=environment
            )
            nodes.processes |= dict.fromkeys(names, process)
        yield nodes
    finally:
        nodes.stop()
