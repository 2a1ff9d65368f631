"""The size of a receiver's errors under both models, and what its messages say of them."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymap3d import geodetic2enu
from scipy.spatial.transform import Rotation
from support import build
from support.gnss import PLACE, WHITE, drive

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import MalformedMessageError, MissingCompanionError, SettingsError

MODELS = pytest.mark.parametrize("model", ["statistical", "constellation"])
IDEAL = {"preset": "ideal"}
NOISE = {**IDEAL, "noise.horizontal_stddev": 2, "noise.vertical_stddev": 3}


def day(count):
    return np.arange(count) * 86_400 / count


def one(params, message):
    return degrader("gnss", params).process(message)[0].message


def heading_north():
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("z", 90, degrees=True).as_matrix()
    return build.odometry(build.SECOND, pose)


@pytest.mark.parametrize("switch", [{"severity": 0}, {"enabled": False}])
@MODELS
def test_nothing_acts_when_switched_off(model, switch):
    message = build.fix(1, status=-2)
    params = {"model": model, "environment.sky": "tunnel", "rtk.enabled": True, **switch}
    assert build.cdr(one(params, message)) == build.cdr(message)


@pytest.mark.parametrize("params", [IDEAL, {**IDEAL, "outage.mode": "frozen"}])
def test_ideal_is_identical(params):
    message = build.fix(1, altitude=-0.0, status=-2)
    assert build.cdr(one(params, message)) == build.cdr(message)


@pytest.mark.parametrize("place", [(0, 0, 0), (70, 180, 9000), (90, 0, 0), (-89.99999, -180, 0)])
def test_noise_is_in_metres_everywhere(place):
    count = 600
    run = drive(NOISE, np.arange(count), place=place)
    np.testing.assert_allclose(run.errors.std(axis=0), [2, 2, 3], rtol=5 / np.sqrt(2 * count))
    np.testing.assert_allclose(run.errors, drive(NOISE, np.arange(count)).errors, atol=1e-3)
    assert all(abs(each.latitude) <= 90 and abs(each.longitude) <= 180 for each in run.messages)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(-90, 90), st.floats(-180, 180), st.tuples(*[st.floats(-50, 50)] * 3))
def test_a_bias_moves_the_fix_and_not_the_covariance(latitude, longitude, bias):
    params = {**IDEAL, "bias": dict(zip(("east", "north", "up"), bias, strict=True))}
    run = drive(params, [0], place=(latitude, longitude, 10))
    np.testing.assert_allclose(run.errors[0], bias, atol=1e-3)
    assert run.messages[0].position_covariance_type == 0


def test_the_error_decays_with_its_correlation_time():
    errors = drive({**NOISE, "noise.correlation_time": 0.1}, np.arange(1500) * 0.1).errors / [
        2,
        2,
        3,
    ]
    # Bartlett's variance of a first autocorrelation is (1 − ρ²) / n.
    sigma = np.sqrt((1 - np.exp(-2)) / errors.size)
    found = np.mean(errors[1:] * errors[:-1]) / np.mean(errors**2)
    assert found == pytest.approx(np.exp(-1), abs=5 * sigma)


def test_the_satellites_errors_are_correlated_too():
    errors = drive({"model": "constellation"}, np.arange(50) * 0.1).errors
    # Errors of 1 to 2.5 m that last a minute take steps of √(2 · 0.1 / 60) of that.
    assert 0.02 < np.diff(errors, axis=0).std() < 0.2


@pytest.mark.parametrize(
    ("params", "kind", "variances"),
    [
        ({}, 0, [4, 4, 9]),
        ({}, 1, [5, 5, 10]),
        ({}, 3, [5, 5, 10]),
        ({"covariance.scale": 0.5}, 2, [2.5, 2.5, 5]),
        ({"covariance.mode": "untouched"}, 2, [1, 1, 1]),
    ],
)
def test_covariance_is_honest_scaled_or_untouched(params, kind, variances):
    given = np.eye(3).ravel()
    message = replace(build.fix(1), position_covariance=given, position_covariance_type=kind)
    out = one(NOISE | params, message)
    np.testing.assert_allclose(out.position_covariance, np.diag(variances).ravel())
    assert out.position_covariance_type == (kind or 2)
    assert given.sum() == 3


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"model": "constellation"},
        {"environment.sky": "canyon", "multipath.jump_rate": 0},
        {"model": "constellation", "rtk.enabled": True},
        {"model": "constellation", "jamming.loss_db": 14, "noise.vertical_stddev": 3},
    ],
    ids=["statistical", "constellation", "canyon without jumps", "rtk", "jammed"],
)
def test_the_normalised_squared_error_averages_three(params):
    # Five sigma of the mean of 1700 values of χ²(3) is 10 %.
    run = drive(WHITE | params, day(1700))
    assert run.normalised_squares.mean() == pytest.approx(3, rel=0.1)
    assert run.messages[-1].position_covariance_type == (3 if "model" in params else 2)


@MODELS
def test_open_sky_gives_one_to_two_metres(model):
    assert 1 < drive({"model": model, **WHITE}, day(400)).horizontal_rms < 2


@MODELS
@pytest.mark.parametrize("preset", ["ideal", "typical"])
def test_the_sky_acts_under_any_preset(model, preset):
    params = {"model": model, "preset": preset, **WHITE}
    urban, canyon, tunnel = (
        drive({**params, "environment.sky": sky}, day(count), east=np.arange(count) % 100 * 41.0)
        for sky, count in (("urban", 300), ("canyon", 300), ("tunnel", 3))
    )
    assert 3 < urban.horizontal_rms < canyon.horizontal_rms
    assert 10 < canyon.horizontal_rms < 50
    assert canyon.has_fix.mean() > 0.7
    assert [each.status.status for each in tunnel.messages] == [-1] * 3


def test_a_canyon_errs_most_across_the_street_and_more_than_it_admits():
    params = {
        "model": "constellation",
        "environment.sky": "canyon",
        "multipath.jump_rate": 0,
        **WHITE,
    }
    for direction, across in ((0, 1), (90, 0)):
        run = drive({**params, "street.direction_deg": direction}, day(300), place=(0, 0, 0))
        sizes = np.abs(run.errors[run.has_fix])
        # A sign test: five sigma more than the half that chance would give.
        assert np.mean(sizes[:, across] > sizes[:, 1 - across]) > 0.5 + 2.5 / np.sqrt(len(sizes))
        assert run.normalised_squares.mean() > 6


@MODELS
def test_a_receiver_that_admits_its_multipath_is_consistent_in_a_canyon(model):
    params = {"model": model, "environment.sky": "canyon", "multipath.admitted": True, **WHITE}
    squares = drive(params, day(600), east=np.arange(600) % 100 * 41.0).normalised_squares
    assert squares.mean() == pytest.approx(3, abs=5 * np.sqrt(6 / len(squares)))


@pytest.mark.parametrize(
    ("key", "good", "bad", "lost"), [("max_pdop", 20, 1, 1), ("elevation_mask_deg", 10, 80, 3)]
)
def test_only_lost_signals_have_to_be_acquired_again(key, good, bad, lost):
    changes = {1: {f"constellation.{key}": bad}, 2: {f"constellation.{key}": good}}
    run = drive({"model": "constellation"}, range(6), changes)
    assert run.states == ["single", *["none"] * lost, *["single"] * (5 - lost)]


def test_the_street_follows_the_vehicle_unless_it_has_a_direction():
    def fix(with_odometry, **street):
        params = {"model": "constellation", "environment.sky": "canyon", "street": street}
        receiver = degrader("gnss", params)
        if with_odometry:
            receiver.observe("odometry", heading_north())
        (out,) = build.degrade_all(receiver, [build.fix(build.SECOND)])
        return out.altitude

    assert fix(True) == pytest.approx(fix(False, direction_deg=90))
    assert fix(True, direction_deg=0) == fix(False) != pytest.approx(fix(True))


@pytest.mark.parametrize(
    ("here", "there"), [((20, 180, 0), (20, -180, 0)), ((90, 0, 0), (90, 130, 0))]
)
def test_one_place_has_one_sky_at_the_date_line_and_the_pole(here, there):
    params = {"model": "constellation", **WHITE}
    first, second = (drive(params, day(20), place=place) for place in (here, there))
    assert first.has_fix.all()
    for ours, theirs in zip(first.facts, second.facts, strict=True):
        assert ours == pytest.approx(theirs)


def test_geometry_follows_the_gps_time_and_the_mask():
    def facts(seconds, **constellation):
        return drive({"model": "constellation", "constellation": constellation}, seconds).facts[-1]

    assert facts([0, 5000], gps_time=1e9) == pytest.approx(facts([0], gps_time=1e9 + 5000))
    assert facts([0], gps_time=1e9)["hdop"] != facts([0])["hdop"]
    high = facts([0], elevation_mask_deg=60)
    assert high["satellites"] < 4 <= facts([0])["satellites"]
    assert high["fix"] == facts([0], max_pdop=1)["fix"] == "none"


def test_geometry_without_its_model_is_an_error():
    with pytest.raises(SettingsError, match="Set 'model: constellation'"):
        one({"constellation.range_stddev": 3}, build.fix(1))


@MODELS
def test_markers_of_no_data_survive(model):
    params = {"model": model}
    for lost in (build.fix(1, status=-1), build.fix(1, latitude=np.nan)):
        assert build.cdr(one(params, lost)) == build.cdr(lost)
    out = one(params, build.fix(1, altitude=np.nan, status=-2))
    assert np.isnan(out.altitude)
    assert 0 < abs(out.latitude - 60) < 1e-3
    assert (out.status.status, out.status.service) == (-2 if model == "statistical" else 0, 1)


@pytest.mark.parametrize("place", [(91, 0, 0), (np.inf, -np.inf, 0), (0, 0, 1e300)])
def test_a_place_off_the_earth_is_refused(place):
    with pytest.raises(MalformedMessageError, match="not on Earth"):
        one({}, build.fix(1, *place))


def test_an_antenna_offset_turns_with_the_vehicle():
    params = {**IDEAL, "extrinsics.x": 1, "extrinsics.z": 0.5}
    receiver = degrader("gnss", params)
    receiver.observe("odometry", heading_north())
    (out,) = build.degrade_all(receiver, [build.fix(build.SECOND, *PLACE)])
    moved = geodetic2enu(out.latitude, out.longitude, out.altitude, *PLACE)
    np.testing.assert_allclose(moved, [0, 1, 0.5], atol=1e-4)
    with pytest.raises(MissingCompanionError, match="antenna's offset"):
        one(params, build.fix(1))


@pytest.mark.parametrize("sky", ["open", "tunnel"])
def test_rclpy_messages_give_the_same_bytes_and_stay_unchanged(sky):
    params = {"model": "constellation", "rtk.enabled": True, "environment.sky": sky}
    message = build.as_rclpy(build.fix(1))
    assert build.cdr(build.from_rclpy(one(params, message))) == build.cdr(one(params, build.fix(1)))
    assert build.cdr(build.from_rclpy(message)) == build.cdr(build.fix(1))


def test_the_receiver_imports_nothing_heavy():
    program = (
        "import sys, sensor_noise_ros\n"
        "sensor_noise_ros.degrader('gnss', {'model': 'constellation'}).warm_up()\n"
        "print(*{'numba', 'scipy', 'cv2'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", program], timeout=60).strip()
