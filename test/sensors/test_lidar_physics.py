"""The link budget, weather, echoes and faults of a lidar, against theory and published figures."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import build
from support.clouds import (
    STAMP_NS,
    assert_normal,
    assert_share,
    degraded,
    fan,
    layout,
    message_of,
    points_in,
    polar_of,
    read,
    scattered,
    xyz_of,
)

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.sensors.lidar.models.echoes import Label
from sensor_noise_ros.sensors.lidar.settings import LidarSettings

RAYS, AZIMUTHS, RINGS = fan(np.linspace(-15, 15, 32), 2000)
COUNT, COLUMN = len(RAYS), 2 * np.pi / 2000
DRY = {"signal.backscatter": 0}


def cloud(ranges, stamp_ns=STAMP_NS, **others):
    xyz = RAYS * np.broadcast_to(ranges, COUNT)[:, None]
    return build.xyz_cloud(stamp_ns, xyz, index=np.arange(COUNT), **others)


def seen(clean, params):
    """Return the output's points, their ranges and their rays."""
    points = read(degraded("lidar", clean, {"labels": True, **params}))
    return points, polar_of(xyz_of(points))[0], points["index"].astype(int)


def lost_rays(params, stamp_ns=STAMP_NS):
    return ~np.isin(np.arange(COUNT), seen(cloud(20, stamp_ns), params)[2])


@pytest.mark.parametrize(
    ("weather", "extinction"),
    [
        ({"visibility": 30}, 0.0999),
        ({"dust_visibility": 300}, 0.00999),
        ({"rain": 25}, 11.4 / 4343),
        ({"snow": 5}, 51.1 / 4343),
        ({"visibility": 300, "rain": 25}, 0.00999 + 11.4 / 4343),
    ],
)
def test_weather_dims_by_the_published_extinction_and_nothing_else(weather, extinction):
    ranges = np.linspace(2, 15, COUNT)
    points, _, rays = seen(cloud(ranges, intensity=0.5), {"environment": weather, **DRY})
    assert len(rays) == COUNT
    assert np.allclose(-np.log(points["intensity"] / 0.5) / 2 / ranges, extinction, 3e-3, 0)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("unknown", [np.nan, np.inf])
def test_a_surface_of_unknown_intensity_is_as_bright_as_the_reference(unknown):
    ranges = np.linspace(0, 100, COUNT)
    params = {"environment.visibility": 200, **DRY}
    told = seen(cloud(ranges, intensity=unknown), {**params, "signal.intensity": "power"})
    assert np.array_equal(told[2], seen(cloud(ranges), params)[2])


@pytest.mark.parametrize("preset", ["ideal", "typical"])
@pytest.mark.parametrize("visibility", [30, 200, 2000])
def test_fog_loses_what_it_dims_below_a_clear_return_from_120_m(preset, visibility):
    ranges = np.linspace(1, 200, COUNT)
    params = {"preset": preset, "environment.visibility": visibility, "points.dropout": 0, **DRY}
    signals = (120 / ranges) ** 2 * 20.0 ** (-2 * ranges / visibility)
    rays = seen(cloud(ranges), params)[2]
    assert np.array_equal(rays, np.arange(len(rays)))
    assert abs(len(rays) - (signals >= 1).sum()) <= 1


@pytest.mark.parametrize("visibility", [0, 1e6])
def test_clear_air_loses_no_return_however_weak(visibility):
    params = {"environment.visibility": visibility, "noise.weak_range_stddev": 0.1, **DRY}
    clean = cloud(np.linspace(1, 1000, COUNT), intensity=0.001)
    assert len(seen(clean, {**params, "signal.intensity": "reflectivity"})[2]) == COUNT


@pytest.mark.parametrize(
    ("weather", "label", "chance"),
    [
        ({"rain": 100}, Label.RAIN, 1.69e-4 * 100),
        ({"rain": 25}, Label.RAIN, 1.69e-4 * 25),
        ({"snow": 2}, Label.SNOW, 0.01569 * 2),
        ({"visibility": 30}, Label.FOG, 1 - 20 ** (-0.5 / 30)),
        ({"dust_visibility": 100}, Label.DUST, 1 - 20 ** (-1 / 100)),
    ],
)
def test_false_returns_have_the_measured_rate_and_range(weather, label, chance):
    points, ranges, rays = seen(cloud(80), {"environment": weather})
    is_false = points["label"] != 0
    assert set(points["label"][is_false]) == {label}
    assert_share(is_false.sum(), COUNT, chance)
    assert stats.kstest(np.log(ranges[is_false]), "norm", (1.362, 0.784)).pvalue > 1e-6
    assert np.allclose(ranges[~is_false], 80)
    assert np.allclose(xyz_of(points) / ranges[:, None], RAYS[rays], 0, 1e-6)


