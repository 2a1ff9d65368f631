"""A node that stands in for both the simulator and the stack, around a rig's nodes."""

import os
import time
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.node import Node

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.nodes.endpoints import TopicSpec, advertise, subscribe

_numbers = count()


class Heard(NamedTuple):
    """A serialised message, and the monotonic time at which it came."""

    wall_ns: int
    data: bytes


class Probe(Node):
    """Publishes and records serialised messages, and waits for things with a bound.

    Attributes:
        heard: What has come on each topic that it listens to.
    """

    def __init__(self, watch: Callable[[], object] = lambda: None, context: Any = None) -> None:
        super().__init__(
            f"_probe_{os.getpid()}_{next(_numbers)}",
            context=context,
            start_parameter_services=False,
        )
        self.heard: dict[str, list[Heard]] = {}
        self.outlets: dict[str, Any] = {}
        self._callers: dict[str, Any] = {}
        self._watch, self._count = watch, 0
        self._spinner = SingleThreadedExecutor(context=context)
        self._spinner.add_node(self)

    def offer(self, topic: str, spec: TopicSpec) -> None:
        """Start to publish a topic."""
        self.outlets[topic] = advertise(self, topic, spec)

    def listen(self, topic: str, spec: TopicSpec) -> list[Heard]:
        """Start to record a topic, and return the list that grows."""
        heard = self.heard[topic] = []

        def record(data: bytes) -> None:
            heard.append(Heard(time.monotonic_ns(), data))
            self._count += 1

        subscribe(self, topic, spec, record, raw=True)
        return heard

    def client(self, service_type: type, name: str) -> Any:
        """Return a client of a service, made once, as a new one has to be discovered anew."""
        if name not in self._callers:
            self._callers[name] = self.create_client(service_type, name)
        return self._callers[name]

    def spin_once(self, timeout: float) -> None:
        """Run every callback that is ready, or else the first that gets ready within a time."""
        if not self._serve_round() and timeout > 0:
            self._spinner.spin_once(timeout_sec=timeout)

    def spin_for(self, seconds: float) -> None:
        """Record for a time. A caller who is already late still gets one round."""
        end = time.monotonic() + seconds
        self._watch()
        self.spin_once(seconds)
        while (left := end - time.monotonic()) > 0:
            self.spin_once(left)

    def catch_up(self) -> None:
        """Record what has already arrived, unless more keeps coming than can be taken."""
        end, before = time.monotonic() + 1.0, None
        while self._count != before and time.monotonic() < end:
            before = self._count
            self._serve_round()

    def wait(self, done: Callable[[], object], what: str, timeout: float) -> None:
        """Record until a condition holds, or raise an error that names what did not happen."""
        end = time.monotonic() + timeout
        while not done():
            self._watch()
            if time.monotonic() > end:
                raise SensorNoiseError(f"Waited {timeout:g} s in vain for {what}.")
            self.spin_once(0.01)

    def destroy_node(self) -> None:
        """Free the node and its executor."""
        self._spinner.shutdown()
        super().destroy_node()

    def _serve_round(self) -> bool:
        """Run each callback that is ready once, and tell whether there was one.

        rclpy hands out timers first, and starts over whenever the timeout differs from the last.
        So a busy timer starves everything else, unless a round is finished with one timeout.
        """
        served = False
        while True:
            try:
                task, *_ = self._spinner.wait_for_ready_callbacks(timeout_sec=0)
            except TimeoutException:
                return served
            task()
            task.result()  # Raises what the callback raised.
            served = True
