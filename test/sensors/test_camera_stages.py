"""The promises that hold for all of the camera's effects together."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import build
from support.camera import STAMP, film, ideal, pixels_of, shoot, shoot_pixels

from sensor_noise_ros.errors import MalformedMessageError, MissingCompanionError, SettingsError
from sensor_noise_ros.params.kinds import parameters_of
from sensor_noise_ros.sensors.camera.messages.image_encoding import find_encoding
from sensor_noise_ros.sensors.camera.settings import STAGES

BY_STAGE = {
    "scene": {"environment.visibility": 80, "flicker.share": 0.5, "scene.highlights": 1},
    "geometry": {"lens.model": "equidistant", "shutter.readout_time": 0.02},
    "motion": {"shutter.blur": 2, "shutter.optical_flow": True},
    "focus": {"optics.defocus": 9, "optics.softness": 1, "optics.chromatic_aberration": 2},
    "cover": {"cover.drops": 0.2, "cover.dirt": 0.2, "cover.blockage": 0.1},
    "glare": {"glare.scatter": 0.1, "glare.sun": 1},
    "vignetting": {"optics.vignetting": 0.4},
    "exposure": {"scene.warmth": 0.3, "auto_exposure.enabled": True},
    "filter": {"colour.crosstalk": 0.1, "colour.filter": "gbrg"},
    "sensor": {"noise.shot": 1, "noise.row": 9, "noise.hot_pixels": 0.01, "adc.bits": 10},
    "demosaic": {},
    "colour": {"isp.white_balance": "grey_world", "isp.unmix": True},
    "tone": {"isp.tone_curve": "filmic"},
    "output": {"isp.jpeg_quality": 40},
}
EVERYTHING = {key: value for each in BY_STAGE.values() for key, value in each.items()}
PIXELS = np.random.default_rng(0).integers(0, 256, (48, 64, 4), np.uint8)
MOTION = {"spin": (0, 0, 1), "velocity": (10, 0, 0)}
GROUPS = ("scene", "flicker", "optics", "cover", "glare", "exposure", "auto_exposure", "colour")
GROUPS += ("noise", "adc", "isp", "depth", "environment")
ENCODINGS = ("mono8", "rgb8", "bgra8", "bgr16", "bayer_grbg8", "yuyv", "8UC2", "8UC5")
ENCODINGS += ("32FC3", "32FC4", "64FC3", "32FC1", "16UC1")


def drive(params, pixels=PIXELS):
    return shoot_pixels(pixels, "bgra8", {"mount.z": 1.5, **params}, 50.0, **MOTION)


def test_each_stage_can_be_seen_and_changes_the_picture():
    pictures = [PIXELS] + [drive({**EVERYTHING, "stop_after": stage}) for stage in STAGES]
    for before, after in pairwise(pictures):
        assert not np.array_equal(before, after)
        assert np.array_equal(after[..., 3], PIXELS[..., 3])


@pytest.mark.parametrize("stage", [stage for stage in STAGES if stage not in ("filter", "sensor")])
def test_stopping_is_like_switching_the_rest_off(stage):
    so_far = {}
    for name in STAGES[: STAGES.index(stage) + 1]:
        so_far |= BY_STAGE[name]
    # These join one stage to another: by exposure time, the sensor's range and the rows' times.
    held = {"auto_exposure.enabled": False, "isp.tone_curve": "none", "flicker.share": 0}
    stopped = drive({**EVERYTHING, **held, "stop_after": stage})
    assert np.array_equal(stopped, drive(so_far | held))


@pytest.mark.parametrize("off", [{"severity": 0}, {"enabled": False}])
def test_everything_can_be_switched_off_at_once(off):
    image = build.image(STAMP, PIXELS, "bgra8")
    assert shoot(image, {**EVERYTHING, "preset": "night", **off})[0] is image


def test_an_effect_leaves_the_noise_of_the_others_alone():
    grey, noise = np.full((48, 64, 4), 120, np.uint8), {"noise.shot": 1, "noise.prnu": 0.02}
    others = {"optics.softness": 1, "noise.hot_pixels": 0.001, "noise.row": 1e-4}
    assert np.mean(drive(noise, grey) == drive(noise | others, grey)) > 0.995


def test_a_live_change_gives_what_a_new_camera_would():
    base = {"optics.vignetting": 0.2, "cover.dirt": 0.1, "noise.dsnu": 50, "time_zero": 0}
    base |= {"source.field_of_view_deg": 90, "lens.k1": -0.1}
    change = {"optics.vignetting": 0.5, "cover.dirt": 0.3, "lens.k1": 0.1, "colour.filter": "rggb"}
    camera = ideal(base)
    film(camera, [PIXELS], "bgra8", start=STAMP - 10**8)
    camera.update(change)
    assert np.array_equal(
        *(film(each, [PIXELS], "bgra8") for each in (camera, ideal(base | change)))
    )


def test_any_number_of_threads_gives_the_same_image(monkeypatch):
    images = []
    for threads in "1", "3":
        monkeypatch.setenv("SENSOR_NOISE_THREADS", threads)
        images.append(drive(EVERYTHING, np.tile(PIXELS, (10, 10, 1))))
    assert np.array_equal(*images)


@pytest.mark.parametrize("stage", ["scene", "motion", "focus", "cover", "vignetting", "sensor"])
def test_threads_change_not_even_the_last_bit_of_a_float(stage, monkeypatch):
    frames = np.random.default_rng(0).random((4, 375, 1242, 3), np.float32)
    params = {"mount.z": 1.5, "source.field_of_view_deg": 90, **BY_STAGE[stage]}
    params |= {"shutter.blur": 0} if stage != "motion" else {}
    films = []
    for threads in "1", "3":
        monkeypatch.setenv("SENSOR_NOISE_THREADS", threads)
        films.append(film(ideal(params), frames, "32FC3").tobytes())
    assert len(set(films)) == 1


def test_a_thread_count_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("SENSOR_NOISE_THREADS", "auto")
    with pytest.raises(SettingsError, match="SENSOR_NOISE_THREADS is 'auto'"):
        drive({"noise.read": 3})


def test_a_forked_worker_has_threads_of_its_own():
    program = """
