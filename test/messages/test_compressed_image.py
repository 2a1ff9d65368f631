"""JPEG, PNG, TIFF and compressed depth, through a camera."""

import contextlib
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from rosbags.highlevel import AnyReader
from support import build
from support.camera import STAMP, shoot, shoot_pixels

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.sensors.camera.messages import rvl
from sensor_noise_ros.sensors.camera.messages.compressed_image import (
    CompressedDepth,
    CompressedPicture,
)

INFO = build.camera_info(STAMP, 80, 60, 400.0)
PARAMS = {"preset": "typical", "lens.k1": 0.3, "extrinsics.pitch_deg": 1}
RAMP = np.add.outer(np.arange(60), np.arange(80))[..., None] + [20, 50, 80, 110]
PROPERTY = settings(derandomize=True, deadline=None, database=None)


def compressed(text, data):
    payload = np.frombuffer(bytes(data), np.uint8)
    return build.make("sensor_msgs/CompressedImage", build.header(STAMP), text, payload)


def packed(codec, pixels):
    return cv2.imencode(f".{codec}", pixels)[1].tobytes()


@pytest.mark.parametrize(
    ("text", "codec", "name", "pixels"),
    [
        ("bgra8; png compressed bgra8", "png", "bgra8", RAMP.astype("u1")),
        ("rgb16; png compressed bgr16", "png", "bgr16", RAMP[..., :3].astype("u2") * 257),
        ("bayer_rggb8; png compressed ", "png", "bayer_rggb8", RAMP[..., 0].astype("u1")),
        ("16UC1; png compressed ", "png", "16UC1", RAMP[..., 0].astype("u2") * 50),
        ("bgr8; tiff compressed bgr8", "tiff", "bgr8", RAMP[..., :3].astype("u1")),
        ("32FC1; tiff compressed ", "tiff", "32FC1", RAMP[..., 0].astype("f4")),
    ],
)
def test_a_lossless_image_gets_what_its_raw_twin_gets(text, codec, name, pixels):
    out, _ = shoot(compressed(text, packed(codec, pixels)), PARAMS, INFO)
    assert out.format == text
    decoded = cv2.imdecode(out.data, cv2.IMREAD_UNCHANGED)
    assert np.array_equal(decoded, shoot_pixels(pixels, name, PARAMS), equal_nan=True)


@pytest.mark.parametrize("text", ["jpg", "", "bgra8; jpeg compressed bgr8"])
def test_jpeg_stays_jpeg_at_the_chosen_quality(text):
    pixels = RAMP[..., :3].astype("u1")
    image = compressed(text, packed("jpg", pixels))
    fine, coarse = (shoot(image, {**PARAMS, "jpeg.quality": q}, INFO)[0] for q in (95, 20))
    assert (fine.format, fine.data[:2].tobytes()) == (text, b"\xff\xd8")
    assert len(coarse.data) < len(fine.data)
    decoded = cv2.imdecode(fine.data, cv2.IMREAD_COLOR).astype(int)
    assert np.abs(decoded - shoot_pixels(pixels, "bgr8", PARAMS)).mean() < 2


@pytest.mark.parametrize("codec", ["", " png", " rvl"])
@pytest.mark.parametrize("name", ["16UC1", "32FC1"])
def test_compressed_depth_gets_what_its_raw_twin_gets(name, codec):
    codes = RAMP[..., 0].astype("u2") * 20
    codes[20:30, 30:40] = 0
    a, b = 10_100.0, -1009.0
    header = struct.pack("<iff", 0, a, b)
    payload = rvl.encode(codes).tobytes() if codec == " rvl" else packed("png", codes)
    out, _ = shoot(compressed(f"{name}; compressedDepth{codec}", header + payload), PARAMS, INFO)
    depth = codes if name == "16UC1" else np.where(codes, a / (codes - b), np.nan).astype("f4")
    expected = shoot_pixels(depth, name, PARAMS)
    assert out.data[:12].tobytes() == header
    assert np.allclose(CompressedDepth(out).pixels[..., 0], expected, rtol=4e-4, equal_nan=True)