def test_no_particle_is_seen_behind_a_surface():
    points, ranges, _ = seen(cloud(3), {"environment.snow": 5})
    assert ranges.max() < 3.00001
    in_front = stats.norm.cdf(np.log(3), 1.362, 0.784)
    assert_share((points["label"] != 0).sum(), COUNT, 0.01569 * 5 * in_front)


def test_return_modes_choose_between_a_flake_and_the_wall():
    modes = {
        mode: seen(cloud(30), {"environment.snow": 3, "beam.returns": mode})
        for mode in ("strongest", "first", "last", "dual")
    }
    flakes = modes["first"][0]["label"] != 0
    assert flakes.any()
    assert np.array_equal(modes["strongest"][1], modes["first"][1])
    assert np.allclose(modes["last"][1], 30)
    _, ranges, rays = modes["dual"]
    assert np.array_equal(ranges[:COUNT], modes["strongest"][1])
    assert np.array_equal(rays[COUNT:], np.flatnonzero(flakes))
    assert np.allclose(ranges[COUNT:], 30)


def test_an_organised_cloud_gets_its_second_echoes_as_further_rows():
    clean = message_of(points_in(layout(16, "range:u4@12"), RAYS * 30, range=30_000), height=32)
    output = degraded("lidar", clean, {"environment.snow": 3, "beam.returns": "dual"})
    firsts, seconds = read(output).reshape(2, -1)
    assert (output.height, output.width) == (64, 2000)
    assert np.array_equal(np.isfinite(seconds["x"]), firsts["range"] < 30_000)
    assert np.allclose(firsts["range"], polar_of(xyz_of(firsts))[0] * 1000, 0, 0.6)
    assert set(seconds["range"]) == {0, 30_000}


@pytest.mark.parametrize("signal", [0.5, 1.0, 1.4])
@pytest.mark.parametrize("holds", ["reflectivity", "apparent", "power"])
def test_detection_follows_the_signal_whatever_the_intensity_holds(holds, signal):
    reflectivity = 0.8 * signal * (60 / 120) ** 2
    intensity = 100 * reflectivity / (60**2 if holds == "power" else 1)
    params = {"signal": {"intensity": holds, "full_scale": 100, "misses": 1}}
    rays = seen(cloud(60, intensity=intensity), params)[2]
    assert_share(len(rays), COUNT, stats.norm.cdf((signal - 1) * stats.norm.isf(1e-4)))


@pytest.mark.parametrize("distance", [30, 120])
def test_range_noise_grows_as_the_return_weakens(distance):
    ranges = seen(cloud(distance), {"noise.weak_range_stddev": 0.1})[1]
    assert_normal(ranges - distance, 0.1 * distance / 120)


def test_incidence_is_found_from_the_neighbours_and_never_applied_twice():
    normal = np.array([0.5, 0.2, -0.8]) / np.linalg.norm([0.5, 0.2, -0.8])
    cosines = RAYS @ normal
    hits = cosines > 0.1
    xyz, params = RAYS[hits] * 5 / cosines[hits, None], {"signal.incidence": 1}
    slope = build.xyz_cloud(STAMP_NS, xyz, intensity=0.5)
    found = read(degraded("lidar", slope, params))["intensity"] / 0.5
    assert np.quantile(np.abs(found - cosines[hits]), 0.98) < 1e-3
    kept = degraded("lidar", slope, {**params, "signal.intensity": "apparent"})
    assert np.array_equal(kept.data, slope.data)
    told = build.xyz_cloud(STAMP_NS, xyz, intensity=0.5, CosAngle=0.3)
    assert np.allclose(read(degraded("lidar", told, params))["intensity"], 0.15)


@pytest.mark.parametrize(("holds", "factor"), [("unrelated", 0.25), ("power", 1)])
def test_intensity_falls_with_range_unless_it_already_does(holds, factor):
    params = {"signal.falloff": 2, "signal.intensity": holds}
    assert np.allclose(seen(cloud(20, intensity=1), params)[0]["intensity"], factor)


def test_angular_noise_turns_a_point_and_keeps_its_range():
    points, ranges, _ = seen(cloud(20), {"noise.angle_stddev_deg": 0.06})
    _, azimuths, elevations = polar_of(xyz_of(points))
    assert_normal(np.angle(np.exp(1j * (azimuths - AZIMUTHS))), np.radians(0.06))
    assert_normal(elevations - polar_of(RAYS)[2], np.radians(0.06))
    assert np.allclose(ranges, 20, 0, 1e-5)


