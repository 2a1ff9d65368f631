"""The drive as the clean messages that a simulator would publish."""

import heapq
import math
from collections.abc import Collection, Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from rosbags.typesys.store import Typestore
from scipy.spatial.transform import Rotation

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.sensors.camera.models.transfer import encoded
from sensor_noise_ros.tools.scene import readings, vehicle
from sensor_noise_ros.tools.scene.shading import render

# The stamp of time zero.
START_NS = 1_000 * 10**9

# Odometry outlasts the sensors at both ends, by more than a lidar sweep or an exposure.
ODOMETRY_MARGIN_NS = 200_000_000

WORLD_FRAME, VEHICLE_FRAME = "map", "base_link"
FRAMES = {sensor: sensor for sensor in vehicle.MOUNTS} | {"camera": "camera_optical"}


class SimulatedTopic(NamedTuple):
    """A topic's message type, its rate in Hz (0: once), and the `Simulator` method behind it."""

    message_type: str
    rate: int
    method: str


# Messages with equal stamps come in this order: companions before what needs them.
TOPICS = {
    "/tf_static": SimulatedTopic("tf2_msgs/msg/TFMessage", 0, "transforms"),
    "/sim/odometry": SimulatedTopic("nav_msgs/msg/Odometry", 50, "odometry"),
    "/sim/imu": SimulatedTopic("sensor_msgs/msg/Imu", 200, "imu"),
    "/sim/gnss": SimulatedTopic("sensor_msgs/msg/NavSatFix", 10, "gnss"),
    "/sim/ultrasonic": SimulatedTopic("sensor_msgs/msg/Range", 20, "ultrasonic"),
    "/sim/radar/points": SimulatedTopic("sensor_msgs/msg/PointCloud2", 20, "radar"),
    "/sim/lidar/points": SimulatedTopic("sensor_msgs/msg/PointCloud2", 10, "lidar"),
    "/sim/camera/camera_info": SimulatedTopic("sensor_msgs/msg/CameraInfo", 10, "camera_info"),
    "/sim/camera/image": SimulatedTopic("sensor_msgs/msg/Image", 10, "image"),
}


def drive(
    typestore: Typestore,
    duration: float = 4.0,
    image_size: tuple[int, int] = (960, 540),
    *,
    topics: Collection[str] = TOPICS,
    start: float = 0.0,
) -> Iterator[tuple[int, str, Any]]:
    """Yield (stamp_ns, topic, message) in stamp order, making each message when it is asked for.

    Sensors tick at multiples of their periods, for `start <= time < start + duration`.
    """
    if unknown := sorted(set(topics) - set(TOPICS)):
        raise ValueError(f"the drive has no topic {unknown[0]}; it has {', '.join(TOPICS)}")
    simulator = Simulator(typestore, image_size)
    first = stamp_at(start)
    schedule = [
        zip(_stamps(stream, first, first + round(duration * 1e9)), repeat(topic))
        for topic, stream in TOPICS.items()
        if topic in topics
    ]
    for stamp_ns, topic in heapq.merge(*schedule, key=lambda event: event[0]):
        yield stamp_ns, topic, getattr(simulator, TOPICS[topic].method)(time_at(stamp_ns))


def stamp_at(time: float) -> int:
    """Return the stamp, in nanoseconds, of a time of the drive."""
    return START_NS + round(time * 1e9)


def time_at(stamp_ns: int) -> float:
    """Return the time of the drive, in seconds, of a stamp."""
    return (stamp_ns - START_NS) / 1e9


def camera_matrix(width: int, height: int) -> Floats:
    """Return K of the camera, which sees 74° across at any size."""
    focal = width * 2 / 3
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


def _stamps(stream: SimulatedTopic, first: int, end: int) -> range:
    if not stream.rate:
        return range(first - ODOMETRY_MARGIN_NS, first - ODOMETRY_MARGIN_NS + 1)
    if stream.method == "odometry":
        first, end = first - ODOMETRY_MARGIN_NS, end + ODOMETRY_MARGIN_NS
    period = 10**9 // stream.rate
    return range(first + -first % period, end, period)