import multiprocessing
from sensor_noise_ros.simd.kernel import in_bands
def bands():
    done = []
    in_bands(lambda *band: done.append(band), 10, 10**6)
    return sorted(done)
first = bands()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(bands).get(30) == first == [(0, 5), (5, 10)]
"""
    command = ["env", "SENSOR_NOISE_THREADS=2", sys.executable, "-c", program]
    assert subprocess.run(command, timeout=60, check=False).returncode == 0


@pytest.mark.parametrize("effect", ["cover.drops", "glare.scatter"])
def test_five_channels_are_each_treated_like_grey(effect):
    grey = np.random.default_rng(0).integers(0, 256, (250, 301, 1), np.uint8)
    five = shoot_pixels(np.tile(grey, 5), "8UC5", {effect: 0.2})
    assert np.abs(five - shoot_pixels(grey, "mono8", {effect: 0.2}).astype(int)).max() <= 1


def test_an_image_too_long_for_jpeg_is_named():
    with pytest.raises(MalformedMessageError, match="at most 65500 pixels on a side"):
        shoot_pixels(np.zeros((1, 70_000, 1), np.uint8), "mono8", {"isp.jpeg_quality": 50})


def values_of(parameter):
    if isinstance(parameter.default, bool):
        return st.booleans()
    if parameter.choices:
        return st.sampled_from(parameter.choices)
    least, most = parameter.bounds
    return st.sampled_from([least, most, type(parameter.default)(least + (most - least) / 50)])


@st.composite
def extremes(draw):
    parameters = parameters_of("camera")
    names = [key for key in parameters if key.partition(".")[0] in GROUPS]
    keys = draw(st.lists(st.sampled_from([*names, "preset", "stop_after"]), max_size=12))
    return {key: draw(values_of(parameters[key])) for key in keys}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    extremes(),
    st.sampled_from(ENCODINGS),
    st.tuples(st.integers(1, 40), st.integers(1, 20)),
    st.booleans(),
)
def test_any_settings_give_a_picture_or_a_reason(params, name, size, is_paired):
    encoding, (height, width) = find_encoding(name), size
    width *= 1 + encoding.is_yuv
    white = 1 if encoding.dtype.kind == "f" else np.iinfo(encoding.dtype).max
    pixels = np.random.default_rng(0).random((height, width, encoding.channels)) * white
    image = build.image(STAMP, pixels.astype(encoding.dtype), name)
    info = build.camera_info(STAMP, width, height, 20.0)
    depth = [[1, np.inf], [np.nan, 1e-9]] if is_paired else None
    try:
        out, _ = shoot(image, {"mount.z": 1, **params}, info, **MOTION, depth=depth)
    except (MissingCompanionError, SettingsError):
        return
    assert pixels_of(out).shape[:2] == (height, width)
    assert name == "32FC1" or np.isfinite(pixels_of(out)).all()
