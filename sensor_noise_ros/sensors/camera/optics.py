"""The effects on a colour image from the scene to the sensor's face."""

from functools import partial

import numpy as np

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.params.effect import EGO_MOTION, Effect, Need
from sensor_noise_ros.sensors.common.weather import WEATHER, optical_extinction
from . import needs
from .frame import COLOURS, Frame
from .models import soiling, warm_up
from .models.aberrations import add_glare, falloff, fringe, soften
from .models.defocus import defocus, disc_sizes
from .models.exposure import lamp_factors
from .models.fog import airlight_colour
from .models.gains import scale_lamps, veil
from .models.nearest import nearest
from .models.noise import Readout, noiseless
from .models.resample import resample
from .models.rows import Transfer
from .models.soiling import add_drops
from .models.view import Lattice, row_shares
from .surroundings import Surroundings

_BAYER_COLOURS = [Lattice(x, y, 2) for y in range(2) for x in range(2)]
_WETTEST = 0.9


def _light_lamps(frame: Frame) -> None:
    settings, rows = frame.context.settings, row_shares(frame.size[1])
    middles = frame.context.tick.elapsed_ns / 1e9 + rows * settings.shutter.readout_time
    factors = lamp_factors(settings.flicker, middles, frame.exposure.time)
    factors *= 2**settings.scene.highlights
    scale_lamps(frame.light(), settings.scene.lamp_threshold, factors)


def _fog(frame: Frame) -> None:
    settings, distance = frame.context.settings, frame.around.distance
    if not (extinction := optical_extinction(settings.environment)):
        return
    if not distance.is_known:
        reason = f"{_no_depth(frame.around)}, so things are 'source.distance' away on average"
        frame.context.cannot("fog by depth", reason)
    airlight = frame.in_channels(airlight_colour(settings.environment) * settings.scene.airlight)
    veil(frame.light(), distance.transmission(extinction), airlight)


def _resample(frame: Frame) -> None:
    """Move and blur the pixels at once. Each colour of a mosaic is moved apart."""
    if (shot := frame.shot) is None:
        return
    blurs = frame.context.settings.stop_after != "geometry"

    def move(lattice: Lattice, source: Array, transfer: Transfer, readout: Readout) -> None:
        view, pose = shot.view(lattice), shot.pose
        streaks = view.streaks(pose, shot.flow) if blurs and pose.exposure_time else None
        resample(source, transfer, view.warp(pose), streaks, shot.reach / lattice.stride, readout)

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


def _defocus(frame: Frame) -> None:
    shot = frame.shot
    lens = shot.lens if shot else frame.around.lens
    if lens is None or (inverse_depth := frame.around.distance.inverse_depth()) is None:
        reason = frame.around.why_no_lens or _no_depth(frame.around)
        frame.context.cannot("defocus", reason, "optics.defocus")
        return
    sizes = disc_sizes(inverse_depth, frame.context.settings.optics, lens.focal[0])
    if shot:
        warp = shot.view(Lattice()).warp(shot.pose)
        sizes = nearest(sizes[..., None], warp, shot.reach, 0)[0][..., 0]
    frame.full_light()
    light, blurred = frame.turn_over()
    defocus(light, sizes, blurred)


def _soften(frame: Frame) -> None:
    frame.full_light()
    light, softened = frame.turn_over()
    soften(light, frame.context.settings.optics.softness, softened)


def _fringe(frame: Frame) -> None:
    spread = frame.context.settings.optics.chromatic_aberration
    fringe(frame.full_light(), frame.around.centre, spread if frame.order == "rgb" else -spread)


def _wet(frame: Frame) -> None:
    context, cover = frame.context, frame.context.settings.cover
    if wet := min(cover.drops + cover.wetting * context.settings.environment.rain, _WETTEST):
        lives = context.tick.elapsed_ns / 1e9 / cover.drop_lifetime
        add_drops(frame.full_light(), wet, lives, context.unit_rng.at("drops"))


def _soil(frame: Frame) -> None:
    light, share = frame.full_light(), frame.context.settings.cover.dirt
    glow = frame.in_channels(soiling.DIRT_COLOUR) * frame.samples().mean(dtype=float)
    key = frame.context.unit_rng.key("dirt")
    veil(light, frame.buffers.kept(soiling.through_dirt, frame.size, share, key), glow)


def _block(frame: Frame) -> None:
    share, key = frame.context.settings.cover.blockage, frame.context.unit_rng.key("block")
    veil(frame.light(), frame.buffers.kept(soiling.through_blockage, frame.size, share, key), 0)


def _dazzle(frame: Frame) -> None:
    add_glare(frame.full_light(), frame.context.settings.glare, frame.spare())


def _vignette(frame: Frame) -> None:
    loss = frame.context.settings.optics.vignetting
    veil(frame.light(), frame.buffers.kept(falloff, frame.size, frame.around.centre, loss), 0)


def _no_depth(around: Surroundings) -> str:
    lacking = "a mount above the ground" if around.lens else "a usable CameraInfo"
    return f"there is neither 'source.depth' nor {lacking}"


GEOMETRY = Effect(
    "lens, mounting and motion",
    _resample,
    ("lens.*", "extrinsics.*", "shutter.*"),
    (needs.GEOMETRY, EGO_MOTION.of_part("motion", "shutter.blur", "shutter.readout_time")),
    "geometry",
    when=lambda configuration: needs.still_errors(configuration) or configuration.on("shutter.*"),
    warm_up=warm_up.resampling,
)
OPTICS = (
    Effect(
        "lamps",
        _light_lamps,
        ("scene.highlights", "scene.lamp_threshold", "flicker.*"),
        stage="scene",
        warm_up=warm_up.lamps,
    ),
    Effect(
        "fog", _fog, (*WEATHER, "scene.airlight"), (needs.DISTANCE,), "scene", warm_up=warm_up.fog
    ),
    GEOMETRY,
    Effect(
        "defocus",
        _defocus,
        ("optics.defocus", "optics.f*"),
        (needs.RAYS, needs.DISTANCE, Need("distance", unmet=needs.without_distance)),
        "focus",
        warm_up=warm_up.defocus,
    ),
    Effect("softness", _soften, ("optics.softness",), stage="focus"),
    Effect("chromatic aberration", _fringe, ("optics.chromatic_*",), (COLOURS,), "focus"),
    Effect("drops", _wet, ("cover.drop*", "cover.wetting", "environment.rain"), stage="cover"),
    Effect("dirt", _soil, ("cover.dirt",), stage="cover", warm_up=warm_up.veiling),
    Effect("blockage", _block, ("cover.blockage",), stage="cover", warm_up=warm_up.veiling),
    Effect("glare", _dazzle, ("glare.*",), stage="glare"),
    Effect(
        "vignetting", _vignette, ("optics.vignetting",), stage="vignetting", warm_up=warm_up.veiling
    ),
)
