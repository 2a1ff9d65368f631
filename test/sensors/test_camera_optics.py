"""The air, the glass and what lies on it, against theory."""

import numpy as np
import pytest
from scipy import special
from support import build
from support.camera import STAMP, dots, film, ideal, moments, shoot, shoot_pixels

from sensor_noise_ros.errors import MissingCompanionError
from sensor_noise_ros.sensors.camera.models.defocus import defocus

GREY = np.full((180, 320, 3), 0.5, np.float32)
MONO = {"content": "colour"}


def slanted_edge_mtf50(image, slope):
    """ISO 12233: bin the pixels by their distance from the edge, differentiate and transform."""
    rows, columns = np.indices(image.shape) - (np.array(image.shape)[:, None, None] - 1) / 2
    bins = np.rint(4 * (columns - slope * rows) / np.hypot(1, slope)).astype(int) + 128
    is_near = (bins >= 0) & (bins <= 256)
    edge = np.bincount(bins[is_near], image[is_near]) / np.bincount(bins[is_near])
    frequencies = np.fft.rfftfreq(4096, 0.25)[:1024]
    # Binning and differencing are each a box of a quarter pixel.
    mtf = np.abs(np.fft.rfft(np.diff(edge), 4096))[:1024] / np.sinc(frequencies / 4) ** 2
    return frequencies[np.argmax(mtf < mtf[0] / 2)]


@pytest.mark.parametrize(
    ("params", "mtf"),
    [
        *(
            ({"optics.softness": s}, lambda f, s=s: np.exp(-2 * (np.pi * s * f) ** 2))
            for s in (0.7, 1.2, 3)
        ),
        # A disc of 400 · 0.025 · (1 − 1/5) = 8 pixels, which the sensor's pixels then average.
        (
            {"optics": {"focus_distance": 1, "focal_length": 0.05, "f_number": 2}},
            lambda f: 2 * special.j1(8 * np.pi * f) / (8 * np.pi * f) * np.sinc(f),
        ),
    ],
)
def test_a_slanted_edge_gives_the_expected_mtf50(params, mtf):
    rows, columns = np.mgrid[:200, :100] - np.array([99.5, 49.5])[:, None, None]
    edge = (0.2 + 0.6 * np.clip(columns - 0.0875 * rows + 0.5, 0, 1)).astype(np.float32)
    image = shoot_pixels(edge, "32FC1", MONO | params, depth=np.full((2, 2), 5))
    frequencies = np.linspace(1e-4, 0.5, 5000)
    expected = frequencies[np.argmax(mtf(frequencies) * np.sinc(frequencies) < 0.5)]
    assert slanted_edge_mtf50(image, 0.0875) == pytest.approx(expected, rel=0.02)


def test_what_is_in_focus_stays_sharp_and_a_point_keeps_its_light():
    image = np.random.default_rng(0).random((60, 120), np.float32)
    image[:, 60:] = 0
    image[30, 95] = 1
    metres = np.where(np.arange(120) < 60, 2.0, np.inf) * np.ones((60, 1))
    params = {"optics": {"focus_distance": 2, "focal_length": 0.1, "f_number": 2}}
    out = shoot_pixels(image, "32FC1", MONO | params, depth=metres)
    assert np.allclose(out[:, :50], image[:, :50], atol=1e-6)
    assert out[:, 80:].sum() == pytest.approx(1, rel=1e-4)
    assert out[30, 95] == pytest.approx(1 / (np.pi * 5**2), rel=0.01)


def test_defocus_needs_to_know_how_far_things_are():
    with pytest.raises(MissingCompanionError, match=r"optics\.defocus.*source\.depth"):
        shoot_pixels(GREY, "32FC3", {"optics.defocus": 1})
    assert np.allclose(shoot_pixels(GREY, "32FC3", {"optics.defocus": 9, "mount.z": 1}), 0.5)


@pytest.mark.parametrize(("encoding", "red"), [("rgb16", 0), ("bgr16", 2)])
def test_red_lands_further_out_than_blue(encoding, red):
    place = np.array([159.5, 89.5]) * 1.8
    image = np.dstack([dots(320, 180, [place])] * 3)
    out = shoot_pixels(image, encoding, {"optics.chromatic_aberration": 3})
    centres = [moments(out[..., channel], place)[0] for channel in (red, 1, 2 - red)]
    outwards = (centres - place) @ place / np.hypot(*place)
    assert outwards == pytest.approx([1.2, 0, -1.2], abs=0.03)


def test_vignetting_is_the_cosine_to_the_fourth():
    cosines = np.cos(np.arctan(np.hypot(*(np.mgrid[:180, :320].T - [89.5, 159.5]).T) / 200))
    out = shoot_pixels(GREY, "32FC3", {"optics.vignetting": 1 - cosines[0, 0] ** 4})
    assert np.allclose(out[..., 1], 0.5 * cosines**4, atol=1e-5)


def test_white_paint_is_no_lamp():
    codes = np.array([[225, 240, 255]], np.uint8)
    dimmed, lit = (
        shoot_pixels(codes, "mono8", {"scene.brightness": -3, "scene.highlights": stops})
        for stops in (0, 3)
    )
    assert lit.tolist() == [[*dimmed[0, :2], 255]]


