"""The declarations as ROS parameters."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter as RosParameter

from sensor_noise_ros.errors import SettingsError, reported_to
from sensor_noise_ros.nodes import transport
from sensor_noise_ros.params import kinds, listing, pitfalls
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.declaration import EMPTY_TEXT, Parameter

_BLOCK_HINT = (
    "A rig's block applies only to the node of the same name, and this one is {}: start it with "
    "--ros-args -r __node:=NAME."
)


def read_configuration(node: Node, kind: str) -> Configuration:
    """Return the configuration in the overrides that a new node has declared for itself.

    Without a kind, the parameter `sensor` names it.
    """
    given = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
    name = node.get_fully_qualified_name()
    if not (kind := kind or str(given.get("sensor", ""))):
        raise SettingsError(f"'sensor' names no kind. {_BLOCK_HINT.format(name)}")
    with reported_to(node.get_logger().warning):
        pitfalls.check_node_files(sys.argv, name)
        # A lone node cannot tell its own block from `/**`, so it passes over other sensors' keys.
        ours = {
            key: value
            for key, value in given.items()
            if key == listing.ORIGIN or kinds.applies_to(kind, key)
        }
        configuration = Configuration(kind, name, listing.chosen_in(kind, name, ours))
    if not configuration.inputs.get("data"):
        raise SettingsError(f"'input' names no topic. {_BLOCK_HINT.format(name)}")
    return configuration


def declare(node: Node, configuration: Configuration) -> None:
    """Replace the overrides, as they were typed, with every parameter at its effective value."""
    for name in list(node.get_parameters_by_prefix("")):
        if name != "use_sim_time" and not kinds.belongs_to_ros(name):
            node.undeclare_parameter(name)
    declarations = [
        (name, _shown(configuration.values[name]), _descriptor(parameter))
        for name, parameter in configuration.parameters.items()
        if name != "use_sim_time"
    ]
    about = ParameterDescriptor(description=listing.DESCRIPTION)
    declarations.append((listing.ORIGIN, listing.origin_of(configuration), about))
    node.declare_parameters("", declarations, ignore_override=True)
    for service in node.services:
        if service.srv_type is SetParameters:
            service.callback = partial(_serve_set, node)


def differences(before: Configuration, after: Configuration) -> Iterator[RosParameter]:
    """Yield the parameters that a change moved, also through the preset."""
    for name, value in after.values.items():
        if value != before.values[name]:
            yield RosParameter(name, value=_shown(value))
    if after.chosen != before.chosen:
        yield RosParameter(listing.ORIGIN, value=listing.origin_of(after))


def changes_in(given: Sequence[RosParameter], before: Configuration) -> dict[str, object]:
    """Return the changes that a request asks for. A dump also unsets what it only shows."""
    values = {each.name: each.value for each in given}
    if listing.ORIGIN not in values:
        return values
    chosen = listing.chosen_in(before.kind, before.name, values)
    changes = dict.fromkeys(values.keys() & before.chosen.keys()) | chosen
    # Setting a scenario again would restart it.
    return {key: value for key, value in changes.items() if value != before.chosen.get(key)}


def _shown(value: object) -> object:
    return EMPTY_TEXT if value == "" and transport.is_humble() else value


def _serve_set(node: Node, request: Any, response: Any) -> Any:
    """Set parameters one by one as rclpy does, but a dump from `ros2 param load` as a whole."""
    given = list(map(RosParameter.from_parameter_msg, request.parameters))
    if any(each.name == listing.ORIGIN for each in given):
        response.results = [node.set_parameters_atomically(given)] * len(given)
    else:
        response.results = node.set_parameters(given)
    return response


def _descriptor(parameter: Parameter) -> ParameterDescriptor:
    unit = f" [{parameter.unit}]" if parameter.unit else ""
    descriptor = ParameterDescriptor(
        description=parameter.description + unit, read_only=not parameter.live
    )
    if parameter.choices:
        descriptor.additional_constraints = f"One of: {', '.join(parameter.choices)}"
    if parameter.bounds and isinstance(parameter.default, float):
        least, most = map(float, parameter.bounds)
        descriptor.floating_point_range = [FloatingPointRange(from_value=least, to_value=most)]
    elif parameter.bounds:
        least, most = map(int, parameter.bounds)
        descriptor.integer_range = [IntegerRange(from_value=least, to_value=most)]
    return descriptor