def test_rvl_writes_the_nibbles_of_its_definition():
    # Two zeros; two others; +5 is 10, written 0xA 0x1; −1 is 1; one zero; no others.
    data = struct.pack("<III", 5, 1, 0x22A11100)
    assert rvl.encode(np.array([[0, 0, 5, 4, 0]], np.uint16)).tobytes() == data


@PROPERTY
@given(
    arrays("u2", array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 1, 9, 65535]))
)
def test_rvl_is_lossless(image):
    assert np.array_equal(rvl.decode(rvl.encode(image)), image)


def claiming(codec, old, new):
    data = packed(codec, np.zeros((291, 301), np.uint8))
    assert old in data
    return data.replace(old, new)


HUGE = struct.pack(">HH", 60_000, 60_000)


@pytest.mark.parametrize(
    ("text", "data", "cause"),
    [
        ("jpeg", b"", "not JPEG, PNG or TIFF"),
        ("jpeg", b"\xff\xd8\xff\xe0", "JPEG data cannot be decoded"),
        ("png", packed("png", RAMP.astype("u1"))[:60], "PNG data cannot be decoded"),
        ("jpeg", claiming("jpg", struct.pack(">HH", 291, 301), HUGE), "over the limit"),
        ("png", claiming("png", struct.pack(">II", 301, 291), HUGE * 2), "over the limit"),
        (
            "tiff",
            struct.pack("<4sIH" + "HHII" * 2, b"II*", 8, 2, 256, 4, 1, 10**5, 257, 4, 1, 10**5),
            "over the limit",
        ),
        ("16UC1; compressedDepth rvl", bytes(12) + HUGE * 3, "over the limit"),
        ("16UC1; compressedDepth rvl", bytes(12) + struct.pack("<III", 9, 9, 0), "does not hold"),
        ("16UC1; compressedDepth", bytes(12) + packed("png", RAMP.astype("u1")), "16 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_payload_is_named(text, data, cause):
    with pytest.raises(MalformedMessageError, match=cause):
        shoot(compressed(text, data), PARAMS, INFO)


@PROPERTY
@given(st.sampled_from(["jpg", "png", "tiff", "rvl"]), st.integers(0, 9999), st.integers(0, 255))
def test_a_damaged_payload_is_degraded_or_refused(codec, place, byte):
    small = RAMP[:8, :8, 0]
    if codec == "rvl":
        text, data = "32FC1; compressedDepth rvl", bytes(12) + rvl.encode(small).tobytes()
    else:
        text, data = codec, packed(codec, small.astype("u1"))
    place %= len(data)
    for damaged in data[:place], data[:place] + bytes([byte]) + data[place + 1 :]:
        with contextlib.suppress(MalformedMessageError):
            assert shoot(compressed(text, damaged), {"noise.read": 3})[0].format == text


@pytest.mark.parametrize("bag", ["spot_compressed", "spot_compressedDepth", "raspicam_1280x960"])
def test_real_images_keep_their_format(bag):
    with AnyReader([build.shared_data(f"bags_ros1/{bag}.bag")]) as reader:
        messages = [reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()]
    images = [message for message in messages if hasattr(message, "format")]
    assert images
    for image in images:
        out, _ = shoot(image, {**PARAMS, "lens.k1": 0.02, "source.field_of_view_deg": 70})
        before, after = (
            (CompressedDepth(each) if "Depth" in bag else CompressedPicture(each, 95)).pixels
            for each in (image, out)
        )
        assert (out.format, after.shape, after.dtype) == (image.format, before.shape, before.dtype)
        assert not np.array_equal(after, before)
        assert after.mean() == pytest.approx(before.mean(), rel=0.1)


def test_compressed_depth_that_is_out_of_range_becomes_no_data():
    codes, header = np.uint16([[1000, 100, 10]]), struct.pack("<iff", 0, 100.0, 0.0)
    image = compressed("32FC1; compressedDepth png", header + packed("png", codes))
    out, _ = shoot(image, {"depth": {"nearest": 0.5, "farthest": 5}})
    assert np.array_equal(CompressedDepth(out).pixels.ravel(), [np.nan, 1, np.nan], equal_nan=True)
