"""A rig that does not mean what it seems to is refused, or read with a warning."""

import pytest
from support import bags, build
from support.printed_rig import invoke, refusal

from sensor_noise_ros import Degrader, SettingsError, degrader
from sensor_noise_ros.errors import SettingsWarning
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.pitfalls import check_node_files
from sensor_noise_ros.params.rig import load_rig
from sensor_noise_ros.tools.launching import launched_rig

pytestmark = pytest.mark.filterwarnings("error::sensor_noise_ros.errors.SettingsWarning")

GNSS = "g:\n  ros__parameters:\n    sensor: gnss\n    input: /fix\n"
NO_MODEL = "'street.height' cannot be applied: .*Set 'model: constellation'"


@pytest.fixture
def write(tmp_path):
    def write(text, name="rig.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        GNSS + GNSS.replace("/fix", "/other"),
        GNSS + GNSS + "    output: /twin",
        GNSS + "---\n/" + GNSS.replace("/fix", "/other"),
        GNSS + GNSS.removeprefix("g:\n"),
        GNSS + "    sensor: imu",
        "/**:\n  ros__parameters: {sensor: gnss}\n" + 2 * GNSS.replace("    sensor: gnss\n", ""),
    ],
)
def test_a_copied_block_is_refused(write, text):
    words = r"rig.yaml:\d+: /g already has its '\w+' from line \d+"
    with pytest.raises(SettingsError, match=words):
        load_rig(write(text))
    with pytest.raises(SettingsError, match=words):
        check_node_files(["--ros-args", "--params-file", str(write(text))], "/g")


@pytest.mark.parametrize(
    "text",
    [
        GNSS + "g:\n  ros__parameters: {sensor: gnss, seed: 1}",
        GNSS + "    seed: 1\n/**:\n  ros__parameters: {seed: 1, severity: 2}",
        "/**:\n  ros__parameters: {seed: 1}\n" + GNSS + "    seed: 2",
        GNSS + "    seed: 007\n    bias.up: 010.5\n    bias.east: 090\n    device: '010'",
    ],
)
def test_what_counts_as_written_is_taken_without_a_word(write, text):
    assert load_rig(write(text))


def test_a_node_passes_over_other_nodes_parameters(write):
    other = "other:\n  ros__parameters: {list: [1, 2], mode: 0644}\n"
    check_node_files(["--params-file", str(write(GNSS + other)), "--params-file", "/none"], "/g")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("    seed: 1\n/**:\n  ros__parameters: {seed: 2}", "7: 'seed: 2' replaces the 1 that /g"),
        ("    bias.up: 1\n    bias: {up: 2}", "6: 'bias.up: 2' replaces the 1 that /g"),
        ("    seed: 010", "5: 'seed' is 8, because ROS reads 010 as an octal number"),
        ("    bias.up: -045", "5: 'bias.up' is -37"),
        ("    rtk.fixed_stddev: 1", "'rtk.fixed_stddev' changes nothing: 'rtk.enabled' is false"),
    ],
)
def test_every_way_to_load_a_rig_warns(write, tmp_path, text, words):
    rig, bag = write(GNSS + text), bags.write_bag(tmp_path / "in", [(1, "/fix", build.fix(1))])
    for command in (["check", rig], ["bag", rig, bag, tmp_path / "out"]):
        result = invoke(*command)
        assert (result.exit_code, result.stderr.count(words)) == (0, 1)
    with pytest.warns(SettingsWarning, match=words):
        launched_rig({"rig": str(rig)})
    if "changes nothing" not in words:
        with pytest.warns(SettingsWarning, match=words):
            check_node_files(["--params-file", str(rig)], "/g")


def test_a_leading_zero_is_named_in_options_and_scenarios(write):
    scenario = write("events:\n- {at: 1, set: {bias.up: 045}}", "scenario.yaml")
    said = invoke("check", write(GNSS), "--set", "bias.east=020", "--scenario", scenario).stderr
    assert "'bias.east' is 16" in said
    assert "scenario.yaml:2: 'bias.up' is 37" in said


