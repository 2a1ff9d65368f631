"""Clouds of every layout keep all but their measurement."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import build
from support.clouds import (
    STAMP_NS,
    bytes_of,
    bytes_outside,
    degraded,
    layout,
    message_of,
    points_in,
    polar_of,
    read,
    scattered,
    xyz_of,
)

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.messages.header import stamp_of

AUTOWARE = "intensity:u1@12 return_type:u1@13 channel:u2@14"
LAYOUTS = {
    "carla": layout(16, "intensity@12"),
    "carla semantic": layout(24, "CosAngle@12 ObjIdx:u4@16 ObjTag:u4@20"),
    "carla native semantic": layout(24, "cos_inc_angle@12 object_idx:u4@16 object_tag:u4@20"),
    "gazebo": layout(32, "intensity@16 ring:u2@24"),
    "isaac": layout(12),
    "isaac 6": layout(44, "intensity@12 timestamp:2u4@16 channel_id:u4@24 object_id:4u4@28"),
    "xyzirc": layout(16, AUTOWARE),
    "xyzircaedt": layout(32, f"{AUTOWARE} azimuth@16 elevation@20 distance@24 time_stamp:u4@28"),
    "awsim": layout(24, "intensity@16 ring:u2@20"),
    "velodyne": layout(22, "intensity@12 ring:u2@16 time@18"),
    "ouster": layout(
        48, "intensity@16 t:u4@20 reflectivity:u2@24 ring:u2@26 ambient:u2@28 range:u4@32"
    ),
    "livox": layout(26, "intensity@12 tag:u1@16 line:u1@17 timestamp:f8@18"),
    "hesai and robosense": layout(26, "intensity@12 ring:u2@16 timestamp:f8@18"),
    "int64": layout(32, "intensity@12 timestamp:i8@16 id:u8@24"),
    "uint64 and bool": layout(25, "intensity@12 timestamp:u8@16 is_ground:b1@24"),
}
# For each driver: the field, its units in a second, and whether it is absolute.
TIMES = {
    "isaac 6": ("timestamp", 1e9, True),
    "xyzircaedt": ("time_stamp", 1e9, False),
    "velodyne": ("time", 1, False),
    "ouster": ("t", 1e9, False),
    "livox": ("timestamp", 1e9, True),
    "hesai and robosense": ("timestamp", 1, True),
    "int64": ("timestamp", 1e9, True),
    "uint64 and bool": ("timestamp", 1e9, True),
}
ERRORS = {"noise.range_stddev": 0.05, "extrinsics.yaw_deg": 2.0, "extrinsics.z": 0.3}
FORWARD = (10, 0, 0, 0, 0, 0)
XYZ, RANGES, AZIMUTHS, ELEVATIONS = scattered(600)


def driver_cloud(name, seconds=None, stamp_ns=STAMP_NS, height=1):
    derived_fields = {"azimuth": AZIMUTHS, "elevation": ELEVATIONS, "distance": RANGES}
    points = points_in(LAYOUTS[name], XYZ, intensity=100, range=RANGES * 1000, **derived_fields)
    if name in TIMES:
        field, per_second, is_absolute = TIMES[name]
        values = np.zeros(len(XYZ))
        if seconds is not None:
            values = (seconds + is_absolute * stamp_ns / 1e9) * per_second
        halves = points[field].ndim == 2
        points[field] = values.astype("u8").view("u4").reshape(-1, 2) if halves else values
    return message_of(points, stamp_ns, height)


def seconds_from_header(name, message):
    field, per_second, is_absolute = TIMES[name]
    values = read(message)[field]
    values = values.copy().view("u8").ravel() if values.ndim == 2 else values
    return values / per_second - is_absolute * stamp_of(message) / 1e9


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gets_the_same_positions_and_keeps_the_rest(name):
    clean = driver_cloud(name)
    output = degraded("lidar", clean, ERRORS)
    plain = degraded("lidar", build.xyz_cloud(STAMP_NS, XYZ), ERRORS)
    assert np.array_equal(xyz_of(read(output)), xyz_of(read(plain)))
    assert (output.fields, output.point_step) == (clean.fields, clean.point_step)
    changed = ("x", "y", "z", "range", "distance", "azimuth", "elevation")
    assert np.array_equal(bytes_outside(output, *changed), bytes_outside(clean, *changed))


@pytest.mark.parametrize("name", LAYOUTS)
def test_rclpy_messages_give_the_same_bytes(name):
    params = {**ERRORS, "points.dropout": 0.2, "scan.period": 0.1, "timing.clock_offset": 0.5}
    clean = driver_cloud(name)
    expected = degraded("lidar", clean, params, FORWARD)
    output = degraded("lidar", build.as_rclpy(clean), params, FORWARD)
    assert build.cdr(build.from_rclpy(output)) == build.cdr(expected)


@pytest.mark.parametrize("name", ["int64", "uint64 and bool"])
def test_integer_times_move_with_the_stamp_to_the_nanosecond(name):
    times = STAMP_NS + 1001 * np.arange(len(XYZ))
    clean = message_of(points_in(LAYOUTS[name], XYZ, timestamp=times))
    output = degraded("lidar", clean, {"timing.clock_offset": 0.5})
    assert read(output)["timestamp"].tolist() == (times + build.SECOND // 2).tolist()


@pytest.mark.parametrize("name", LAYOUTS)
def test_sensor_msgs_py_reads_the_output(name):
    reader = pytest.importorskip("sensor_msgs_py.point_cloud2")
    if "int64" in name and not hasattr(reader.PointField, "INT64"):
        pytest.skip("this distribution's PointField has no INT64")
    params = {**ERRORS, "points.dropout": 0.2, "scan.period": 0.1}
    output = degraded("lidar", build.as_rclpy(driver_cloud(name)), params, FORWARD)
    points, expected = reader.read_points(output), read(build.from_rclpy(output))
    assert 0 < len(points) < len(XYZ)
    for field in {*"xyz", "intensity", "time"}.intersection(expected.dtype.names):
        assert np.array_equal(points[field], expected[field])


@pytest.mark.parametrize(
    ("per_radian", "zero", "dtype"),
    [(1, 0, "f4"), (-1, 0, "f4"), (180 / np.pi, 0, "f8"), (-18_000 / np.pi, np.pi / 2, "u2")],
)
def test_redundant_fields_follow_in_their_own_convention(per_radian, zero, dtype):
    turn = 2 * np.pi * abs(per_radian)

    def azimuth_field(azimuths):
        return (azimuths - zero) * per_radian % turn

    fields = layout(32, f"range:u4@12 elevation@16 azimuth:{dtype}@20")
    derived_fields = {"range": RANGES * 1000 + 15, "elevation": ELEVATIONS}
    clean = message_of(points_in(fields, XYZ, azimuth=azimuth_field(AZIMUTHS), **derived_fields))
    points = read(degraded("lidar", clean, ERRORS))
    ranges, azimuths, elevations = polar_of(xyz_of(points))
    assert np.allclose(points["range"], ranges * 1000 + 15, 0, 1.6)
    assert np.allclose(points["elevation"], elevations, 0, 1e-5)
    assert np.allclose(points["azimuth"], azimuth_field(azimuths), 0, turn * 5e-5)


def test_a_field_that_only_shares_a_name_is_left():
    clean = message_of(points_in(layout(20, "r:u1@12 azimuth@16"), XYZ, r=255, azimuth=0))
    output = degraded("lidar", clean, ERRORS)
    assert np.array_equal(bytes_outside(output, *"xyz"), bytes_outside(clean, *"xyz"))


def test_an_organised_cloud_loses_points_in_place():
    clean = replace(driver_cloud("ouster", height=20), is_dense=True)
    output = degraded("lidar", clean, {"points.dropout": 0.3})
    points = read(output)
    lost = np.isnan(xyz_of(points)).all(axis=1)
    assert (output.height, output.width, output.is_dense) == (20, 30, False)
    assert lost.any()
    assert not points["range"][lost].any()
    assert np.array_equal(bytes_of(output)[~lost], bytes_of(clean)[~lost])
    flat = degraded("lidar", driver_cloud("ouster"), {"points.dropout": 0.3})
    assert np.array_equal(bytes_of(flat), bytes_of(clean)[~lost])


def test_integer_intensity_is_rounded_and_clamped():
    params = {"noise.intensity_stddev": 1.0}
    exact = read(degraded("lidar", driver_cloud("carla"), params))["intensity"]
    whole = read(degraded("lidar", driver_cloud("xyzirc"), params))["intensity"]
    assert exact.max() > 256
    assert np.array_equal(whole, np.clip(np.rint(exact), 0, 255))


@pytest.mark.parametrize("stamp_ns", [STAMP_NS, 1_500_000_000])
@pytest.mark.parametrize("name", TIMES)
class TestPointTimes:
    def seconds(self, name):
        return np.linspace(0, 0.1, len(XYZ)) - 0.1 * (name == "velodyne")

    def test_they_stay_true_to_a_shifted_header(self, name, stamp_ns):
        clean = driver_cloud(name, self.seconds(name), stamp_ns)
        output = degraded("lidar", clean, {"timing.clock_offset": 0.25})
        assert stamp_of(output) == stamp_ns + 250_000_000
        assert np.allclose(seconds_from_header(name, output), self.seconds(name), 0, 1e-6)

    @pytest.mark.parametrize("is_blank", [False, True])
    def test_they_tell_where_the_sensor_was(self, name, stamp_ns, is_blank):
        clean = driver_cloud(name, None if is_blank else self.seconds(name), stamp_ns)
        params = {"scan.period": 0.1, "scan.distort_timed": not is_blank}
        output = degraded("lidar", clean, params, FORWARD)
        seconds = seconds_from_header(name, output)
        assert output.point_step == clean.point_step
        assert np.ptp(seconds) > 0.09
        assert is_blank or np.allclose(seconds, self.seconds(name), 0, 1e-6)
        from_input = seconds + (stamp_of(output) - stamp_ns) / 1e9
        assert from_input.max() < 1e-6
        assert np.allclose(xyz_of(read(output)) + np.outer(from_input, FORWARD[:3]), XYZ, 0, 1e-4)


@pytest.mark.parametrize("name", LAYOUTS)
def test_an_empty_cloud_is_ordinary(name):
    clean = message_of(np.zeros(0, LAYOUTS[name]))
    params = {**ERRORS, "scan.period": 0.1, "points.dropout": 0.5, "timing.clock_offset": 1}
    for each in (clean, replace(clean, height=0), replace(clean, fields=[], point_step=0)):
        output = degraded("lidar", each, params, FORWARD)
        assert (output.height, output.width, len(output.data)) == (each.height, 0, 0)


def with_field(message, **changes):
    return replace(message, fields=[*message.fields[:3], replace(message.fields[3], **changes)])


@pytest.mark.parametrize("kind", ["lidar", "radar"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda cloud: replace(cloud, data=cloud.data[:-1]), "too short"),
        (lambda cloud: replace(cloud, row_step=100), "row_step is 100"),
        (lambda cloud: replace(cloud, fields=cloud.fields[1:]), "x, y and z, but has y, z, int"),
        (lambda cloud: replace(cloud, point_step=0), "outside the point_step"),
        (lambda cloud: replace(cloud, width=2**32 - 1, height=2**32 - 1), "limit is 20,000,000"),
        (lambda cloud: with_field(cloud, offset=13), "'intensity' ends at byte 17"),
        (lambda cloud: with_field(cloud, count=2), "'intensity' ends at byte 20"),
        (lambda cloud: with_field(cloud, datatype=42), "unknown datatype 42"),
    ],
)
def test_a_malformed_cloud_is_refused_with_its_cause(kind, spoil, cause):
    with pytest.raises(MalformedMessageError, match=cause):
        degraded(kind, spoil(driver_cloud("carla")), ERRORS)


@st.composite
def random_clouds(draw):
    """Return a cloud with any layout, whose first points have no data."""
    types = st.sampled_from(sorted(build.POINT_TYPES.keys() - {"b1"}))
    order = draw(st.sampled_from("<>"))
    kinds = dict.fromkeys("xyz", draw(st.sampled_from(["f4", "f8", "i2", "i4"])))
    kinds["intensity"] = draw(types)
    kinds |= {f"other{i}": draw(types) for i in range(draw(st.integers(0, 4)))}
    fields, offset = {}, 0
    for name in draw(st.permutations(sorted(kinds))):
        shape = draw(st.sampled_from([(), (3,)])) if name.startswith("other") else ()
        offset += draw(st.integers(0, 3))
        fields[name] = (np.dtype((order + kinds[name], shape)), offset)
        offset += fields[name][0].itemsize
    formats, offsets = zip(*fields.values(), strict=True)
    step = offset + draw(st.integers(0, 5))
    dtype = np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": step})

    height, width = draw(st.integers(1, 3)), draw(st.integers(4, 30))
    xyz = np.rint(XYZ[: height * width])
    xyz[:3] = [(0, -0.0, 0), (np.nan, 0.1, 2), (np.inf, -np.inf, 0)] if "f" in kinds["x"] else 0
    message = message_of(points_in(dtype, xyz), height=height)
    padding = np.full((height, draw(st.sampled_from([0, 0, 5]))), 0xAB, np.uint8)
    rows = np.c_[message.data.reshape(height, -1), padding]
    return replace(message, data=rows.ravel(), row_step=rows.shape[1])


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(random_clouds(), st.sampled_from([0.0, 0.1]), st.sampled_from([0.0, 0.3]))
def test_any_layout_behaves_as_a_plain_cloud(clean, period, dropout):
    params = {**ERRORS, "noise.intensity_stddev": 0.1, "scan.period": period}
    xyz = xyz_of(read(clean))
    plain = build.xyz_cloud(STAMP_NS, xyz, intensity=1, index=np.arange(len(xyz)))
    params["points.dropout"] = dropout
    expected = read(degraded("lidar", plain, params, FORWARD))
    kept = expected["index"].astype(int)

    output = degraded("lidar", clean, params, FORWARD)
    places = kept if clean.height > 1 else np.arange(len(kept))
    points, step = read(output), clean.point_step
    assert len(points) == (len(read(clean)) if clean.height > 1 else len(kept))
    tolerance = 1e-6 if points["x"].dtype.kind == "f" else 0.5
    assert np.allclose(xyz_of(points)[places][3:], xyz_of(expected)[3:], 0, tolerance)
    assert not period or np.array_equal(points["time"][places], expected["time"])
    assert np.array_equal(bytes_of(output)[:3, :step], bytes_of(clean)[:3])
    changed = (*"xyz", "intensity")
    others = bytes_outside(output, *changed)[places, :step]
    assert np.array_equal(others, bytes_outside(clean, *changed)[kept])
    padding = output.data.reshape(output.height, -1)[:, output.width * output.point_step :]
    assert padding.tobytes() == b"\xab" * clean.height * (clean.row_step - clean.width * step)


@pytest.mark.parametrize("name", TIMES)
def test_joined_slices_keep_their_drivers_time(name):
    blank, turns = read(driver_cloud(name)), (np.pi - AZIMUTHS) / (2 * np.pi)
    halves = [np.flatnonzero(turns < 0.5), np.flatnonzero(turns >= 0.5)]
    slices = [
        message_of(blank[half], STAMP_NS + step * 50_000_000) for step, half in enumerate(halves)
    ]
    (output,) = build.degrade_all(degrader("lidar", {"preset": "ideal", "scan.join": True}), slices)
    seconds = seconds_from_header(name, output) + (stamp_of(output) - STAMP_NS) / 1e9
    assert np.allclose(seconds, turns[np.concatenate(halves)] * 0.1 - 0.05, 0, 1e-3)
