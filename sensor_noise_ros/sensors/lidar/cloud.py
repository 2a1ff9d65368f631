"""A lidar's PointCloud2."""

from functools import partial

import numpy as np

from sensor_noise_ros.maths import polar
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.maths.work_arrays import work_like
from sensor_noise_ros.messages import header
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.cloud import INTENSITY_FIELDS, RING_FIELDS, Cloud
from sensor_noise_ros.messages.cloud_fields import fitted
from sensor_noise_ros.messages.depth_cloud import is_depth_cloud
from sensor_noise_ros.messages.derived_fields import DERIVED_FIELDS, DerivedField, derived_fields_of
from sensor_noise_ros.messages.point_times import TIME_FIELDS
from sensor_noise_ros.pipeline.context import Context
from sensor_noise_ros.sensors.common.point_sensor import VIEWPOINT, count_points
from sensor_noise_ros.sensors.common.viewpoint import refuse_distant
from . import layouts
from .models.angle_noise import scatter_directions
from .models.echoes import Echoes
from .models.motion_distortion import distort, with_mounting_error
from .models.rays import Rays
from .models.rings import RingFinder, even_rings, grid_rings
from .profile import Profile
from .rays import Measurement, read_geometry, read_intensities
from .settings import LidarSettings
from .sweep import Sweep, sweep_of

_COSINE_FIELDS = ("cosangle", "cos_inc_angle")


class CloudMeasurement(Measurement):
    """The points of a cloud, which effects move in place.

    Attributes:
        message: The input, and in the end the output.
        sweep: When the points were seen, if that matters.
    """

    def __init__(
        self, message: Message, cloud: Cloud, context: Context[LidarSettings], profile: Profile
    ) -> None:
        self.message, self.context, self._cloud, self._has_moved = message, context, cloud, False
        keeps_layout = context.settings.layout == "input"
        ahead = [cloud.first_of(INTENSITY_FIELDS), cloud.first_of(TIME_FIELDS)]
        self._xyz = xyz = cloud.xyz([*ahead, *(DERIVED_FIELDS if keeps_layout else RING_FIELDS)])
        if VIEWPOINT.name in context.configuration.needs:
            refuse_distant(xyz, header.frame_of(message), context.settings.signal.max_range)
        self._given_ranges = ranges = polar.ranges_of(xyz)
        self._derived = derived_fields_of(cloud, xyz, ranges) if keeps_layout else []
        self._before = [ranges if each.is_range else each.quantity(xyz) for each in self._derived]
        self.sweep = sweep_of(cloud, xyz, ranges, profile.slices, context)
        self.rays = _rays_of(cloud, xyz, ranges, context, profile)

    def move(self) -> None:
        """Put the points where the moving, misplaced lidar sees them."""
        xyz, sweep = self._xyz, self.sweep
        knots = with_mounting_error(sweep.knots if sweep else None, self.context.mounting_error)
        if knots is not None:
            times, duration = (
                (sweep.times, sweep.duration) if sweep else (np.zeros_like(xyz[0]), 0.0)
            )
            distort(xyz, self.rays.ranges, times, knots, duration)
            self.rays.ranges, self._has_moved = polar.ranges_of(xyz), True

    def scatter(self) -> None:
        """Turn each point a little off its ray."""
        jitter, self._has_moved = self.context.settings.noise.angle_stddev_deg, True
        scatter_directions(self._xyz, self.rays.ranges, jitter, self.context.rng)

    def write(self) -> None:
        """Make the message of the echoes, in the input's layout or in a driver's."""
        rays, echoes, sweep, settings = self.rays, self.echoes, self.sweep, self.context.settings
        invented = _counted(self._given_ranges, echoes, self.context)
        xyz, has_moved = echoes.of_rays(self._xyz), self._has_moved
        if echoes.ranges is not rays.ranges:
            polar.slide(xyz, echoes.of_rays(rays.ranges), echoes.ranges)
            has_moved = True

        if sweep and settings.layout != "input":
            degraded = _laid_out(self.message, xyz, rays, echoes, sweep, settings)
        else:
            cloud = self._cloud
            if echoes.are_dual:
                cloud = cloud.copy(echoes.of_rays(np.arange(cloud.count)))
            columns = _measured_columns(cloud, xyz if has_moved else None, rays, echoes)
            for each, old in zip(self._derived, self._before, strict=True) if has_moved else ():
                new = echoes.ranges if each.is_range else each.quantity(xyz)
                columns[each.name] = each.changed(cloud.column(each.name), echoes.of_rays(old), new)
            for name, times in sweep.columns.items() if sweep else ():
                columns[name] = echoes.of_rays(times)
            degraded = _written(cloud, columns, echoes, invented, self._derived, settings.labels)
        self.message = header.with_stamp(degraded, sweep.stamp_ns) if sweep else degraded