@pytest.mark.parametrize(
    ("kind", "chosen"),
    [
        ("imu", {"orientation.absent": True, "orientation.tilt_stddev_deg": 1}),
        ("odometry", {"covariance.mode": "untouched", "covariance.scale": 2}),
        ("gnss", {"seed": 1, "street.width": 10}),
    ],
)
def test_a_setting_that_another_switches_off_is_found(kind, chosen):
    assert list(Configuration(kind, kind, chosen).ignored()) == list(chosen)[1:]


def test_an_unusable_setting_is_refused_wherever_it_is_given(write, tmp_path):
    with pytest.raises(SettingsError, match=NO_MODEL):
        load_rig(write(GNSS + "    street.height: 20"))
    with pytest.raises(SettingsError, match=NO_MODEL):
        launched_rig({"rig": str(tmp_path / "rig.yaml")})
    assert invoke("check", tmp_path / "rig.yaml", "--set", "model=constellation").exit_code == 0
    for command in ("check", "run"):
        assert "cannot be applied" in refusal(command, write(GNSS), "--set", "street.height=20")
        assert "needs the ego motion" in refusal(command, write(GNSS), "--set", "extrinsics.x=1")
    bag = bags.write_bag(tmp_path / "in", [(1, "/fix", build.fix(1))])
    with pytest.raises(SettingsError, match=NO_MODEL):
        bags.degraded(bag, bags.sensor("gnss", "/fix", **{"street.height": 20}))


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({}, {"street.height": 20}),
        ({"model": "constellation", "street.height": 20}, {"model": "statistical"}),
        ({"enabled": False, "street.height": 20}, {"enabled": True}),
    ],
)
def test_a_refused_change_leaves_the_stream_flowing(before, change):
    receiver = degrader("gnss", before)
    with pytest.raises(SettingsError, match=NO_MODEL):
        receiver.update(change)
    assert len(build.degrade_all(receiver, [build.fix(build.SECOND)])) == 1


@pytest.mark.parametrize("chosen", [{"street.height": 0}, {"environment.sky": "canyon"}])
def test_what_is_off_or_only_offered_is_not_refused(chosen):
    assert degrader("gnss", chosen)


MODEL, STREET = "set: {model: constellation}", "set: {street.height: 20}"


@pytest.mark.parametrize(
    ("events", "is_usable"),
    [
        ([f"at: 5, {STREET}"], False),
        (["at: 5, set: {street.height: [0, 20]}"], False),
        ([f"at: 1, {MODEL}", f"at: 5, {STREET}"], True),
        ([f"at: 1, duration: 5, {MODEL}", f"at: 5, duration: 1, {STREET}"], True),
        ([f"at: 1, duration: 5, {MODEL}", f"at: 5, duration: 2, {STREET}"], False),
        ([f"at: [1, 6], {MODEL}", f"at: 5, {STREET}"], False),
        ([f"at: 1, duration: 5, {MODEL}", f"at: 2, duration: 1, every: 9, {STREET}"], False),
        ([f"at: 1, duration: 2, every: 9, {each}" for each in (MODEL, STREET)], True),
        (
            [
                f"at: 0, {MODEL}",
                f"at: 1, duration: 3, {STREET}",
                "at: 2, set: {model: statistical}",
            ],
            False,
        ),
    ],
)
def test_an_event_is_judged_with_those_beside_it(write, events, is_usable):
    scenario = write("events:\n" + "".join(f"- {{{each}}}\n" for each in events), "scenario.yaml")
    if is_usable:
        assert load_rig(write(GNSS), {"scenario": str(scenario)})
    else:
        with pytest.raises(SettingsError, match=rf"scenario.yaml:\d: /g: {NO_MODEL}"):
            load_rig(write(GNSS), {"scenario": str(scenario)})


def test_a_logged_run_is_repeated_as_it_was():
    receiver = Degrader(Configuration("gnss", "g", {"street.height": 20}, is_replayed=True))
    receiver.update({"street.height": 30})
    assert receiver.configuration.values["street.height"] == 30