def test_ranges_are_biased_then_rounded():
    true = np.linspace(5, 30, COUNT)
    ranges = seen(cloud(true), {"noise": {"range_bias": 0.05, "range_step": 0.012}})[1]
    assert np.allclose(ranges / 0.012, np.rint(ranges / 0.012), 0, 1e-3)
    assert np.abs(ranges - true - 0.05).max() < 0.00601


# Boards 20 columns wide, and as far apart.
IS_BOARD = np.arange(COUNT) // 20 % 2 == 0
AT_EDGE = np.isin(np.arange(COUNT) % 20, (0, 19))
EDGES = 32 * 99
WIDE = {"beam.divergence_deg": np.degrees(COLUMN / 2)}


def test_a_beam_across_a_shallow_edge_gives_a_mixed_pixel():
    points, ranges, _ = seen(cloud(np.where(IS_BOARD, 10, 10.5)), WIDE)
    is_mixed = points["label"] == Label.MIXED
    assert_share(is_mixed.sum(), EDGES, 0.5)
    assert AT_EDGE[is_mixed].all()
    assert ((ranges > 9.99999) & (ranges < 10.50001))[is_mixed].all()
    assert np.ptp(ranges[is_mixed & IS_BOARD]) > 0.2


def test_a_beam_across_a_deep_edge_gives_two_echoes():
    true = np.where(IS_BOARD, 5, 8)
    points, ranges, rays = seen(cloud(true), {**WIDE, "beam.returns": "dual"})
    is_edge = points["label"] == Label.EDGE
    assert_share(is_edge.sum(), EDGES, 0.5)
    assert AT_EDGE[rays[is_edge]].all()
    assert np.allclose(ranges, np.where(is_edge, 13 - true[rays], true[rays]))
    for mode, taken in (("first", 5), ("last", 8)):
        points, ranges, _ = seen(cloud(true), {**WIDE, "beam.returns": mode})
        assert_share((points["label"] != 0).sum(), EDGES, 0.25)
        assert np.allclose(ranges[points["label"] != 0], taken)


def test_a_grazed_wall_has_no_edges():
    hits = RAYS[:, 1] > 0.03
    wall = build.xyz_cloud(STAMP_NS, RAYS[hits] * 3 / RAYS[hits, 1:2])
    assert not read(degraded("lidar", wall, {**WIDE, "labels": True}))["label"].any()


def test_a_bright_sign_blooms_by_its_angle():
    is_sign = (np.abs(AZIMUTHS) < 0.02) & (np.abs(RINGS - 15) <= 1)
    clean = cloud(np.where(is_sign, 15, 40), intensity=np.where(is_sign, 1, 0.3))
    points, ranges, _ = seen(clean, {"beam.bloom_deg": 1.2, "signal.intensity": "reflectivity"})
    is_bloom = points["label"] == Label.BLOOM
    angles = np.degrees(np.arccos((RAYS @ RAYS[is_sign].T).max(axis=1).clip(-1, 1)))
    assert np.array_equal(is_bloom, (angles < 1.2) & ~is_sign)
    assert np.allclose(ranges[is_bloom], 15)
    with pytest.raises(SettingsError, match=r"signal\.intensity"):
        seen(clean, {"beam.bloom_deg": 1.2})


def test_a_blocked_sector_may_cross_the_seam():
    lost = lost_rays({"faults": {"blocked_width_deg": 36, "blocked_azimuth_deg": 180}})
    assert np.array_equal(lost, np.abs(AZIMUTHS) > np.radians(162))


def test_dirt_stays_put_and_only_grows():
    lost = lost_rays({"faults.dirt": 0.25})
    assert lost.mean() == pytest.approx(0.25, abs=0.005)
    assert np.array_equal(lost, lost_rays({"faults.dirt": 0.25}, STAMP_NS + 1))
    assert lost_rays({"faults.dirt": 0.5})[lost].all()


def test_dead_rings_are_whole_and_stay_dead():
    assert np.array_equal(lost_rays({"faults.dead_rings": "3, 17"}), np.isin(RINGS, (3, 17)))
    lost = lost_rays({"faults.ring_loss": 0.5})
    assert np.array_equal(lost, np.isin(RINGS, RINGS[lost]))
    assert_share(len(set(RINGS[lost])), 32, 0.5)
    assert np.array_equal(lost, lost_rays({"faults.ring_loss": 0.5}, STAMP_NS + 1))
    with pytest.raises(SettingsError, match="ring numbers"):
        degrader("lidar", {"faults.dead_rings": "top"})


