"""What `check` prints loads back as the rig that it was printed from."""

import re

import pytest
import yaml
from support import bags, build
from support.printed_rig import invoke, refusal

from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.params.rig import load_rig
from sensor_noise_ros.tools.rig_text import describe

PRESETS = [(kind, {"preset": preset}) for kind in KINDS for preset in KINDS[kind].settings.presets]
CHOICES = [
    ("imu", {"gyroscope.noise_density": 0.01, "gyroscope.bias_x": 0.0, "extrinsics.x": 0.1}),
    ("imu", {"extrinsics.x": 0.1, "lever_arm.tangential": False, "severity": 2.0}),
    ("lidar", {"mount.z": 1.5, "device": 'mast\'s "top"', "motion.odometry": "/odom"}),
    ("gnss", {"model": "constellation", "environment.sky": "urban", "street.direction_deg": 0.0}),
    ("camera", {"exposure.time": 0.01, "motion.odometry": "/odom"}),
    ("topic", {"qos_overrides./data.subscription.depth": 3}),
]


def printed(kind, chosen):
    sensor = Configuration(kind, "car/front", {"sensor": kind, "input": "/data", **chosen})
    return sensor, describe([sensor])


def loaded(folder, text):
    (folder / "printed.yaml").write_text(text, "utf-8")
    (sensor,) = load_rig(folder / "printed.yaml")
    return sensor


@pytest.mark.parametrize(("kind", "chosen"), PRESETS + CHOICES, ids=str)
def test_a_listing_sets_what_its_rig_did(tmp_path, kind, chosen):
    sensor, text = printed(kind, chosen)
    assert sensor.values.items() <= yaml.safe_load(text)[sensor.name]["ros__parameters"].items()
    again = loaded(tmp_path, text)
    assert (again.chosen, again.values) == (sensor.chosen, sensor.values)


@pytest.mark.parametrize(("kind", "chosen"), PRESETS + CHOICES, ids=str)
def test_without_its_origin_it_demands_no_more_than_its_rig(tmp_path, kind, chosen):
    sensor, text = printed(kind, chosen)
    again = loaded(tmp_path, re.sub(".*printed_from.*", "", text))
    assert again.values == sensor.values
    assert again.demanded(*again.active) == sensor.demanded(*again.active)


@pytest.mark.parametrize(
    ("key", "value"),
    [("preset", "field"), ("gyroscope.noise_density", 0.5), ("mount.x", 1.0), ("input", "/other")],
)
def test_an_edited_line_acts_as_in_the_rig(tmp_path, key, value):
    sensor, text = printed("imu", {"preset": "ideal"})
    edited = loaded(tmp_path, re.sub(rf"(?m)^    {key}: .*", f"    {key}: {value}", text))
    assert edited.values == sensor.overlaid({key: value}).values


def test_a_renamed_copy_is_a_device_of_its_own(tmp_path):
    text = printed("imu", {})[1].replace("/car/front:", "/rear:")
    assert loaded(tmp_path, text).settings.device == "/rear"


@pytest.mark.parametrize("device", ["y", "1e3", "a: b #c"])
def test_text_survives_the_yaml_of_ros2_param(tmp_path, device):
    listed = yaml.safe_load(printed("imu", {"device": device})[1])
    assert loaded(tmp_path, yaml.safe_dump(listed)).settings.device == device
    origin = listed["/car/front"]["ros__parameters"]["printed_from"]
    assert yaml.safe_load(origin) == origin


def test_a_damaged_origin_is_named(tmp_path):
    (tmp_path / "rig.yaml").write_text(printed("imu", {})[1].replace("={", "=["), "utf-8")
    assert "'printed_from' is not as it" in refusal("check", tmp_path / "rig.yaml")


def test_bag_gives_the_same_bytes_with_offered_effects_and_a_scenario(tmp_path):
    (tmp_path / "sky.yaml").write_text("events:\n- {at: 1, set: {environment.sky: canyon}}")
    (tmp_path / "rig.yaml").write_text(
        f"/**: {{ros__parameters: {{preset: field, scenario: {tmp_path / 'sky.yaml'}}}}}\n"
        "gnss: {ros__parameters: {sensor: gnss, input: /fix}}\n"
        "lidar: {ros__parameters: {sensor: lidar, input: /points}}\n"
    )
    (tmp_path / "printed.yaml").write_text(invoke("check", tmp_path / "rig.yaml").stdout, "utf-8")
    records = [
        (stamp, topic, message)
        for stamp in range(build.SECOND, 4 * build.SECOND, build.SECOND // 2)
        for topic, message in (
            ("/fix", build.fix(stamp)),
            ("/points", build.xyz_cloud(stamp, [1, 2, 3])),
        )
    ]
    bag = bags.write_bag(tmp_path / "in", records)
    for name in ("rig", "printed"):
        assert invoke("bag", tmp_path / f"{name}.yaml", bag, tmp_path / name).exit_code == 0
    assert bags.read_bytes(tmp_path / "rig") == bags.read_bytes(tmp_path / "printed") != []
