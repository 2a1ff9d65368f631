"""Each effect on an ultrasonic range finder, and a Range derived through a cone."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore
from scipy import stats
from support import build
from support.clouds import STAMP_NS, assert_normal, assert_share, degraded

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import MalformedMessageError, MissingCompanionError, SettingsError
from sensor_noise_ros.sensors.ultrasonic.settings import UltrasonicSettings
from sensor_noise_ros.tools import scene

COUNT, INF = 2000, math.inf
EVERYTHING = {
    "preset": "typical",
    "noise.quantisation": 0.01,
    "echo.half_range": 3,
    "ground": {"probability": 0.3, "height": 0.4},
    "crosstalk.probability": 0.3,
    "blind_zone": {"range": 0.4, "reading": "multiple"},
    "environment": {"rain": 50, "temperature": -10},
    "extrinsics.x": 0.3,
}


def readings(params, distance=2.0, limits=(0.25, 5.0), count=COUNT):
    sensor = degrader("ultrasonic", {"preset": "ideal", **params})
    clean = [build.echo(STAMP_NS + i, distance, limits) for i in range(count)]
    return np.array([each.range for each in build.degrade_all(sensor, clean)])


def reading(params, distance=2.0, limits=(0.25, 5.0)):
    return readings(params, distance, limits, 1)[0]


def derived(xyz, params):
    return degraded("ultrasonic", build.xyz_cloud(STAMP_NS, xyz), params)


def test_range_noise_is_gaussian():
    assert_normal(readings({"noise.range_stddev": 0.02}) - 2, 0.02)


def test_cold_air_reads_long_unless_the_sensor_knows():
    cold = {"environment.temperature": -20}
    assert reading(cold) / 2 == pytest.approx(1.076, abs=5e-4)
    # An ideal gas carries sound as the root of its absolute temperature.
    assert reading(cold) / 2 == pytest.approx((293.15 / 253.15) ** 0.5, abs=5e-4)
    assert reading({**cold, "assumed_temperature": -20}) == reading({**cold, "severity": 0}) == 2


def test_missed_echoes_read_infinity_and_leave_the_noise_alone():
    noise = {"noise.range_stddev": 0.02}
    some = readings({**noise, "echo.miss_probability": 0.2})
    assert_share((some == INF).sum(), COUNT, 0.2)
    assert np.array_equal(some[some < INF], readings(noise)[some < INF])


@pytest.mark.parametrize("distance", [2.0, 3.0, 3.5])
def test_weak_echoes_are_missed_with_distance(distance):
    amplitude = (3 / distance) ** 2 * 10 ** (-1.3 * 2 * (distance - 3) / 20)
    missed = stats.rayleigh.cdf(stats.rayleigh.median(), scale=amplitude)
    assert_share((readings({"echo.half_range": 3}, distance) == INF).sum(), COUNT, missed)


@pytest.mark.parametrize("marker", [INF, -INF, math.nan, 5.0, 0.0])
def test_markers_survive(marker):
    clean = build.echo(STAMP_NS, marker)
    params = {"preset": "typical", "environment.temperature": 40, "extrinsics.x": 0.5}
    assert build.cdr(degraded("ultrasonic", clean, params)) == build.cdr(clean)


def test_a_reading_that_leaves_the_limits_is_marked():
    assert reading({"environment.temperature": -20}, 4.9) == INF
    assert reading({"environment.temperature": 60}, 0.26) == -INF


def test_a_binary_sensor_reads_only_infinities():
    missed = readings({"echo.miss_probability": 0.3}, -INF, (1.0, 1.0))
    fooled = readings({"crosstalk.probability": 0.3}, INF, (1.0, 1.0))
    assert set(missed) == set(fooled) == {INF, -INF}
    assert_share((missed > 0).sum(), COUNT, 0.3)
    assert_share((fooled < 0).sum(), COUNT, 0.3)


@pytest.mark.parametrize(
    ("covariance", "variance"),
    [({}, 5e-4), ({"scale": 0.5}, 2.5e-4), ({"mode": "untouched"}, 1e-4)],
)
def test_the_variance_follows_its_policy(covariance, variance):
    clean = build.echo(STAMP_NS)
    clean.variance = 1e-4
    params = {"noise.range_stddev": 0.02, "covariance": covariance}
    assert degraded("ultrasonic", clean, params).variance == pytest.approx(variance)


def test_humbles_range_gains_no_variance():
    kind = get_typestore(Stores.ROS2_HUMBLE).types["sensor_msgs/msg/Range"]
    clean = kind(build.header(STAMP_NS), 0, 0.5, 0.25, 5.0, 2.0)
    output = degraded("ultrasonic", clean, {"noise.range_stddev": 0.02})
    assert not hasattr(output, "variance")
    assert output.range == reading({"noise.range_stddev": 0.02})


def test_a_sensor_mounted_further_forward_reads_short():
    assert reading({"extrinsics": {"x": 0.05, "yaw_deg": 2}}) == pytest.approx(1.95)


def test_quantisation_rounds_and_is_owned_up_to():
    output = degraded("ultrasonic", build.echo(STAMP_NS, 2.06), {"noise.quantisation": 0.1})
    assert (output.range, output.variance) == pytest.approx((2.1, 0.01 / 12))


@pytest.mark.parametrize(("distance", "reach"), [(2.0, 2.0), (INF, 5.0), (5.0, 5.0)])
def test_crosstalk_wins_when_it_comes_first(distance, reach):
    values = readings({"crosstalk.probability": 0.5}, distance)
    false = values[values != distance]
    assert_share(len(false), COUNT, 0.5 * (reach - 0.25) / 4.75)
    assert stats.kstest(false, "uniform", (0.25, reach - 0.25)).pvalue > 1e-6


@pytest.mark.parametrize(
    ("place", "dip"),
    [
        ({"ground.height": 0.4}, 0),
        ({"ground.height": 0.4, "extrinsics.pitch_deg": 5}, 5),
        ({"mount": {"z": 0.4, "pitch_deg": -3}}, -3),
    ],
)
def test_the_ground_is_heard_where_the_beams_edge_meets_it(place, dip):
    values = readings({"ground.probability": 0.3, **place}, 3.0)
    assert_share((values < 3).sum(), COUNT, 0.3)
    assert np.allclose(values[values < 3] * np.sin(0.25 + np.radians(dip)), 0.4)
    assert reading({"ground.probability": 1, **place}, 0.8) == 0.8


def test_ground_echoes_need_a_height():
    with pytest.raises(MissingCompanionError, match=r"ground\.height"):
        reading({"ground.probability": 0.1})


def test_rain_and_snow_echo_from_nearby():
    values = readings({"environment": {"rain": 45, "snow": 5}})
    assert_share((values <= 1).sum(), COUNT, 1 - math.exp(-0.1))


@pytest.mark.parametrize(
    ("mode", "value"), [("too_close", -INF), ("nothing", INF), ("edge", 0.5), ("multiple", 0.6)]
)
def test_the_blind_zone(mode, value):
    params = {"blind_zone": {"range": 0.5, "reading": mode}}
    assert reading(params, 0.3) == pytest.approx(value)
    assert reading(params, 0.7) == 0.7


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(0.25, 5), st.integers(0, 1000))
def test_a_reading_is_within_its_limits_or_infinite(distance, seed):
    value = reading({**EVERYTHING, "seed": seed}, distance)
    assert math.isinf(value) or 0.25 <= value <= 5
    assert reading({**EVERYTHING, "severity": 0}, distance) == distance


@pytest.mark.parametrize("preset", UltrasonicSettings.presets)
def test_every_preset_hears_a_near_obstacle(preset):
    assert np.median(readings({"preset": preset}, 1.0, count=50)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("params", [{}, {"preset": "field", "severity": 0}, {"enabled": False}])
def test_the_cone_gives_its_nearest_point_even_with_no_error(params):
    xyz = [(1, 0.5, 0), (-1, 0, 0), (0, 0, 0), (INF, 0, 0), (np.nan, 0, 0), (3, 0, 1), (4, 0, 0)]
    output = derived(xyz, params)
    assert (output.range, output.variance) == pytest.approx((10**0.5, 0))
    assert (output.field_of_view, output.min_range, output.max_range) == (math.pi / 4, 0.2, 5)
    assert output.header == build.header(STAMP_NS)


@pytest.mark.parametrize(("xyz", "value"), [([], INF), ([(6, 0, 0)], INF), ([(0.1, 0, 0)], -INF)])
def test_the_cone_keeps_to_its_limits(xyz, value):
    assert derived(xyz, {}).range == value


def test_a_mounting_error_turns_the_cone():
    xyz, cone = [(1, 0.5, 0), (3, 0, 0)], {"cone.frame": "sonar"}
    assert derived(xyz, cone).range == 3
    output = derived(xyz, {**cone, "extrinsics.yaw_deg": 5})
    assert (output.range, output.header.frame_id) == (pytest.approx(1.25**0.5), "sonar")


def test_ground_points_count_only_in_a_ground_echo():
    xyz = [(1.1, 0, -0.42), (2, 0, -0.5), (3, 0, -0.3)]
    assert derived(xyz, {"ground.height": 0.5}).range == pytest.approx(math.hypot(3, 0.3))
    params = {"ground": {"height": 0.5, "probability": 1}}
    assert derived(xyz, params).range == pytest.approx(math.hypot(1.1, 0.42))
    assert derived(xyz[1:], params).range == pytest.approx(0.5 / math.sin(math.pi / 8))


def test_a_cone_on_the_vehicle_hears_what_the_streets_own_rays_hit():
    cone = {"reference": "vehicle", "x": 1.0, "y": -0.9, "z": 0.6, "yaw_deg": -90, "fov_deg": 30}
    params = {"preset": "ideal", "cone": cone, "ground.clearance": 0.3}
    sensor, heard = degrader("ultrasonic", params, "side"), 0
    sensor.observe("tf_static", build.tf(0, "base_link", "top", scene.vehicle_from_sensor("lidar")))
    for time in np.arange(0, 6, 0.5):
        stamp_ns, xyz = scene.stamp_at(time), scene.readings.lidar_points(time)[:, :3]
        sensor.observe("odometry", build.odometry(stamp_ns, scene.world_from_vehicle(time)))
        (output,) = build.degrade_all(sensor, [build.xyz_cloud(stamp_ns, xyz, "top")])
        assert output.header.frame_id == "side"
        truth = scene.readings.ultrasonic_range(time)
        heard += truth < INF
        assert output.range == pytest.approx(truth, abs=0.25)
    assert heard >= 3


def test_a_laser_scan_gives_a_range_too():
    ranges = np.float32([1, 9, 2.5, INF, 0.01, 1.5, 1])
    fields = (-0.6, 0.6, 0.2, 0.0, 0.1, 0.1, 30.0, ranges, np.float32([]))
    scan = build.make("sensor_msgs/LaserScan", build.header(STAMP_NS), *fields)
    assert degraded("ultrasonic", scan, {}).range == pytest.approx(2.5)
    assert degraded("ultrasonic", scan, {"cone.yaw_deg": 5}).range == pytest.approx(1.5)


@pytest.mark.parametrize("xyz", [[], [(2, 0, 0)]])
def test_either_family_derives_the_same_range(xyz):
    clean = build.xyz_cloud(STAMP_NS, xyz)
    output = degraded("ultrasonic", build.as_rclpy(clean), {"preset": "typical"})
    expected = degraded("ultrasonic", clean, {"preset": "typical"})
    assert build.cdr(build.from_rclpy(output)) == build.cdr(expected)


def test_a_cone_that_cannot_be_had_is_refused():
    with pytest.raises(MissingCompanionError, match="on the vehicle"):
        derived([], {"cone.reference": "vehicle"})
    with pytest.raises(MissingCompanionError, match=r"extrinsics\.mode"):
        derived([], {"extrinsics": {"mode": "tf", "x": 0.1}})
    with pytest.raises(SettingsError, match=r"cone\.min_range"):
        degrader("ultrasonic", {"cone.min_range": 6})
    with pytest.raises(MalformedMessageError, match="x, y and z"):
        degraded("ultrasonic", build.cloud(STAMP_NS, np.zeros(2, [("x", "f4")])), {})


def test_a_sensor_fed_with_range_imports_no_heavy_library():
    program = (
        "import sys, sensor_noise_ros; sensor_noise_ros.degrader('ultrasonic').warm_up();"
        "print(*{'numba', 'cv2', 'scipy'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", program], timeout=60).strip()
