"""ROS 1 bag files."""

from collections.abc import Collection, Iterator
from pathlib import Path

from rosbags.rosbag1 import Reader, ReaderError

from sensor_noise_ros.bag import qos
from sensor_noise_ros.bag.contents import NO_ENVELOPE, Dialect, Extra, Stored, Topic
from sensor_noise_ros.errors import BagError

MAGIC = b"#ROSBAG V"


class Ros1File:
    """Reads an indexed `.bag` file. Its messages are still in ROS 1's serialization."""

    def __init__(self, path: Path) -> None:
        self._reader = Reader(path)
        try:
            self._reader.open()
        except ReaderError as error:
            if "index" not in str(error):
                raise BagError(f"Cannot read {path}: {error}") from error
            raise BagError(
                f"{path} is cut short or has no index. `rosbag reindex` can save what it holds."
            ) from error
        self.start_ns = self._reader.start_time
        self.dialect = Dialect()
        self.channels = {
            each.id: Topic(
                each.topic,
                each.msgtype,
                each.msgcount,
                qos.latched(Dialect.version) if getattr(each.ext, "latching", 0) else "",
                definition_encoding="ros1msg",
                definition=each.msgdef.data.encode(),
                serialization="ros1",
            )
            for each in self._reader.connections
        }

    def read(self, channels: Collection[int]) -> Iterator[Stored]:
        """Yield the messages of some channels, in the order of their record times."""
        connections = [each for each in self._reader.connections if each.id in channels]
        for connection, record_ns, data in self._reader.messages(connections):
            yield record_ns, connection.id, data, NO_ENVELOPE

    def extras(self) -> Iterator[Extra]:
        """Yield nothing: the format has no attachments."""
        return iter(())

    def close(self) -> None:
        """Let go of the file."""
        self._reader.close()