def test_dust_is_ochre():
    blue, green, red = shoot_pixels(GREY, "32FC3", {"environment.dust_visibility": 5})[0, 0]
    assert red > green > blue


def test_glare_moves_light_and_the_sun_adds_it():
    lamp = np.zeros((180, 320, 3), np.float32)
    lamp[88:92, 158:162] = 100
    out = shoot_pixels(lamp, "32FC3", {"glare.scatter": 0.2})
    assert out.sum() == pytest.approx(lamp.sum(), rel=0.01)
    assert out[90, 170, 0] > 4 * out[90, 200, 0] > 0
    out = shoot_pixels(GREY, "32FC3", {"glare": {"sun": 2, "sun_x": 0.5, "sun_y": 0.5}})
    assert out[90, [160, 176], 0] == pytest.approx([2.5, 1.5], rel=0.03)


@pytest.mark.parametrize(("key", "opacity"), [("cover.blockage", 1), ("cover.dirt", 0.92)])
def test_patches_cover_their_share_and_grow_in_place(key, opacity):
    def hidden(share):
        stripes = np.tile(np.float32([[0], [1]]), (90, 320))
        out = shoot_pixels(stripes, "32FC1", {**MONO, key: share})
        return 1 - (out[1::2] - out[0::2])

    small, large = hidden(0.2), hidden(0.6)
    assert (small.mean(), large.mean()) == pytest.approx((0.2 * opacity, 0.6 * opacity), abs=0.01)
    assert np.all(large > small - 0.05)


def test_a_blocked_camera_shows_only_its_own_noise():
    assert not shoot_pixels(GREY, "32FC3", {"cover.blockage": 1}).any()
    assert 0 < shoot_pixels(GREY, "32FC3", {"cover.blockage": 1, "noise.read": 3}).max() < 0.001


@pytest.mark.parametrize("params", [{"cover.drops": 0.15}, {"environment.rain": 50}])
def test_drops_cover_their_share_stay_a_while_and_are_replaced(params):
    stripes = np.tile(np.float32([[0], [1]]), (45, 160))
    frames = film(ideal(MONO | params), [stripes] * 30, "32FC1", period=4.0)
    wet = frames[:, 1::2] - frames[:, 0::2] < 0.5
    # Some 30 drops of unequal size a frame. Those at the border or drying up cover less.
    assert wet.mean() == pytest.approx(0.14, abs=0.02)
    assert (wet[1:] & wet[:-1]).mean() < 0.3 * wet.mean()
    before, after = film(ideal(MONO | params), [stripes] * 2, "32FC1", period=0.01)
    assert np.abs(before - after).mean() < 0.05 * np.abs(before[..., 0] - stripes).mean()


def test_a_pulsed_lamp_flickers_unless_the_exposure_spans_its_cycles():
    image = np.float32([[0.3, 1.0]])

    def lamp(exposure):
        params = {"flicker": {"share": 1, "frequency": 100, "duty": 0.25}, "shutter.blur": 0}
        camera = ideal({**MONO, **params, "exposure.time": exposure})
        frames = film(camera, [image] * 100, "32FC1", period=0.0501)[:, 0, :, 0]
        assert np.all(frames[:, 0] == image[0, 0])
        return frames[:, 1]

    short = lamp(0.001)
    assert (short.mean(), short.max()) == pytest.approx((1, 4), rel=1e-3)
    assert np.mean(short < 1e-3) == pytest.approx(0.65, abs=0.02)
    assert np.allclose(lamp(0.02), 1)


def test_a_rolling_shutter_turns_flicker_into_bands():
    params = {"preset": "typical", "flicker": {"share": 1, "frequency": 250, "duty": 0.5}}
    params |= {"scene.lamp_threshold": 0, "exposure.time": 0.001}
    image, _ = shoot(build.image(STAMP, np.full((400, 8), 10_000, np.uint16), "mono16"), params)
    rows = image.data.view(np.uint16).reshape(400, 8).mean(axis=1)
    assert np.abs(np.fft.rfft(rows - rows.mean())).argmax() == 250 * 0.02


def test_highlights_brighten_only_lamps():
    out = shoot_pixels(np.float32([[0.5, 1]]), "32FC1", {**MONO, "scene.highlights": 3})
    assert out.tolist() == [[0.5, 8]]


@pytest.mark.parametrize("channels", [1, 2, 3, 5])
def test_defocus_treats_each_channel_alone_in_any_number_of_bands(channels, monkeypatch):
    rng = np.random.default_rng(0)
    light = rng.random((300, 400, channels), np.float32)
    sizes = rng.integers(0, 60, light.shape[:2], np.uint8)
    together, alone = np.empty_like(light), np.empty((*sizes.shape, 1), np.float32)
    monkeypatch.setenv("SENSOR_NOISE_THREADS", "2")
    defocus(light, sizes, together)
    monkeypatch.setenv("SENSOR_NOISE_THREADS", "1")
    for channel in range(channels):
        defocus(light[..., channel, None].copy(), sizes, alone)
        np.testing.assert_array_equal(together[..., channel], alone[..., 0])
