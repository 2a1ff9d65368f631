"""A running rig, under a test's control."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.messages.access import type_of
from sensor_noise_ros.nodes.context import ros_context
from sensor_noise_ros.nodes.endpoints import TopicSpec
from sensor_noise_ros.params.rig import load_rig, with_changes
from sensor_noise_ros.testing.listener import Listener
from sensor_noise_ros.tools.probe import Probe
from sensor_noise_ros.tools.processes import NodeProcesses, running
from sensor_noise_ros.tools.remote import plan_changes, set_live


class LiveRig:
    """A rig's nodes for the length of a `with` block, which begins once they all answer.

    Args:
        rig: The rig file.
        changes: Values on top of the file, by `KEY` or `SENSOR:KEY`.
        scenario: A scenario, which is held until `start_scenario`.
        start: False if something else, such as a launch file, starts the nodes.
        timeout: Seconds to wait for the nodes. A first start compiles kernels.

    Attributes:
        node: An rclpy node for the test's own publishers, clients and timers.
    """

    def __init__(
        self,
        rig: str | os.PathLike[str],
        changes: Mapping[str, object] | None = None,
        *,
        scenario: str | os.PathLike[str] = "",
        start: bool = True,
        timeout: float = 120.0,
    ) -> None:
        held = {"scenario": os.fspath(scenario), "scenario_held": True} if scenario else {}
        self._sensors = with_changes(load_rig(Path(rig)), {**held, **(changes or {})})
        self._starts, self._timeout = start, timeout

    def __enter__(self) -> "LiveRig":
        with ExitStack() as stack:
            self._nodes = (
                stack.enter_context(running(self._sensors)) if self._starts else NodeProcesses()
            )
            self.node = Probe(self._nodes.check, stack.enter_context(ros_context(private=True)))
            stack.callback(self.node.destroy_node)
            # A node answers once it has subscribed. One started elsewhere also takes our values.
            self._send(
                {
                    each.name: {
                        key: value
                        for key, value in each.chosen.items()
                        if not self._starts and key in each.parameters and each.parameters[key].live
                    }
                    for each in self._sensors
                }
            )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._stack:
            if kind is None:
                self._nodes.check()

    def listen(self, topic: str, message_type: Any, *, reliable: bool = True) -> Listener:
        """Start to keep the messages of a topic, given their rclpy class."""
        heard = self.node.listen(topic, TopicSpec(type_of(message_type()), reliable))
        return Listener(self.node, topic, message_type, heard)

    def set(self, changes: Mapping[str, object]) -> None:
        """Change parameters, by `KEY` or `SENSOR:KEY`, and return once every node has them."""
        self._send(plan_changes(self._sensors, changes))

    @contextmanager
    def fault(self, changes: Mapping[str, object]) -> Iterator[None]:
        """Change parameters for the length of a `with` block."""
        planned = plan_changes(self._sensors, changes)
        before = {sensor.name: sensor.chosen for sensor in self._sensors}
        self._send(planned)
        try:
            yield
        finally:
            self._send(
                {
                    name: {key: before[name].get(key) for key in keys}
                    for name, keys in planned.items()
                }
            )

    def start_scenario(self) -> None:
        """Release the held scenario: its time zero is the next stamp."""
        self.set({"scenario_held": False})

    def sleep(self, seconds: float) -> None:
        """Let wall time pass, while listeners and the test's own timers run."""
        self.node.spin_for(seconds)

    def _send(self, planned: Mapping[str, Mapping[str, object]]) -> None:
        if failures := set_live(self.node, planned, self._timeout):
            raise SensorNoiseError(" ".join(f"{name}: {why}" for name, why in failures.items()))
        self._sensors = [each.updated(planned.get(each.name, {})) for each in self._sensors]
