import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import build
from support.imu import TERMS, TRIADS, allan_variances, fitted, ideal, record, stream, values

from sensor_noise_ros.sensors.imu.presets import PRESETS

SEEDS = 150


def five_sigma(count):
    """Return the relative tolerance of a variance."""
    return 5 * math.sqrt(2 / count)


def rms(samples, axis=None):
    return np.sqrt(np.mean(np.square(samples), axis))


def over_seeds(params, seconds, **truth):
    """Return each seed's first message, some seconds after time zero."""
    clean = build.imu(round((1 + seconds) * 1e9), **truth)
    params = {**params, "time_zero": 1}
    return [ideal({**params, "seed": seed}).process(clean)[0].message for seed in range(SEEDS)]


@pytest.mark.parametrize("rate", [20, 200, 2000])
def test_white_noise_and_its_covariance_follow_the_rate_and_ignore_gaps(rate):
    clean = [each for k, each in enumerate(stream(rate, 2500)) if k % 10 < 8]
    imu = ideal({"gyroscope.noise_density": 0.01, "accelerometer.noise_density_y": 0.1})
    messages = build.degrade_all(imu, clean)[1:]
    errors = values(messages)[:, :6] - (0, 0, 0, 0, 0, 9.81)
    expected = rate * np.array([0.01, 0.01, 0.01, 0, 0.1, 0]) ** 2
    assert rms(errors, 0) ** 2 == pytest.approx(expected, rel=five_sigma(2000))
    noisy = errors[:, expected > 0]
    correlations = np.corrcoef(np.c_[noisy[1:], noisy[:-1]].T) - np.eye(8)
    assert abs(correlations).max() < 5 / math.sqrt(2000)
    for each in messages:
        reported = np.r_[each.angular_velocity_covariance, each.linear_acceleration_covariance]
        assert np.allclose(reported[[0, 4, 8, 9, 13, 17]], expected)


@pytest.mark.parametrize(("rate", "variance"), [(0, 100), (2000, 2000)])
def test_the_first_message_reports_the_noise_that_it_has(rate, variance):
    messages = over_seeds({"rate": rate, "gyroscope.noise_density": 1}, 0)
    assert messages[0].angular_velocity_covariance[0] == pytest.approx(variance)
    assert rms(values(messages)[:, :3]) ** 2 == pytest.approx(variance, rel=five_sigma(3 * SEEDS))


@pytest.mark.parametrize(
    ("name", "stddev"),
    [
        ("bias_stddev", 0.1),
        ("random_walk", 0.1 * 20),
        ("markov_stddev", 0.1),
        ("scale_stddev", 0.1 * 2),
        ("cross_axis_stddev", 0.1 * math.sqrt(8)),
    ],
)
def test_drawn_errors_have_their_size_over_seeds(name, stddev):
    errors = values(over_seeds({f"gyroscope.{name}": 0.1}, 400, spin=(2, 2, 2)))[:, :3] - 2
    assert rms(errors) ** 2 == pytest.approx(stddev**2, rel=five_sigma(errors.size))


def test_a_markov_bias_forgets_in_its_time():
    bias = record({"gyroscope.markov_stddev": 1, "gyroscope.markov_time": 0.1}, 10, 3000)[:, :3]
    assert np.mean(bias[1:] * bias[:-1]) == pytest.approx(math.exp(-1), abs=five_sigma(bias.size))


def test_bias_instability_is_a_flat_allan_floor():
    pytest.importorskip("allantools")
    params = {f"{triad}.bias_instability": 0.01 for triad in TRIADS}
    taus, _, variances = allan_variances(params, 1, 2 * 3600, 1)
    floor = np.sqrt(variances.mean(axis=0))[taus < 150]
    assert floor == pytest.approx(0.01, rel=0.1)


def test_allantools_finds_all_three_terms_together():
    pytest.importorskip("allantools")
    sizes = (0.02, 0.01, 0.002)
    params = {triad: dict(zip(TERMS, sizes, strict=True)) for triad in TRIADS}
    taus, weights, variances = allan_variances(params, 2, 3 * 3600, 1)
    assert fitted(taus, weights, variances.mean(axis=0), [0, 1, 2]) == pytest.approx(sizes, rel=0.1)


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "ideal"])
def test_allantools_finds_each_presets_white_noise(preset):
    pytest.importorskip("allantools")
    taus, _, variances = allan_variances({"preset": preset}, 200, 15, 1)
    densities = [PRESETS[preset][f"{triad}.noise_density"] for triad in TRIADS]
    assert np.sqrt(variances[:, 0] * taus[0]) == pytest.approx(densities, rel=0.1)


@pytest.mark.parametrize("correlation_time", [0, 30])
def test_orientation_errors_are_about_the_worlds_axes_and_as_reported(correlation_time):
    truth = Rotation.from_euler("xyz", (70, -40, 120), degrees=True)
    fused = {"tilt_stddev_deg": 0.2, "heading_stddev_deg": 3, "heading_walk_deg": 0.4}
    params = {"orientation": {**fused, "correlation_time": correlation_time}}
    messages = over_seeds(params, 100, orientation=truth.as_quat())
    errors = (Rotation.from_quat(values(messages)[:, 6:]) * truth.inv()).as_rotvec()
    expected = np.radians([0.2, 0.2, 5]) ** 2
    assert messages[0].orientation_covariance[::4] == pytest.approx(expected)
    assert rms(errors, 0) ** 2 == pytest.approx(expected, rel=five_sigma(SEEDS))


@pytest.mark.parametrize(("rate", "bandwidth"), [(2000, 0), (2000, 20), (20, 0)])
def test_vibration_is_in_its_band_and_averaged_over_each_sample(rate, bandwidth):
    band = {"frequency": 47, "bandwidth": bandwidth}
    imu = ideal({"rate": rate, "accelerometer.vibration_x": 2, "vibration": band})
    messages = build.degrade_all(imu, stream(rate, 8000))
    shaking = values(messages)[:, 3]
    assert rms(shaking) == pytest.approx(2 * abs(np.sinc(47 / rate)), rel=0.05)
    reported = messages[0].linear_acceleration_covariance[0]
    assert math.sqrt(reported) == pytest.approx(rms(shaking), rel=0.05)
    power = abs(np.fft.rfft(shaking)) ** 2
    aliased = abs(47 - rate * round(47 / rate))
    in_band = abs(np.fft.rfftfreq(8000, 1 / rate) - aliased) <= bandwidth / 2 + 1
    assert power[in_band].sum() > 0.98 * power.sum()


def test_spikes_come_at_their_rate_on_any_axis_either_way():
    spikes = record({"gyroscope.spike_rate": 20, "gyroscope.spike_size": 3}, 100, 4000)[:, :3]
    assert set(abs(spikes).sum(axis=1)) == {0, 3}
    each = 4000 * -math.expm1(-0.2) / 6
    counts = np.r_[(spikes > 0).sum(axis=0), (spikes < 0).sum(axis=0)]
    assert counts == pytest.approx(each, abs=5 * math.sqrt(each))


def test_rounding_is_in_the_honest_covariance():
    imu = ideal({"rate": 100, "gyroscope": {"noise_density": 0.1, "resolution": 2}})
    messages = build.degrade_all(imu, stream(100, 4000, spin=(0.5, 0.5, 0.5)))
    errors = values(messages)[:, :3] - 0.5
    reported = messages[0].angular_velocity_covariance[0]
    assert rms(errors) ** 2 == pytest.approx(reported, rel=five_sigma(errors.size))
