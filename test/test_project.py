"""The project keeps its shape: layers, generated docs, packaging and shipped files."""

import ast
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import sensor_noise_ros
from sensor_noise_ros.nodes import main
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.params.rig import load_rig
from sensor_noise_ros.tools.reference import reference

ROOT = Path(__file__).parents[1]
RANKS = {"errors": 0, "settings": 1, "models": 2, "messages": 3, "sensors": 4}
RANKS |= {"truth": 5, "nodes": 6, "bag": 6, "tools": 7, "testing": 8}
ROS = re.compile(r"rclpy|rcl_interfaces|\w+_msgs|launch\w*")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_each_layer_imports_only_those_above_it():
    package = ROOT / "sensor_noise_ros"
    for path in package.rglob("*.py"):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        if layer.startswith("__"):
            continue
        for first, *rest in imports(path):
            if first == "sensor_noise_ros" and rest and rest[0] != layer:
                assert RANKS[rest[0]] < RANKS[layer], f"{path} imports {rest[0]}"
            if ROS.fullmatch(first):
                assert layer in ("nodes", "tools", "testing"), f"{path} imports {first}"
            if layer == "models":
                assert first not in ("time", "datetime", "rosbags"), f"{path} imports {first}"


def test_the_parameter_reference_is_current():
    assert (ROOT / "docs/parameters.md").read_text() == reference(), "Run: make reference"


def test_every_sensor_has_an_executable_and_the_versions_agree():
    executables = {path.name for path in ROOT.glob("resource/executables/*_node")}
    assert executables == {f"{kind}_node" for kind in KINDS}
    assert all(getattr(main, kind).args == (kind,) for kind in KINDS)
    assert (
        ElementTree.parse(ROOT / "package.xml").findtext("version") == sensor_noise_ros.__version__
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_shipped_rigs_are_valid(path):
    assert not any(sensor.unmet_need() for sensor in load_rig(path))


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_rigs_in_the_docs_are_valid_and_their_links_lead_somewhere(page, tmp_path):
    text = page.read_text()
    for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
        if "ros__parameters" in block and "sensor:" in block and "input:" in block:
            (tmp_path / "rig.yaml").write_text(block)
            assert load_rig(tmp_path / "rig.yaml")
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
