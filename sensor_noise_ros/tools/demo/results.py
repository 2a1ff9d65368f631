"""What the demo has to show: a table, before/after pictures, and the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pymap3d import geodetic2enu
from rosbags.typesys.store import Typestore

from sensor_noise_ros.bag.codec import defined_topic
from sensor_noise_ros.bag.contents import Dialect, Topic
from sensor_noise_ros.bag.writer import new_bag
from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.tools import scene
from sensor_noise_ros.tools.comparison.compare import PAGE, compare_recordings
from sensor_noise_ros.tools.demo import pictures

# In the bend, just after the live change.
_SNAPSHOT_NS = scene.stamp_at(1.3)


class Streams:
    """One sensor's clean and degraded messages, each with the wall time at which it passed."""

    def __init__(
        self, clean: list[tuple[int, Message]], degraded: list[tuple[int, Message]]
    ) -> None:
        if not degraded:
            raise SensorNoiseError(
                "A node published nothing. The log beside the pictures should say why."
            )
        self.clean = [message for _, message in clean]
        self.degraded = [message for _, message in degraded]
        stamps = np.array([stamp_of(message) for message in self.clean])
        self._sources = [int(np.abs(stamps - stamp_of(each)).argmin()) for each in self.degraded]
        self.delays_ns = [
            wall_ns - clean[source][0]
            for (wall_ns, _), source in zip(degraded, self._sources, strict=True)
        ]

    def snapshot(self) -> tuple[Message, Message]:
        """Return the message that the pictures show, before and after."""
        after = int(np.argmin([abs(stamp_of(each) - _SNAPSHOT_NS) for each in self.degraded]))
        return self.clean[self._sources[after]], self.degraded[after]


def summary(streams: Mapping[str, Streams]) -> str:
    """Return a table of what went in and what came out."""
    rows = [
        f"{kind:<10} {len(each.clean):>6} {len(each.degraded):>9} "
        f"{median(each.delays_ns) * 1e-6:>12.1f} ms"
        for kind, each in streams.items()
    ]
    return "\n".join([f"{'sensor':<10} {'clean':>6} {'degraded':>9} {'median latency':>15}", *rows])


def write_pictures(streams: Mapping[str, Streams], folder: Path) -> Path:
    """Write an overview and a picture for each sensor, and return the overview's path."""

    def both(kind: str, read: Any) -> tuple[Any, Any]:
        return read(streams[kind].clean), read(streams[kind].degraded)

    pairs: dict[str, Any] = {
        "camera": tuple(map(_pixels, streams["camera"].snapshot())),
        "lidar": tuple(map(_points, streams["lidar"].snapshot())),
        "radar": tuple(map(_points, streams["radar"].snapshot())),
        "imu": both("imu", lambda all_: _series(all_, [each.angular_velocity.z for each in all_])),
        "gnss": both("gnss", _track),
        "ultrasonic": both("ultrasonic", lambda all_: _series(all_, [each.range for each in all_])),
    }
    drawn = {
        "overview": pictures.overview(**pairs),
        "camera": pictures.camera_pair(*pairs["camera"]),
        "lidar": pictures.lidar_overlay(*pairs["lidar"]),
        "radar": pictures.radar_overlay(*pairs["radar"]),
        "imu": pictures.imu_plot(*pairs["imu"]),
        "gnss": pictures.gnss_plot(*pairs["gnss"]),
        "ultrasonic": pictures.ultrasonic_plot(*pairs["ultrasonic"]),
    }
    for name, picture in drawn.items():
        (folder / f"{name}.png").write_bytes(pictures.png(picture))
    return folder / "overview.png"


def write_report(
    bags: Mapping[str, Mapping[str, Sequence[tuple[int, bytes]]]],
    types: Mapping[str, str],
    store: Typestore,
    rig: Sequence[Configuration],
    folder: Path,
    notes: Sequence[str],
) -> Path:
    """Compare two named sets of timed messages by way of temporary bags, and return the page."""
    with TemporaryDirectory() as scratch:
        for name, traffic in bags.items():
            topics = [defined_topic(Topic(topic, types[topic]), store) for topic in traffic]
            records = [(ns, topic, data) for topic in traffic for ns, data in traffic[topic]]
            with new_bag(Path(scratch, name), topics, Dialect("mcap")) as bag:
                for record in sorted(records):
                    bag.write(*record)
        a, b = (Path(scratch, name) for name in bags)
        compare_recordings(a, b, folder, rig=rig, paired=True, notes=notes)
    return folder / PAGE


def _pixels(image: Message) -> Array:
    return np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)


def _points(cloud: Message) -> Array:
    return np.frombuffer(cloud.data, np.float32).reshape(-1, cloud.point_step // 4)[:, :3]


def _series(messages: list[Message], values: list[float]) -> pictures.Series:
    return pictures.Series([scene.time_at(stamp_of(message)) for message in messages], values)


def _track(fixes: list[Message]) -> Array:
    places = np.array([(fix.latitude, fix.longitude, fix.altitude) for fix in fixes])
    return np.column_stack(geodetic2enu(*places.T, *scene.WORLD_ORIGIN)[:2])
