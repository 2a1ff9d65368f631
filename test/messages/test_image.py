"""Every raw layout, through a camera."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import build
from support.camera import OPTICAL, STAMP, pixels_of, shoot, shoot_pixels

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.sensors.camera.messages.image_encoding import (
    content_of,
    find_encoding,
    is_rectified,
)

ENCODINGS = [
    *(f"{order}{bits}" for order in ("mono", "rgb", "bgr", "rgba", "bgra") for bits in (8, 16)),
    *(f"bayer_{order}{bits}" for order in ("rggb", "bggr", "gbrg", "grbg") for bits in (8, 16)),
    *(
        f"{kind}C{n}"
        for kind in ("8U", "8S", "16U", "16S", "32S", "32F", "64F")
        for n in (1, 2, 3, 4)
    ),
    *("yuv422", "yuv422_yuy2", "uyvy", "yuyv"),
]
EVERYTHING = {**OPTICAL, "preset": "typical", "lens.k1": 0.1, "extrinsics.yaw_deg": 1}
TURN = {"extrinsics.pitch_deg": 5}


def random_pixels(name, width, height):
    encoding, rng = find_encoding(name), np.random.default_rng(0)
    white = 1 if encoding.dtype.kind == "f" else np.iinfo(encoding.dtype).max
    return (rng.random((height, width, encoding.channels)) * white).astype(encoding.dtype)


def check_layout(name, width, height, padding, big_endian):
    """Padding and byte order change nothing, and padding, alpha and the input survive."""
    pixels, info = random_pixels(name, width, height), build.camera_info(STAMP, width, height, 30.0)
    plain = build.image(STAMP, pixels, name)
    order = pixels.dtype.newbyteorder(">" if big_endian else "<")
    rows = np.full((height, plain.step + padding), 0xA5, np.uint8)
    rows[:, : plain.step] = pixels.astype(order).reshape(height, -1).view(np.uint8)
    image = replace(plain, step=rows.shape[1], is_bigendian=int(big_endian), data=rows.flatten())

    expected, out = (shoot(each, EVERYTHING, info, (0.5, 2, 1))[0] for each in (plain, image))
    assert np.array_equal(image.data, rows.ravel())
    assert build.cdr(replace(out, data=image.data)) == build.cdr(image)
    written = out.data.reshape(rows.shape)
    assert np.all(written[:, plain.step :] == 0xA5)
    values = written[:, : plain.step].copy().view(order).astype(pixels.dtype).reshape(pixels.shape)
    assert values.tobytes() == expected.data.tobytes()
    if pixels.shape[2] == 4 and content_of(name, "") == "colour":
        assert np.array_equal(values[..., 3], pixels[..., 3])
    return values, pixels


@pytest.mark.parametrize("name", ENCODINGS)
def test_each_encoding_is_degraded_within_its_layout(name):
    after, before = check_layout(name, 40, 30, 3, True)
    assert not np.array_equal(after, before)
    assert np.nanmean(after) == pytest.approx(before.mean(), rel=0.2)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.sampled_from(ENCODINGS),
    st.integers(1, 70),
    st.integers(1, 70),
    st.integers(0, 9),
    st.booleans(),
)
def test_random_layouts(name, width, height, padding, big_endian):
    check_layout(name, width + width % 2 * find_encoding(name).is_yuv, height, padding, big_endian)


def test_geometry_does_not_mix_bayer_colours_and_keeps_them_aligned():
    params, spin = {**OPTICAL, "lens.k1": 0.2, "exposure.time": 0.02, **TURN}, (0, 1, 0)
    rows, columns = np.mgrid[:120, :160]
    ramp = (40 * rows + 60 * columns).astype(np.uint16)
    tint = np.tile(np.array([[0, 10_000], [20_000, 40_000]], np.uint16), (60, 80))
    mosaic = shoot_pixels(ramp + tint, "bayer_rggb16", params, 100.0, spin)
    mono = shoot_pixels(ramp, "mono16", params, 100.0, spin)
    assert np.abs(mosaic.astype(int) - tint - mono)[15:-15, 15:-25].max() <= 5


@pytest.mark.parametrize(
    ("name", "code"), [("yuv422", cv2.COLOR_YUV2RGB_UYVY), ("yuyv", cv2.COLOR_YUV2RGB_YUY2)]
)
def test_yuv_is_read_as_opencv_reads_it_and_survives_a_round_trip(name, code):
    packed = np.random.default_rng(0).integers(105, 150, (20, 30, 2), np.uint8)
    rgb = pixels_of(build.image(STAMP, packed, name)) / 257
    assert np.abs(rgb - cv2.cvtColor(packed, code)).max() < 1
    out, _ = shoot(build.image(STAMP, packed, name), {"noise.read": 1e-3})
    assert np.array_equal(out.data, packed.ravel())


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("32FC1", {}),
        ("16UC1", {}),
        ("32SC1", {}),
        ("bgra8", {"input": "/carla/hero/depth/image"}),
        ("bgra8", {"input": "/carla/ego/semantic_segmentation_front/image"}),
        ("mono8", {"content": "labels"}),
    ],
)
def test_depth_and_labels_get_no_photon_noise_or_blur(name, params):
    image = build.image(STAMP, random_pixels(name, 40, 30), name)
    params = {**params, **OPTICAL, "preset": "typical", "shutter.readout_time": 0, "depth.noise": 0}
    assert shoot(image, params, build.camera_info(STAMP, 40, 30, 30.0), (0, 2, 0))[0] is image


def test_labels_follow_the_colours_geometry_unblended():
    rows, columns = np.mgrid[:120, :160]
    params = {**OPTICAL, "lens.k1": 0.2, "shutter.readout_time": 0.02, **TURN}
    labels = shoot_pixels(
        (1000 * rows + columns).astype(np.int32), "32SC1", params, 100.0, (0, 2, 0)
    )
    places = np.dstack([rows, columns]).astype(np.float32)
    colours = shoot_pixels(places, "32FC2", params, 100.0, (0, 2, 0))
    assert np.abs(np.dstack(np.divmod(labels, 1000)) - colours).max() <= 0.501


def wall_after_turn(distance):
    """Return the depth, along the middle of an image, of a wall that a turned camera faces."""
    across, turn = (np.arange(160) - 79.5) / 100, np.radians(5)
    return (distance / (np.cos(turn) - across * np.sin(turn)))[:130]


@pytest.mark.parametrize(("name", "metre"), [("32FC1", 1), ("64FC1", 1), ("16UC1", 1000)])
def test_depth_is_measured_along_the_new_axis(name, metre):
    wall = np.full((120, 160), 5 * metre, find_encoding(name).dtype)
    depth = shoot_pixels(wall, name, {**TURN, "extrinsics.z": 1, "source.distance": 5}, 100.0)
    assert np.allclose(depth[60, :130] / metre, wall_after_turn(4), atol=1e-3)


def test_packed_depth_is_unpacked_to_be_moved():
    weights = np.array([65536, 256, 1, 0]) * 1000 / (2**24 - 1)
    wall = np.full((120, 160, 4), (1, 71, 174, 255), np.uint8)
    wall[:20] = 255
    packed = shoot_pixels(wall, "bgra8", {**TURN, "content": "packed_depth"}, 100.0)
    assert np.allclose(
        packed[60, :130] @ weights, wall_after_turn(wall[60, 0] @ weights), atol=1e-3
    )
    assert np.all(packed[:10] == 255)


@pytest.mark.parametrize(
    ("name", "marker"),
    [
        *(("32FC1", each) for each in (np.nan, np.inf, -np.inf, 0, 1000)),
        ("16UC1", 0),
        ("16UC1", 65535),
    ],
)
def test_no_data_markers_survive(name, marker):
    depth = np.full((60, 80), marker, find_encoding(name).dtype)
    moved = shoot_pixels(depth, name, {**TURN, "extrinsics.z": 0.1}, 50.0)
    assert moved[10:-10, :60].tobytes() == depth[10:-10, :60].tobytes()


def test_an_empty_image_passes():
    image = build.make("sensor_msgs/Image", build.header(STAMP), 0, 0, "", 0, 0, np.zeros(0, "u1"))
    assert shoot(image, EVERYTHING)[0] is image


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": np.zeros(10, np.uint8)}, "data is 10 bytes"),
        ({"step": 20}, "step is 20"),
        ({"encoding": "nv99"}, "'nv99' is unknown"),
        ({"encoding": "yuyv"}, "must be even"),
        ({"width": 10**5, "height": 10**5}, "over the limit"),
        ({"encoding": "8SC3"}, "cannot hold colour"),
    ],
)
def test_a_malformed_image_is_named(changes, cause):
    image = replace(build.image(STAMP, random_pixels("rgb8", 9, 4), "rgb8"), **changes)
    with pytest.raises(MalformedMessageError, match=cause):
        shoot(image, {"noise.read": 3, "content": "colour"})


@pytest.mark.parametrize(
    ("encoding", "topic", "content"),
    [
        ("bgra8", "/carla/ego/rgb_front/image", "colour"),
        ("bgra8", "/carla/hero/depth/image", "packed_depth"),
        ("bgra8", "/depth_camera/color/image", "colour"),
        ("rgb8", "/depth_camera/image_raw", "colour"),
        ("mono16", "/rgbd/depth/image", "depth"),
        ("mono16", "/thermal/image", "thermal"),
        ("16UC1", "/thermal_camera/ir", "thermal"),
        ("rgb8", "/thermal_camera/rgb/image", "colour"),
        ("16UC1", "/depth_camera/ir/image_raw", "colour"),
        ("16UC1", "/camera/aligned_depth_to_infra1/image_raw", "depth"),
        ("mono16", "/camera/aligned_depth_to_color/image_raw", "depth"),
        ("16UC1", "/chair/image", "depth"),
        ("16UC1", "/camera/aligned_depth_to_color/image_raw", "depth"),
        ("16UC1", "/camera/instances", "labels"),
        ("rgb8", "/semantic/colored_map", "labels"),
        ("16UC1; compressedDepth png", "", "depth"),
        ("16UC1; png compressed ", "", "depth"),
        ("png", "/labels/compressed", "labels"),
        ("jpg", "/camera/compressed", "colour"),
    ],
)
def test_content_is_guessed(encoding, topic, content):
    assert content_of(encoding, topic) == content


def test_rectified_topics_are_known_by_their_last_segment():
    assert is_rectified("/left/image_rect_color/compressed")
    assert not is_rectified("/rect/image_raw")
    assert not is_rectified("/camera/corrected")


@pytest.mark.parametrize("name", ["rgb8", "bgra8", "mono8", "mono16", "16UC1", "32FC1", "yuv422"])
def test_cv_bridge_reads_our_output(name):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    pixels, info = random_pixels(name, 40, 30), build.camera_info(STAMP, 40, 30, 30.0)
    image = build.image(STAMP, pixels, name)
    out, _ = shoot(build.as_rclpy(image), EVERYTHING, info)
    assert bridge.imgmsg_to_cv2(out).tobytes() == shoot(image, EVERYTHING, info)[0].data.tobytes()
