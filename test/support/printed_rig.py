"""Run a command that prints a rig, and hold the rig to `check`."""

from typing import NamedTuple

from click.testing import CliRunner

from sensor_noise_ros.params.rig import load_rig
from sensor_noise_ros.tools.cli import main


class Printed(NamedTuple):
    """`sensors` holds what the rig sets for each; `comments` is its text on one line."""

    path: object
    sensors: dict
    comments: str
    messages: str


def invoke(*arguments):
    # Click 8.2 keeps the two streams apart by itself.
    apart = {"mix_stderr": False} if hasattr(CliRunner(), "mix_stderr") else {}
    return CliRunner(**apart).invoke(main, list(map(str, arguments)), catch_exceptions=False)


def printed_rig(folder, *arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.stderr
    return checked_rig(folder, result.stdout, result.stderr)


def checked_rig(folder, text, messages=""):
    path = folder / "rig.yaml"
    path.write_text(text, "utf-8")
    checked = invoke("check", path)
    assert checked.exit_code == 0, checked.stderr
    sensors = {sensor.name[1:]: sensor.chosen for sensor in load_rig(path)}
    return Printed(path, sensors, text.replace("\n# ", " "), messages)


def refusal(*arguments):
    """Return the message of a command that must fail and print nothing."""
    result = invoke(*arguments)
    assert result.exit_code != 0
    assert not result.stdout
    return result.stderr
