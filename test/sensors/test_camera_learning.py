"""What a camera works out from its messages, remembers, and knows that it cannot do."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from support import build
from support.camera import STAMP, film, pixels_of, shoot

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.params.configuration import Configuration

TEXTURE = np.random.default_rng(0).integers(30, 225, (24, 32, 3), np.uint8)
YARD = np.where(np.eye(24, 32), 31_000, 28_815).astype(np.uint16)
FOG = {"environment.visibility": 30}


@pytest.mark.parametrize(
    ("topic", "frame", "pixels"),
    [
        ("/thermal/image", "sensor", YARD // 2),
        ("/mast/image", "robot/mast/thermal_camera", YARD // 2),
        ("/mast/image", "sensor", YARD),
    ],
)
def test_fog_leaves_temperatures_alone_and_says_so(topic, frame, pixels):
    camera = degrader("camera", {"input": topic, **FOG})
    (out,) = build.degrade_all(camera, [build.image(STAMP, pixels, "mono16", frame)])
    assert np.array_equal(pixels_of(out)[..., 0], pixels)
    assert "temperatures" in "".join(camera.report.left_out)


@pytest.mark.parametrize("is_thermal", [True, False])
def test_the_first_image_decides_between_light_and_temperature(is_thermal):
    frames = [YARD, YARD // 2][:: 1 if is_thermal else -1]
    out = film(degrader("camera", FOG), frames, "mono16")[..., 0]
    assert [np.array_equal(*pair) for pair in zip(out, frames, strict=True)] == [is_thermal] * 2


@pytest.mark.parametrize("degrees", [60, 90, 72.5, 110, 120])
def test_carlas_wrong_focal_length_gives_the_true_one(degrees):
    wrong = build.camera_info(STAMP, 32, 24, 32 / (2 * math.tan(degrees) * math.pi / 360))
    wrong = replace(wrong, k=wrong.k + np.array([0, 0, 0.5, 0, 0, 0.5, 0, 0, 0]))
    _, info = shoot(build.image(STAMP, TEXTURE, "rgb8"), {"extrinsics.pitch_deg": 1}, wrong)
    assert info.k[0] == info.p[5] == pytest.approx(16 / math.tan(math.radians(degrees / 2)))


def test_a_camera_that_recalls_anothers_memory_goes_on_with_equal_bytes():
    params = {"preset": "dusk", "time_zero": 0, "source.field_of_view_deg": 70}
    params |= {"environment.visibility": 500, "extrinsics.yaw_deg": 2}

    def frames(camera, indices):
        for index in indices:
            stamp, metres = STAMP + index * 10**8, np.float32([[np.inf, 90 - 9 * index]])
            camera.observe("depth", build.image(stamp, metres, "32FC1"))
            yield film(camera, [TEXTURE >> index % 3], "rgb8", start=stamp).tobytes()

    first, late, forgetful = (degrader("camera", params) for _ in range(3))
    first.observe("tf_static", build.tf(0, "base_link", "sensor", np.eye(4)))
    list(frames(first, range(3)))
    memory = json.loads(json.dumps(first._runner.sensor.memory()))
    assert memory.keys() == {"axes", "far_clip", "exposure"}
    late._runner.sensor.restart()
    late._runner.sensor.recall(memory)
    expected = list(frames(first, range(3, 6)))
    assert list(frames(late, range(3, 6))) == expected != list(frames(forgetful, range(3, 6)))
    first._runner.sensor.restart()
    assert first._runner.sensor.memory() == {}


@pytest.mark.parametrize("isp", [{"tone_curve": "filmic"}, {"matrix.red_from_green": 0.1}])
def test_processing_a_raw_mosaic_is_refused_at_once(isp):
    with pytest.raises(SettingsError, match=r"isp\..*colour\.raw"):
        degrader("camera", {"colour": {"filter": "rggb", "raw": True}, "isp": isp})


@pytest.mark.parametrize("params", [{}, {"mount.x": 1}])
@pytest.mark.parametrize("change", [{"optics.defocus": 1}, {"optics.focus_distance": 2}])
def test_a_node_refuses_defocus_with_no_clue_to_distance(params, change):
    with pytest.raises(SettingsError, match=r"optics\..*source\.depth"):
        Configuration("camera", "camera", params).changed_live(change)


@pytest.mark.parametrize(
    "params", [{"mount.z": 1}, {"source.depth": "/depth"}, {"motion.odometry": "/odom"}]
)
def test_a_node_takes_defocus_with_any_clue_to_distance(params):
    assert Configuration("camera", "camera", params).changed_live({"optics.defocus": 1})