class Simulator:
    """Makes rosbags messages, of one typestore's definitions, for any time in seconds."""

    def __init__(self, typestore: Typestore, image_size: tuple[int, int] = (960, 540)) -> None:
        self._types: dict[str, Any] = dict(typestore.types)
        self._width, self._height = image_size

    def image(self, time: float) -> Any:
        """Return an `rgb8` Image, encoded as sRGB."""
        size = (self._width, self._height)
        light, _ = render(vehicle.world_from_sensor("camera", time), camera_matrix(*size), *size)
        return self._types["sensor_msgs/msg/Image"](
            header=self._header(time, FRAMES["camera"]),
            height=self._height,
            width=self._width,
            encoding="rgb8",
            is_bigendian=0,
            step=3 * self._width,
            data=encoded(light, np.uint8, "srgb").reshape(-1),
        )

    def camera_info(self, time: float) -> Any:
        """Return the CameraInfo of a lens with no distortion."""
        matrix = camera_matrix(self._width, self._height)
        return self._types["sensor_msgs/msg/CameraInfo"](
            header=self._header(time, FRAMES["camera"]),
            height=self._height,
            width=self._width,
            distortion_model="plumb_bob",
            d=np.zeros(5),
            k=matrix.reshape(-1),
            r=np.eye(3).reshape(-1),
            p=(matrix @ np.eye(3, 4)).reshape(-1),
            binning_x=0,
            binning_y=0,
            roi=self._types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, do_rectify=False),
        )

    def lidar(self, time: float) -> Any:
        """Return a PointCloud2 of one whole turn, with no motion distortion."""
        return self._cloud(time, "lidar", ("intensity",), readings.lidar_points(time))

    def radar(self, time: float) -> Any:
        """Return a PointCloud2 of detections."""
        return self._cloud(time, "radar", ("velocity", "rcs"), readings.radar_points(time))

    def imu(self, time: float) -> Any:
        """Return an Imu with the true orientation and zero covariances."""
        motion = vehicle.sensor_motion("imu", time)
        return self._types["sensor_msgs/msg/Imu"](
            header=self._header(time, FRAMES["imu"]),
            orientation=self._quaternion(motion.world_from_frame),
            orientation_covariance=np.zeros(9),
            angular_velocity=self._vector(motion.angular_velocity),
            angular_velocity_covariance=np.zeros(9),
            linear_acceleration=self._vector(motion.specific_force),
            linear_acceleration_covariance=np.zeros(9),
        )

    def gnss(self, time: float) -> Any:
        """Return a NavSatFix of a GPS fix with unknown covariance."""
        latitude, longitude, altitude = readings.gnss_position(time)
        return self._types["sensor_msgs/msg/NavSatFix"](
            header=self._header(time, FRAMES["gnss"]),
            status=self._types["sensor_msgs/msg/NavSatStatus"](status=0, service=1),
            latitude=latitude,
            longitude=longitude,
            altitude=altitude,
            position_covariance=np.zeros(9),
            position_covariance_type=0,
        )

    def ultrasonic(self, time: float) -> Any:
        """Return a Range, with a zero `variance` if the definition has that field."""
        message_type = self._types["sensor_msgs/msg/Range"]
        return message_type(
            header=self._header(time, FRAMES["ultrasonic"]),
            radiation_type=message_type.ULTRASOUND,
            field_of_view=_single(readings.ULTRASONIC_FIELD_OF_VIEW),
            min_range=_single(readings.ULTRASONIC_MIN_RANGE),
            max_range=_single(readings.ULTRASONIC_MAX_RANGE),
            range=_single(readings.ultrasonic_range(time)),
            **({"variance": 0.0} if "variance" in message_type.__dataclass_fields__ else {}),
        )

    def odometry(self, time: float) -> Any:
        """Return the Odometry of `base_link` in `map`, with the twist in body axes."""
        types = self._types
        world_from_vehicle, velocity, spin, *_ = vehicle.vehicle_motion(time)
        position = types["geometry_msgs/msg/Point"](*world_from_vehicle[:3, 3].tolist())
        pose = types["geometry_msgs/msg/Pose"](position, self._quaternion(world_from_vehicle))
        twist = types["geometry_msgs/msg/Twist"](self._vector(velocity), self._vector(spin))
        return types["nav_msgs/msg/Odometry"](
            header=self._header(time, WORLD_FRAME),
            child_frame_id=VEHICLE_FRAME,
            pose=types["geometry_msgs/msg/PoseWithCovariance"](pose, np.zeros(36)),
            twist=types["geometry_msgs/msg/TwistWithCovariance"](twist, np.zeros(36)),
        )

    def transforms(self, time: float) -> Any:
        """Return a TFMessage of every mount."""
        mounts = {frame: vehicle.vehicle_from_sensor(sensor) for sensor, frame in FRAMES.items()}
        return self._types["tf2_msgs/msg/TFMessage"](
            [
                self._types["geometry_msgs/msg/TransformStamped"](
                    header=self._header(time, VEHICLE_FRAME),
                    child_frame_id=frame,
                    transform=self._types["geometry_msgs/msg/Transform"](
                        self._vector(mount[:3, 3]), self._quaternion(mount)
                    ),
                )
                for frame, mount in mounts.items()
            ]
        )

    def _header(self, time: float, frame: str) -> Any:
        stamp = self._types["builtin_interfaces/msg/Time"](*divmod(stamp_at(time), 10**9))
        return self._types["std_msgs/msg/Header"](stamp=stamp, frame_id=frame)

    def _vector(self, values: Floats) -> Any:
        return self._types["geometry_msgs/msg/Vector3"](*values.tolist())

    def _quaternion(self, pose: Floats) -> Any:
        x, y, z, w = Rotation.from_matrix(pose[:3, :3]).as_quat().tolist()
        sign = math.copysign(1.0, w)
        return self._types["geometry_msgs/msg/Quaternion"](sign * x, sign * y, sign * z, sign * w)

    def _cloud(self, time: float, sensor: str, extras: tuple[str, ...], points: Floats) -> Any:
        field = self._types["sensor_msgs/msg/PointField"]
        names = ("x", "y", "z", *extras)
        return self._types["sensor_msgs/msg/PointCloud2"](
            header=self._header(time, FRAMES[sensor]),
            height=1,
            width=len(points),
            fields=[field(name, 4 * index, field.FLOAT32, 1) for index, name in enumerate(names)],
            is_bigendian=False,
            point_step=4 * len(names),
            row_step=4 * points.size,
            data=points.astype("<f4").reshape(-1).view(np.uint8),
            is_dense=True,
        )


def _single(value: float) -> float:
    """Round as a float32 field does, so that a message equals itself after serialisation."""
    return float(np.float32(value))