def test_a_lost_packet_takes_a_wedge_of_every_ring():
    params = {"faults": {"packet_loss": 0.3, "packets": 500}}
    packets = lost_rays(params).reshape(32, 500, 4)
    assert (packets == packets[0, :, :1]).all()
    assert_share(packets[0, :, 0].sum(), 500, 0.3)
    assert not np.array_equal(packets.ravel(), lost_rays(params, STAMP_NS + 1))


def test_interference_comes_from_one_side_at_any_range():
    params = {"faults": {"interference": 0.2, "interference_azimuth_deg": 90}}
    points, ranges, _ = seen(cloud(20), params)
    is_false = points["label"] == Label.INTERFERENCE
    assert_share(is_false.sum(), COUNT / 12, 0.2)
    assert np.abs(np.degrees(AZIMUTHS[is_false]) - 90).max() < 15
    assert np.ptp(ranges[is_false]) > 100


def test_weather_leaves_the_other_draws_alone():
    noise = {"noise.range_stddev": 0.03, "points.dropout": 0.1}
    _, alone, rays = seen(cloud(20), noise)
    points, together, same_rays = seen(cloud(20), {**noise, "environment.rain": 50})
    assert np.array_equal(rays, same_rays)
    assert np.array_equal(together[points["label"] == 0], alone[points["label"] == 0])


def test_a_label_does_not_replace_the_clouds_own():
    points = seen(cloud(20, label=7), {"environment.snow": 1})[0]
    assert (points["label"] == 7).all()
    assert set(points["noise_label"]) == {0, Label.SNOW}


def test_the_ouster_preset_meets_its_datasheet():
    params = {"preset": "ouster_os1_64", "signal.intensity": "apparent", "points.dropout": 0}
    for reflectivity, distance in ((0.8, 120), (0.1, 40)):
        kept = len(seen(cloud(distance, intensity=reflectivity), params)[2]) / COUNT
        assert 0.48 < kept < 0.7
    assert seen(cloud(120, intensity=0.8), params)[1].std() == pytest.approx(0.1, rel=0.05)
    assert seen(cloud(2, intensity=0.8), params)[1].std() == pytest.approx(0.015, rel=0.06)


@pytest.mark.parametrize("preset", LidarSettings.presets)
def test_weather_needs_neither_intensity_nor_rings(preset):
    params = {"preset": preset, "dropout.probability": 0, "environment.visibility": 40}
    output = degraded("lidar", build.xyz_cloud(STAMP_NS, scattered(3000)[0]), params)
    assert 0 < output.width < 1500


EFFECTS = {
    "environment": {"visibility": 50, "dust_visibility": 80, "rain": 100, "snow": 4},
    "noise": {"weak_range_stddev": 0.1, "range_step": 0.01, "angle_stddev_deg": 1},
    "signal": {"intensity": "reflectivity", "incidence": 1, "falloff": 2, "misses": 1},
    "beam": {"divergence_deg": 9, "returns": "dual"},
    "faults": {"dirt": 0.2, "ring_loss": 0.2, "packet_loss": 0.2, "interference": 1},
    "labels": True,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.sets(st.sampled_from(sorted(EFFECTS)), min_size=1),
    st.sampled_from([0, 1, 2, 5, 300]),
    st.sampled_from(["input", "velodyne", "ouster", "autoware"]),
)
def test_any_effects_keep_no_data_and_give_finite_points(groups, count, fields):
    blanks = [(0, 0, 0), (np.nan, 1, 1), (np.inf, -np.inf, 0)]
    clean = build.xyz_cloud(STAMP_NS, np.r_[blanks, scattered(count)[0]], intensity=0.95)
    params = {name: EFFECTS[name] for name in groups} | {"rings.count": 4, "layout": fields}
    params["beam.bloom_deg"] = 10 * ("signal" in groups)
    points = read(degraded("lidar", clean, params))
    skipped = 3 * (fields == "input")
    for name in (*"xyz", "intensity"):
        assert np.array_equal(points[name][:skipped], read(clean)[name][:skipped], equal_nan=True)
        assert np.isfinite(points[name][skipped:]).all()
    assert xyz_of(points)[skipped:].any(axis=1).all()
    assert build.cdr(degraded("lidar", clean, {**params, "severity": 0})) == build.cdr(clean)
