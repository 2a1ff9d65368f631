"""Lens, mounting error, shutter and blur, against OpenCV, theory and the ray-cast street."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support import build
from support.camera import OPTICAL, STAMP, dots, moments, pixels_of, shoot, shoot_pixels, worst_miss

from sensor_noise_ros.errors import MissingCompanionError, SettingsError
from sensor_noise_ros.params.kinds import parameters_of
from sensor_noise_ros.tools import scene

WIDTH, HEIGHT, FOCAL = 640, 480, 400.0
INFO = build.camera_info(STAMP, WIDTH, HEIGHT, FOCAL)
K = INFO.k.reshape(3, 3)
POINTS = np.array([(x, y, 1) for x in np.linspace(-0.6, 0.6, 7) for y in np.linspace(-0.4, 0.4, 5)])
BARREL = {"lens.k1": -0.28, "lens.k2": 0.07, "lens.k3": 0.01, "lens.p1": 0.004, "lens.p2": -0.003}
WHITE = np.full((HEIGHT, WIDTH), 200, np.uint8)
INPUT_LENSES = [
    ("plumb_bob", [-0.36, 0.11, 0.001, 0.0005, 0]),
    ("rational_polynomial", [0.26, 0.2, -1e-4, -5e-5, 0.03, 0.63, 0.21, 0.11]),
    ("equidistant", [-0.003, 0.014, -0.017, 0.012]),
]


def project(points, info):
    fisheye = info.distortion_model == "equidistant"
    function = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    points = np.array(points, float).reshape(-1, 1, 3)
    return function(points, np.zeros(3), np.zeros(3), info.k.reshape(3, 3), info.d)[0][:, 0]


def chart(info=INFO, points=POINTS):
    return build.image(STAMP, dots(WIDTH, HEIGHT, project(points, info)), "mono16")


@pytest.mark.parametrize("lens", [BARREL, {"lens.k1": 0.15}, {**BARREL, "lens.fill": True}])
def test_dots_land_where_the_published_info_projects_them(lens):
    image, info = shoot(chart(), lens, INFO)
    assert info.d[0] == lens["lens.k1"]
    assert worst_miss(pixels_of(image), project(POINTS, info)) < 0.15


@pytest.mark.parametrize("fill", [False, True])
@pytest.mark.parametrize(("model", "coefficients"), [*INPUT_LENSES, ("equidistant", [0] * 4)])
def test_each_model_of_lens_agrees_with_opencv(model, coefficients, fill):
    terms = "k1 k2 k3 k4" if model == "equidistant" else "k1 k2 p1 p2 k3 k4 k5 k6"
    lens = {"model": model, "fill": fill, **dict(zip(terms.split(), coefficients, strict=False))}
    image, info = shoot(chart(), {"lens": lens}, INFO)
    assert (info.distortion_model, info.d.tolist()) == (model, coefficients)
    assert worst_miss(pixels_of(image), project(POINTS, info)) < 0.15


def test_a_stale_calibration_is_the_inputs():
    honest, stale = (
        shoot(chart(), {**BARREL, "lens.calibration": each}, INFO) for each in ("honest", "stale")
    )
    assert np.array_equal(honest[0].data, stale[0].data)
    assert build.cdr(stale[1]) == build.cdr(INFO)


@pytest.mark.parametrize("lens", [{"k4": 0.1}, {"model": "equidistant", "p1": 0.01}])
def test_a_coefficient_that_the_model_lacks_is_refused(lens):
    with pytest.raises(SettingsError, match="which has only"):
        shoot(chart(), {"lens": lens}, INFO)


def test_a_fisheye_without_a_calibration_is_an_error():
    with pytest.raises(MissingCompanionError, match=r"lens\.model.*no CameraInfo"):
        shoot(chart(), {"lens.model": "equidistant"})


@pytest.mark.parametrize(("model", "coefficients"), INPUT_LENSES)
def test_the_inputs_own_distortion_is_undone_first(model, coefficients):
    source = replace(INFO, distortion_model=model, d=np.array(coefficients))
    image, info = shoot(chart(source), {"lens.k1": -0.1}, source)
    assert (info.distortion_model, info.d.tolist()) == ("plumb_bob", [-0.1, 0, 0, 0, 0])
    assert worst_miss(pixels_of(image), project(POINTS, info)) < 0.15


@pytest.mark.parametrize(("model", "coefficients"), INPUT_LENSES)
def test_a_turned_camera_keeps_the_inputs_lens(model, coefficients):
    source = replace(INFO, distortion_model=model, d=np.array(coefficients))
    image, info = shoot(chart(source), {"extrinsics.pitch_deg": 2}, source)
    turned = Rotation.from_euler("y", 2, degrees=True).inv().apply(POINTS)
    assert build.cdr(info) == build.cdr(source)
    assert worst_miss(pixels_of(image), project(turned, source)) < 0.15


def test_a_calibration_that_folds_in_its_corners_blackens_nothing():
    source = replace(INFO, d=np.array([0.15, -0.4, 0, 0, 0]))
    image, _ = shoot(build.image(STAMP, WHITE, "mono8"), {"extrinsics.pitch_deg": 0.3}, source)
    assert np.all(pixels_of(image) == 200)


@pytest.mark.parametrize("params", [{"input": "/left/image_rect"}, {"source.lens": "rectified"}])
def test_a_rectified_input_goes_by_p_and_keeps_its_baseline(params):
    projection = np.c_[K, [-FOCAL * 0.12, 0, 0]].ravel()
    tilt = Rotation.from_rotvec([0, 0.02, 0]).as_matrix().ravel()
    source = replace(INFO, k=INFO.k * 1.1, d=np.full(5, 0.1), r=tilt, p=projection)
    image, info = shoot(chart(), BARREL | params, source)
    assert worst_miss(pixels_of(image), project(POINTS, info)) < 0.15
    assert np.array_equal(info.p, projection)
    assert np.array_equal(info.r, np.eye(3).ravel())


def test_binning_and_cropping_are_honoured():
    full = np.array([2 * FOCAL, 0, 2 * K[0, 2] + 100, 0, 2 * FOCAL, 2 * K[1, 2] + 60, 0, 0, 1])
    roi = build.make("sensor_msgs/RegionOfInterest", 100, 60, 2 * HEIGHT, 2 * WIDTH, False)
    source = replace(INFO, width=1600, height=1200, k=full, binning_x=2, binning_y=2, roi=roi)
    image, info = shoot(chart(), {**BARREL, "lens.fill": True}, source)
    assert worst_miss(pixels_of(image), (project(POINTS, info) - (100, 60)) / 2) < 0.15


def test_a_strong_barrel_is_black_beyond_its_fold():
    pixels = shoot_pixels(WHITE, "mono8", {"lens.k1": -1.0})
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    radius = np.hypot(columns - K[0, 2], rows - K[1, 2])
    # r − r³ peaks at 2 / √27.
    fold = FOCAL * 2 / np.sqrt(27)
    assert np.all(pixels[radius < fold - 1] == 200)
    assert not pixels[radius > fold + 1].any()


@pytest.mark.parametrize("k1", [-0.1, -1.0])
def test_fill_zooms_just_enough(k1):
    image = build.image(STAMP, WHITE, "mono8")
    assert pixels_of(shoot(image, {"lens.k1": k1}, INFO)[0])[0, 0] == 0
    filled, info = shoot(image, {"lens.k1": k1, "lens.fill": True}, INFO)
    assert np.all(pixels_of(filled) == 200)
    reach = min(1 + k1, 1) if k1 > -1 / 3 else 2 / np.sqrt(-27 * k1)
    assert info.k[0] == pytest.approx(FOCAL / reach, rel=0.01)


def test_mounting_error_is_the_homography_of_a_plane():
    angles, offset, distance = (1.0, -2.0, 3.0), (0.1, -0.05, 0.2), 4.0
    names = ("roll_deg", "pitch_deg", "yaw_deg", "x", "y", "z")
    params = {"extrinsics": dict(zip(names, angles + offset, strict=True))}
    image, _ = shoot(chart(), {**params, "source.distance": distance}, INFO)
    seen = Rotation.from_euler("xyz", angles, degrees=True).inv().apply(POINTS * distance - offset)
    assert worst_miss(pixels_of(image), project(seen, INFO)) < 0.05


def test_a_body_frames_yaw_is_an_optical_frames_pitch():
    body, _ = shoot(chart(), {"extrinsics.yaw_deg": 2, "source.axes": "body"}, INFO)
    optical, _ = shoot(chart(), {"extrinsics.pitch_deg": -2}, INFO)
    assert np.abs(pixels_of(body).astype(int) - pixels_of(optical)).max() <= 1


def test_a_small_turn_repeats_the_edge_and_a_large_one_shows_black():
    assert np.all(shoot_pixels(WHITE, "mono8", {"extrinsics.pitch_deg": 1}) == 200)
    turned = shoot_pixels(WHITE, "mono8", {"extrinsics.pitch_deg": 20})
    assert not turned[:, -100:].any()
    assert np.all(turned[:, :300] == 200)
    assert not shoot_pixels(WHITE, "mono8", {"extrinsics.pitch_deg": 180}).any()


def flow(points, spin, info=INFO):
    """Return the speed in pixels of still points, seen by a turning camera."""
    later = Rotation.from_rotvec(np.multiply(spin, -1e-5)).apply(points)
    return (project(later, info) - project(points, info)) / 1e-5


@pytest.mark.parametrize("lens", [{}, {"lens.k1": -0.2}])
@pytest.mark.parametrize("spin", [(0, 0.3, 0), (0, 2, 0), (-2, 0, 0), (1, 1, 0), (0.5, -1, 0.4)])
def test_blur_is_a_centred_streak_of_speed_times_exposure(spin, lens):
    points = POINTS[::2]
    image = chart(points=points)
    still, info = shoot(image, lens, INFO) if lens else (image, INFO)
    blurred, _ = shoot(image, {**OPTICAL, **lens, "exposure.time": 0.02}, INFO, spin)
    for place, streak in zip(project(points, info), flow(points, spin, info) * 0.02, strict=True):
        before, after = (moments(pixels_of(each), place, 19) for each in (still, blurred))
        along = streak / np.hypot(*streak)
        length = np.sqrt(12 * along @ (after[1] - before[1]) @ along)
        assert length == pytest.approx(np.hypot(*streak), rel=0.05)
        assert np.hypot(*(after[0] - before[0])) < max(0.05, 0.02 * length)


def test_blur_averages_light_and_leaves_no_dark_border():
    params = {**OPTICAL, "exposure.time": 0.05}
    assert np.all(shoot_pixels(WHITE, "mono8", params, spin=(1, 2, 3)) == 200)
    stripes = np.tile(np.array([0, 255], np.uint8), (HEIGHT, WIDTH // 2))
    blurred = shoot_pixels(stripes, "mono8", params, spin=(0, 2, 0))
    # Half of white is sRGB code 187.5.
    assert blurred[:, 100:-100].mean() == pytest.approx(187.5, abs=0.5)


def test_rolling_shutter_shows_each_row_at_its_own_time():
    spin, readout = np.array([0.3, 1.5, 0.5]), 0.03
    image, _ = shoot(chart(), {**OPTICAL, "shutter.readout_time": readout}, INFO, spin)
    places = project(POINTS, INFO)
    for _ in range(8):
        seconds = readout * (places[:, 1:] / (HEIGHT - 1) - 0.5)
        places = project(Rotation.from_rotvec(-seconds * spin).apply(POINTS), INFO)
    assert np.abs(places - project(POINTS, INFO)).max() > 5
    assert worst_miss(pixels_of(image), places) < 0.05


def test_a_bare_mount_looks_forward():
    params = {"mount.x": 1.5, "shutter.readout_time": 0.02, "source.far": 1e6}
    top, bottom = (319.5, 60), (319.5, 419)
    pixels = shoot_pixels(dots(WIDTH, HEIGHT, [top, bottom]), "mono16", params, spin=(0, 0, 1))
    skew = moments(pixels, bottom)[0][0] - moments(pixels, top)[0][0]
    # The scene moves right as the vehicle turns left.
    assert skew == pytest.approx(FOCAL * 0.02 * 359 / 479, rel=0.01)


def test_motion_too_small_to_see_costs_nothing():
    image = chart()
    params = {**OPTICAL, "exposure.time": 0.01, "shutter.readout_time": 0.02}
    assert shoot(image, params, INFO, (0, 1e-3, 0))[0] is image


def test_blur_and_shutter_match_the_mean_of_rendered_sub_frames():
    width, height, spin, exposure, readout = 240, 136, np.array([0.4, 1.5, 0.3]), 0.03, 0.03
    matrix, pose = scene.camera_matrix(width, height), scene.world_from_sensor("camera", 1.0)

    def render(seconds):
        turn = np.eye(4)
        turn[:3, :3] = Rotation.from_rotvec(spin * seconds).as_matrix()
        return scene.render(pose @ turn, matrix, width, height)[0]

    times, spacing = np.linspace(-0.03, 0.03, 25, retstep=True)
    middles = readout * np.linspace(-0.5, 0.5, height)
    weights = np.clip((exposure / 2 - np.abs(times[:, None] - middles)) / spacing + 0.5, 0, 1)
    truth = np.einsum("ty,tyxc->yxc", weights / weights.sum(0), [render(t) for t in times])
    clean = render(0.0)

    def error(exposure_factor, readout_factor):
        params = {**OPTICAL, "exposure.time": exposure * exposure_factor}
        params["shutter.readout_time"] = readout * readout_factor
        ours = shoot_pixels(clean, "32FC3", params, matrix[0, 0], spin)
        return np.abs(ours - truth)[12:-12, 12:-12].mean()

    best = error(1, 1)
    assert best < 0.2 * np.abs(clean - truth)[12:-12, 12:-12].mean()
    assert best < min(error(0.9, 1), error(1.1, 1), error(1, 0.9), error(1, 1.1))


def test_depth_matches_the_street_as_the_turned_camera_sees_it():
    matrix, pose, turn = (
        scene.camera_matrix(320, 180),
        scene.world_from_sensor("camera", 1),
        np.eye(4),
    )
    turn[:3, :3] = Rotation.from_euler("y", 8, degrees=True).as_matrix()
    clean, truth = (scene.render(each, matrix, 320, 180)[1] for each in (pose, pose @ turn))
    ours = shoot_pixels(clean, "32FC1", {"extrinsics.pitch_deg": 8}, matrix[0, 0])
    both = np.isfinite(ours) & np.isfinite(truth)
    assert both.mean() > 0.4
    assert np.median(np.abs(ours[both] / truth[both] - 1)) < 0.005
    assert np.isnan(ours[:, -10:]).all()


def test_any_number_of_threads_gives_the_same_image(monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    params = {**OPTICAL, **BARREL, "preset": "field", "dropout.probability": 0}
    images = []
    for threads in "1", "4":
        monkeypatch.setenv("SENSOR_NOISE_THREADS", threads)
        images.append(shoot_pixels(pixels, "rgb8", params, spin=(2, 1, 1)))
    assert np.array_equal(*images)


def extreme(key):
    least, most = parameters_of("camera")[key].bounds
    return st.sampled_from([0, least, most, most / 100, least / 100])


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(
    st.fixed_dictionaries(
        {"lens.fill": st.booleans()},
        optional={
            key: extreme(key)
            for key in (
                *(f"lens.{term}" for term in ("k1", "k2", "k3", "p1", "p2")),
                *(f"extrinsics.{axis}" for axis in ("x", "z", "roll_deg", "pitch_deg")),
                *("exposure.time", "shutter.readout_time", "source.field_of_view_deg"),
            )
        },
    ),
    st.tuples(*[st.sampled_from([0, 0.5, -30])] * 3),
    st.tuples(st.integers(1, 70), st.integers(1, 70)),
)
def test_at_any_settings_a_plain_wall_is_itself_or_black(params, spin, shape):
    pixels = shoot_pixels(np.full(shape, 200, np.uint8), "mono8", OPTICAL | params, 40.0, spin)
    assert np.isin(pixels, (0, 200)).all()
