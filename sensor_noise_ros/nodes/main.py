"""The executables: `sensor_node`, and one name for it for each built-in kind."""

import os
import signal
import sys
from pathlib import Path
from types import FrameType

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.nodes import transport
from sensor_noise_ros.nodes.allocator import keep_freed_memory
from sensor_noise_ros.nodes.context import ros_context
from sensor_noise_ros.params.kinds import KINDS

# The id of the process without which a node is not to live on.
RUNNER_VARIABLE = "SENSOR_NOISE_RUNNER"
# The full names of the nodes that were started together, with spaces between them.
RIG_VARIABLE = "SENSOR_NOISE_RIG"


class _Stop:
    """Turns SIGINT and SIGTERM into a request, which is met between two callbacks."""

    def __init__(self) -> None:
        self.requested = self.is_served = False
        self._runner = os.environ.get(RUNNER_VARIABLE)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._request)

    def is_due(self) -> bool:
        """Tell whether a signal has come, or the process that runs the rig has been killed."""
        return self.requested or (self._runner is not None and int(self._runner) != os.getppid())

    def _request(self, _number: int, _frame: FrameType | None) -> None:
        is_first, self.requested = not self.requested, True
        # Starting may mean compiling kernels, which takes too long to wait for.
        if is_first and not self.is_served:
            raise KeyboardInterrupt


def main() -> int:
    """Run one sensor's node until it is told to stop.

    Its kind is in the executable's name, or the first argument, or else the parameter `sensor`.
    """
    stop, program = _Stop(), Path(sys.argv[0]).name
    try:
        kind = program.removesuffix("_node")
        if kind not in KINDS:
            has_argument = len(sys.argv) > 1 and not sys.argv[1].startswith("-")
            kind, program = sys.argv.pop(1) if has_argument else "", "sensor_node"
        # The profile costs 64 MiB of memory, and must be chosen before any parameter can be read.
        is_large = kind not in KINDS or KINDS[kind].has_large_messages
        if is_large:
            keep_freed_memory()
            os.environ.update(transport.environment())
        _spin(kind, stop, is_large=is_large)
    except SensorNoiseError as error:
        sys.stderr.write(f"{program}: {error}\n")
        return 1
    except BaseException:
        # An import that is interrupted may turn the interrupt into an error of its own.
        if not stop.requested or stop.is_served:
            raise
    return 0


def _spin(kind: str, stop: _Stop, *, is_large: bool) -> None:
    with ros_context(sys.argv):
        from sensor_noise_ros.nodes import loop
        from sensor_noise_ros.nodes.sensor_node import SensorNode

        node = SensorNode(kind)
        stop.is_served = True
        if is_large and not transport.has_room():
            node.get_logger().warning(transport.NO_ROOM)
        try:
            loop.run(node, stop.is_due)
        finally:
            node.close()


if __name__ == "__main__":
    sys.exit(main())
