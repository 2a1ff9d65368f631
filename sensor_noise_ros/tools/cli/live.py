"""The commands that start nodes, or talk to them."""

import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from sensor_noise_ros.errors import SensorNoiseError, UnusableSettingError
from sensor_noise_ros.nodes import transport
from sensor_noise_ros.nodes.context import require_ros, ros_context
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.rig import as_typed, read_rig
from sensor_noise_ros.tools.cli.shared import PATH, namespace_option, rig_argument, tell, with_rig


@click.command()
@click.option("--out", type=PATH, default="demo_output", show_default=True, help="For the results.")
def demo(out: Path) -> None:
    """Play a built-in drive through real nodes, and write pictures and a report."""
    require_ros()
    from sensor_noise_ros.tools.demo.show import run_demo

    click.echo(run_demo(out, tell))


@click.command()
@with_rig
@click.option("--remap", metavar="FROM:=TO", multiple=True, help="Remap a topic. Repeatable.")
@click.option("--separate", is_flag=True, help="Give each node a process of its own.")
def run(rig: Sequence[Configuration], remap: Sequence[str], separate: bool) -> None:
    """Start one node for each sensor of RIG, until Ctrl-C."""
    from sensor_noise_ros.tools.processes import running

    with suppress(KeyboardInterrupt), running(rig, remappings=remap, separate=separate) as nodes:
        while True:
            time.sleep(0.2)
            nodes.check()


@click.command("set", context_settings={"ignore_unknown_options": True})
@rig_argument
@click.argument("key")
@click.argument("value")
@click.option("--timeout", default=5.0, show_default=True, help="Seconds to wait for the nodes.")
@namespace_option
def set_parameter(
    rig: Path, key: str, value: str, timeout: float, namespaces: Sequence[str]
) -> None:
    """Change KEY live on every running sensor of RIG that has it, or with SENSOR:KEY on some."""
    sensors = read_rig(rig, namespaces=namespaces)
    if key.rpartition(":")[2] == "scenario" and Path(value).is_file():
        # The nodes may have another working folder.
        value = str(Path(value).resolve())
    with ros_context():
        from sensor_noise_ros.tools.probe import Probe
        from sensor_noise_ros.tools.remote import as_running, plan_changes, set_live

        probe, change = Probe(), {key: as_typed(sensors, key, value)}
        try:
            changes = plan_changes(sensors, change)
        except UnusableSettingError:
            # The nodes may have been given what the file lacks.
            changes = plan_changes(as_running(probe, sensors, timeout), change)
        failures = set_live(probe, changes, timeout)
    for name in changes:
        if name not in failures:
            click.echo(f"{name}: {key} = {value}")
    if failures:
        lines = [f"{name} did not take '{key}'. {reason}" for name, reason in failures.items()]
        raise SensorNoiseError("\n".join(lines))


@click.command()
@click.option("--shell", is_flag=True, help="Print every variable, as commands for eval.")
def profile(shell: bool) -> None:
    """Print the middleware's setting to give the simulator, as VARIABLE=VALUE."""
    settings = transport.settings()
    if shell:
        for name, value in settings.items():
            click.echo(f"export {name}={shlex.quote(value)}")
    else:
        click.echo("=".join(next(iter(settings.items()))))
    if advice := transport.socket_advice():
        click.echo(advice, err=True)
