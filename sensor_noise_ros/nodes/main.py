"""The executables: `camera_node` and its siblings."""

import os
import signal
import sys
from functools import partial
from types import FrameType

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.nodes import transport
from sensor_noise_ros.nodes.allocator import keep_freed_memory
from sensor_noise_ros.nodes.context import ros_context

# The id of the process without which a node is not to live on.
RUNNER_VARIABLE = "SENSOR_NOISE_RUNNER"
# The full names of the nodes that were started together, with spaces between them.
RIG_VARIABLE = "SENSOR_NOISE_RIG"
# The profile costs 64 MiB of memory, so only these get it.
_LARGE_MESSAGES = ("camera", "lidar", "topic")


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


def main(kind: str) -> int:
    """Run one sensor's node until it is told to stop."""
    stop = _Stop()
    try:
        if kind in _LARGE_MESSAGES:
            keep_freed_memory()
            os.environ.update(transport.environment())
        _spin(kind, stop)
    except SensorNoiseError as error:
        sys.stderr.write(f"{kind}_node: {error}\n")
        return 1
    except BaseException:
        # An import that is interrupted may turn the interrupt into an error of its own.
        if not stop.requested or stop.is_served:
            raise
    return 0


def _spin(kind: str, stop: _Stop) -> None:
    with ros_context(sys.argv):
        from sensor_noise_ros.nodes import loop
        from sensor_noise_ros.nodes.sensor_node import SensorNode

        node = SensorNode(kind)
        stop.is_served = True
        if kind in _LARGE_MESSAGES and not transport.has_room():
            node.get_logger().warning(transport.NO_ROOM)
        try:
            loop.run(node, stop.is_due)
        finally:
            node.close()


camera = partial(main, "camera")
lidar = partial(main, "lidar")
radar = partial(main, "radar")
imu = partial(main, "imu")
gnss = partial(main, "gnss")
ultrasonic = partial(main, "ultrasonic")
odometry = partial(main, "odometry")
topic = partial(main, "topic")

if __name__ == "__main__":
    sys.exit(main(sys.argv.pop(1)))
