"""The stages of a colour image from the scene to the sensor's face."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from sensor_noise_ros.models.arrays import Array
from sensor_noise_ros.models.camera import soiling
from sensor_noise_ros.models.camera.chromatic_aberration import fringe
from sensor_noise_ros.models.camera.defocus import defocus, disc_sizes
from sensor_noise_ros.models.camera.drops import add_drops
from sensor_noise_ros.models.camera.flicker import lamp_factors
from sensor_noise_ros.models.camera.fog import airlight_colour
from sensor_noise_ros.models.camera.gains import scale_lamps, veil
from sensor_noise_ros.models.camera.glare import add_glare
from sensor_noise_ros.models.camera.nearest import nearest
from sensor_noise_ros.models.camera.noise import Recording, noiseless
from sensor_noise_ros.models.camera.resample import resample
from sensor_noise_ros.models.camera.rows import Transfer
from sensor_noise_ros.models.camera.softness import soften
from sensor_noise_ros.models.camera.view import Lattice, Shot, row_shares
from sensor_noise_ros.models.camera.vignetting import falloff
from sensor_noise_ros.models.weather import optical_extinction
from sensor_noise_ros.sensors.camera.effects import cannot
from sensor_noise_ros.sensors.camera.frame import Frame
from sensor_noise_ros.sensors.camera.surroundings import Surroundings

_BAYER_COLOURS = [Lattice(x, y, 2) for y in range(2) for x in range(2)]
_WETTEST = 0.9


class Optics:
    """Takes frames through the air and the glass, and keeps the maps that do not change."""

    def __init__(self) -> None:
        self._falloff: Callable[..., Array] = lru_cache(maxsize=1)(falloff)
        self._dirt: Callable[..., Array] = lru_cache(maxsize=1)(soiling.through_dirt)
        self._blockage: Callable[..., Array] = lru_cache(maxsize=1)(soiling.through_blockage)

    def stages(self, frame: Frame, around: Surroundings, shot: Shot | None) -> Iterator[str]:
        """Apply one stage at a time, and yield its name."""
        settings = frame.moment.settings
        _light_lamps(frame)
        _fog(frame, around)
        yield "scene"
        if shot:
            _resample(frame, shot, blurs=settings.stop_after != "geometry")
        yield "geometry"
        yield "motion"
        _focus(frame, around, shot)
        yield "focus"
        self._cover(frame)
        yield "cover"
        if frame.has("glare."):
            add_glare(frame.full_light(), settings.glare, frame.spare())
        yield "glare"
        if loss := settings.optics.vignetting:
            veil(frame.light(), self._falloff(frame.size, around.centre, loss), 0)
        yield "vignetting"

    def _cover(self, frame: Frame) -> None:
        moment, cover = frame.moment, frame.moment.settings.cover
        draws = moment.traits.draws
        if wet := min(cover.drops + cover.wetting * moment.settings.environment.rain, _WETTEST):
            lives = moment.tick.elapsed_ns / 1e9 / cover.drop_lifetime
            add_drops(frame.full_light(), wet, lives, draws.at("drops"))
        if cover.dirt:
            light = frame.full_light()
            glow = frame.in_channels(soiling.DIRT_COLOUR) * frame.samples().mean(dtype=float)
            veil(light, self._dirt(frame.size, cover.dirt, draws.key("dirt")), glow)
        if cover.blockage:
            veil(frame.light(), self._blockage(frame.size, cover.blockage, draws.key("block")), 0)


def _light_lamps(frame: Frame) -> None:
    if not frame.has("scene.highlights", "flicker."):
        return
    settings, rows = frame.moment.settings, row_shares(frame.size[1])
    middles = frame.moment.tick.elapsed_ns / 1e9 + rows * settings.shutter.readout_time
    factors = lamp_factors(settings.flicker, middles, frame.exposure.time)
    factors *= 2**settings.scene.highlights
    scale_lamps(frame.light(), settings.scene.lamp_threshold, factors)


def _fog(frame: Frame, around: Surroundings) -> None:
    settings = frame.moment.settings
    if not (extinction := optical_extinction(settings.environment)):
        return
    if not around.distance.is_known:
        reason = f"{_no_depth(around)}, so things are 'source.distance' away on average"
        frame.moment.cannot("fog by depth", reason)
    airlight = frame.in_channels(airlight_colour(settings.environment) * settings.scene.airlight)
    veil(frame.light(), around.distance.transmission(extinction), airlight)


def _resample(frame: Frame, shot: Shot, *, blurs: bool) -> None:
    """Move and blur the pixels at once. Each colour of a mosaic is moved apart."""

    def move(lattice: Lattice, source: Array, transfer: Transfer, recording: Recording) -> None:
        view, pose = shot.view(lattice), shot.pose
        streaks = view.streaks(pose, shot.flow) if blurs and pose.exposure_time else None
        resample(source, transfer, view.warp(pose), streaks, shot.reach / lattice.stride, recording)

    if not frame.pattern:
        # Done when a later stage asks for the light, which is best left to the sensor.
        frame.defer(partial(move, Lattice()))
        return
    light = frame.light()
    for lattice in _BAYER_COLOURS:
        colour = light[lattice.y :: lattice.stride, lattice.x :: lattice.stride]
        if colour.size:
            moved = np.empty(colour.shape, np.float32)
            move(lattice, colour, "linear", noiseless(moved))
            colour[...] = moved


def _focus(frame: Frame, around: Surroundings, shot: Shot | None) -> None:
    optics = frame.moment.settings.optics
    if optics.defocus:
        _defocus(frame, around, shot)
    if optics.softness:
        frame.full_light()
        light, softened = frame.turn_over()
        soften(light, optics.softness, softened)
    if frame.can_colour("chromatic aberration", "optics.chromatic_aberration"):
        spread = optics.chromatic_aberration * (1 if frame.order == "rgb" else -1)
        fringe(frame.full_light(), around.centre, spread)


def _defocus(frame: Frame, around: Surroundings, shot: Shot | None) -> None:
    optics, lens = frame.moment.settings.optics, shot.lens if shot else around.lens
    if lens is None or (inverse_depth := around.distance.inverse_depth()) is None:
        reason = around.why_no_lens or _no_depth(around)
        cannot(frame.moment, "defocus", reason, "optics.defocus")
        return
    sizes = disc_sizes(inverse_depth, optics, lens.focal[0])
    if shot:
        warp = shot.view(Lattice()).warp(shot.pose)
        sizes = nearest(sizes[..., None], warp, shot.reach, 0)[0][..., 0]
    frame.full_light()
    light, blurred = frame.turn_over()
    defocus(light, sizes, blurred)


def _no_depth(around: Surroundings) -> str:
    lacking = "a mount above the ground" if around.lens else "a usable CameraInfo"
    return f"there is neither 'source.depth' nor {lacking}"
