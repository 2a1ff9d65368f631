"""A lidar's PointCloud2."""

from functools import partial

import numpy as np

from sensor_noise_ros.messages import header, lidar_layouts
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.cloud import INTENSITY_FIELDS, RING_FIELDS, Cloud
from sensor_noise_ros.messages.cloud_fields import fitted
from sensor_noise_ros.messages.depth_cloud import is_depth_cloud
from sensor_noise_ros.messages.mirrors import MIRROR_FIELDS, Mirror, mirrors_of
from sensor_noise_ros.messages.point_times import TIME_FIELDS
from sensor_noise_ros.models import polar
from sensor_noise_ros.models.arrays import Array
from sensor_noise_ros.models.lidar.angle_noise import scatter_directions
from sensor_noise_ros.models.lidar.echoes import Echoes
from sensor_noise_ros.models.lidar.measurement import measure
from sensor_noise_ros.models.lidar.motion_distortion import distort, with_mounting_error
from sensor_noise_ros.models.lidar.rays import Rays
from sensor_noise_ros.models.lidar.rings import RingFinder, even_rings, grid_rings
from sensor_noise_ros.models.lidar.sweep import Slice
from sensor_noise_ros.sensors.lidar.profile import Profile
from sensor_noise_ros.sensors.lidar.rays import read_geometry, read_intensities
from sensor_noise_ros.sensors.lidar.sweep import Sweep, sweep_of
from sensor_noise_ros.sensors.moment import Moment
from sensor_noise_ros.sensors.point_sensor import count_points
from sensor_noise_ros.sensors.viewpoint import refuse_distant
from sensor_noise_ros.settings.lidar import LidarSettings

_COSINE_FIELDS = ("cosangle", "cos_inc_angle")


def degrade_cloud(
    message: Message, moment: Moment[LidarSettings], profile: Profile, needs_viewpoint: bool
) -> tuple[Message, Slice]:
    """Return the degraded cloud, and the slice of a turn that it covers."""
    cloud, settings = Cloud(message), moment.settings
    if not cloud.has_positions:
        return message, Slice(length=0)
    keeps_layout = settings.layout == "input"
    ahead = [cloud.first_of(INTENSITY_FIELDS), cloud.first_of(TIME_FIELDS)]
    xyz = cloud.xyz([*ahead, *(MIRROR_FIELDS if keeps_layout else RING_FIELDS)])
    if needs_viewpoint:
        refuse_distant(xyz, header.frame_of(message), settings.signal.max_range)
    ranges = polar.ranges_of(xyz)
    mirrors = mirrors_of(cloud, xyz, ranges) if keeps_layout else []
    before = [ranges if each.is_range else each.quantity(xyz) for each in mirrors]
    sweep = sweep_of(cloud, xyz, ranges, profile.slices, moment)
    rays = _rays_of(cloud, xyz, ranges, moment, profile)

    has_moved = _move(xyz, rays, sweep, moment)
    echoes = measure(rays, settings, moment.draws, moment.traits.draws)
    invented = _counted(ranges, echoes, moment)
    xyz = echoes.of_rays(xyz)
    if echoes.ranges is not rays.ranges:
        polar.slide(xyz, echoes.of_rays(rays.ranges), echoes.ranges)
        has_moved = True

    if sweep and not keeps_layout:
        degraded = _laid_out(message, xyz, rays, echoes, sweep, settings)
    else:
        if echoes.are_dual:
            cloud = cloud.copy(echoes.of_rays(np.arange(cloud.count)))
        columns = _measured_columns(cloud, xyz if has_moved else None, rays, echoes)
        for each, old in zip(mirrors, before, strict=True) if has_moved else ():
            new = echoes.ranges if each.is_range else each.quantity(xyz)
            columns[each.name] = each.changed(cloud.column(each.name), echoes.of_rays(old), new)
        for name, times in sweep.columns.items() if sweep else ():
            columns[name] = echoes.of_rays(times)
        degraded = _written(cloud, columns, echoes, invented, mirrors, settings.labels)
    if sweep is None:
        return degraded, Slice()
    return header.with_stamp(degraded, sweep.stamp_ns), sweep.covered


def _rays_of(
    cloud: Cloud, xyz: Array, ranges: Array, moment: Moment[LidarSettings], profile: Profile
) -> Rays:
    intensity, cosine = cloud.first_of(INTENSITY_FIELDS), cloud.first_of(_COSINE_FIELDS)
    rays = Rays(ranges, cloud.floats(intensity) if intensity else None)
    is_integer = bool(intensity) and cloud.fields[intensity].dtype.kind != "f"
    read_intensities(rays, is_integer, profile.scale, moment)
    rings = partial(_rings_of, cloud, xyz, ranges, profile.rings, moment)
    read_geometry(rays, xyz, rings, partial(cloud.floats, cosine) if cosine else None, moment)
    return rays