def _rays_of(
    cloud: Cloud, xyz: Array, ranges: Array, context: Context[LidarSettings], profile: Profile
) -> Rays:
    intensity, cosine = cloud.first_of(INTENSITY_FIELDS), cloud.first_of(_COSINE_FIELDS)
    rays = Rays(ranges, cloud.floats(intensity) if intensity else None)
    is_integer = bool(intensity) and cloud.fields[intensity].dtype.kind != "f"
    read_intensities(rays, is_integer, profile.scale, context)
    rings = partial(_rings_of, cloud, xyz, ranges, profile.rings, context)
    read_geometry(rays, xyz, rings, partial(cloud.floats, cosine) if cosine else None, context)
    return rays


def _rings_of(
    cloud: Cloud, xyz: Array, ranges: Array, finder: RingFinder, context: Context[LidarSettings]
) -> Array | None:
    if name := cloud.first_of(RING_FIELDS):
        return fitted(cloud.floats(name), np.dtype(np.uint16))
    elevations, even = polar.elevations_of(xyz), context.settings.rings
    rings = even_rings(elevations, even) if even.count else finder.rings(elevations, ranges)
    if rings is None and not is_depth_cloud(cloud, context.frame):
        # Beams that start off the origin, as an Ouster's do, keep to no one elevation.
        return grid_rings(cloud.shape)
    return rings


def _counted(ranges: Array, echoes: Echoes, context: Context[LidarSettings]) -> Array | None:
    """Count the points, and tell which echoes go out as invented ones, if any do."""
    # Integers are counted faster than floats, and no range is a negative zero.
    given = np.count_nonzero(ranges.view(np.uint32))
    if not (echoes.are_dual or np.count_nonzero(echoes.labels)):
        count_points(context, given, given - np.count_nonzero(echoes.lost), 0)
        return None
    is_out = (echoes.ranges > 0) & ~echoes.lost
    is_invented: Array = is_out & echoes.are_invented()
    count_points(context, given, np.count_nonzero(is_out), np.count_nonzero(is_invented))
    return is_invented


def _measured_columns(
    cloud: Cloud, xyz: Array | None, rays: Rays, echoes: Echoes
) -> dict[str, Array]:
    """Return the positions and intensities that have changed, by field."""
    columns = {} if xyz is None else dict(zip("xyz", xyz, strict=True))
    if echoes.intensities is not None and echoes.intensities is not rays.intensities:
        columns[cloud.first_of(INTENSITY_FIELDS)] = echoes.intensities
    for name, values in columns.items():
        # Points with no data keep the digits that float32 cannot hold.
        if not np.can_cast(dtype := cloud.fields[name].dtype, np.float32):
            columns[name] = np.where(echoes.ranges > 0, fitted(values, dtype), cloud.view(name))
    return columns


def _written(
    cloud: Cloud,
    columns: dict[str, Array],
    echoes: Echoes,
    invented: Array | None,
    derived_fields: list[DerivedField],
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
        ranges = [each.name for each in derived_fields if each.is_range]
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
    intensities = np.fmax(echoes.intensities, 0, work_like(echoes.intensities))
    intensities /= rays.full_scale
    nanoseconds = np.multiply(sweep.from_header, np.float32(1e9), work_like(sweep.from_header))
    points = layouts.Points(
        xyz,
        intensities,
        echoes.of_rays(rays.rings),
        echoes.of_rays(fitted(nanoseconds, np.dtype(np.int32))),
        layouts.return_types(settings.beam.returns, echoes.ranges, echoes.lost),
        echoes.labels,
    )
    lost = echoes.lost | ~(echoes.ranges > 0)
    return layouts.laid_out(message, settings.layout, points, lost, settings.labels)