def _rings_of(
    cloud: Cloud, xyz: Array, ranges: Array, finder: RingFinder, moment: Moment[LidarSettings]
) -> Array | None:
    if name := cloud.first_of(RING_FIELDS):
        return fitted(cloud.floats(name), np.dtype(np.uint16))
    elevations, even = polar.elevations_of(xyz), moment.settings.rings
    rings = even_rings(elevations, even) if even.count else finder.rings(elevations, ranges)
    if rings is None and not is_depth_cloud(cloud, moment.frame):
        # Beams that start off the origin, as an Ouster's do, keep to no one elevation.
        return grid_rings(cloud.shape)
    return rings


def _counted(ranges: Array, echoes: Echoes, moment: Moment[LidarSettings]) -> Array | None:
    """Count the points, and tell which echoes go out as invented ones, if any do."""
    # Integers are counted faster than floats, and no range is a negative zero.
    given = np.count_nonzero(ranges.view(np.uint32))
    if not (echoes.are_dual or np.count_nonzero(echoes.labels)):
        count_points(moment, given, given - np.count_nonzero(echoes.lost), 0)
        return None
    is_out = (echoes.ranges > 0) & ~echoes.lost
    is_invented: Array = is_out & echoes.are_invented()
    count_points(moment, given, np.count_nonzero(is_out), np.count_nonzero(is_invented))
    return is_invented


def _move(xyz: Array, rays: Rays, sweep: Sweep | None, moment: Moment[LidarSettings]) -> bool:
    """Move the points in place, as the moving, misplaced, jittering lidar sees them."""
    knots = with_mounting_error(sweep.knots if sweep else None, moment.mounting_error)
    if knots is not None:
        times, duration = (sweep.times, sweep.duration) if sweep else (np.zeros_like(xyz[0]), 0.0)
        distort(xyz, rays.ranges, times, knots, duration)
        rays.ranges = polar.ranges_of(xyz)
    if jitter := moment.settings.noise.angle_stddev_deg:
        scatter_directions(xyz, rays.ranges, jitter, moment.draws)
    return knots is not None or bool(jitter)


def _measured_columns(
    cloud: Cloud, xyz: Array | None, rays: Rays, echoes: Echoes
) -> dict[str, Array]:
    """Return the positions and intensities that have changed, by field."""
    columns = {} if xyz is None else dict(zip("xyz", xyz, strict=True))
    if echoes.intensities is not None and echoes.intensities is not rays.intensities:
        columns[cloud.first_of(INTENSITY_FIELDS)] = echoes.intensities
    for name, values in columns.items():
        # Points with no data keep the digits that float32 cannot hold.
        if not np.can_cast(cloud.fields[name].dtype, np.float32):
            columns[name] = np.where(echoes.ranges > 0, values, cloud.view(name))
    return columns


def _written(
    cloud: Cloud,
    columns: dict[str, Array],
    echoes: Echoes,
    invented: Array | None,
    mirrors: list[Mirror],
    labelled: bool,
) -> Message:
    """Return the cloud with new values, and with its lost points removed or marked."""
    output = cloud.rewritten(columns, echoes.lost, echoes.labels if labelled else None)
    # A second measure of strength is the surface's too.
    strengths = [name for name in INTENSITY_FIELDS if name in cloud.fields]
    if invented is not None and (of_surface := cloud.object_fields.union(strengths[1:])):
        places = np.flatnonzero(invented if cloud.is_organised else invented[~echoes.lost])
        output.clear(of_surface, places)
    if cloud.is_organised:
        ranges = [each.name for each in mirrors if each.is_range]
        output.invalidate(np.flatnonzero(echoes.lost), ranges)
    return output.message()


def _laid_out(
    message: Message,
    xyz: Array,
    rays: Rays,
    echoes: Echoes,
    sweep: Sweep,
    settings: LidarSettings,
) -> Message:
    assert echoes.intensities is not None
    assert rays.rings is not None
    points = lidar_layouts.Points(
        xyz,
        np.fmax(echoes.intensities, 0) / rays.full_scale,
        echoes.of_rays(rays.rings),
        echoes.of_rays(fitted(sweep.from_header * np.float32(1e9), np.dtype(np.int32))),
        lidar_layouts.return_types(settings.beam.returns, echoes.ranges, echoes.lost),
        echoes.labels,
    )
    lost = echoes.lost | ~(echoes.ranges > 0)
    return lidar_layouts.laid_out(message, settings.layout, points, lost, settings.labels)
