"""The clock on which a sensor counts its latency in a recording."""

from contextlib import suppress

from sensor_noise_ros.bag.contents import Record
from sensor_noise_ros.bag.recording import Recording
from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.pipeline.latency_clock import LatencyClock

CLOCK_TOPIC = "/clock"
# Ticks that come faster than this add nothing to the pace.
_SHORTEST_TICK_NS = 5_000_000


class RecordedClock:
    """Record time or, with `use_sim_time`, simulated time as a node would follow it.

    Attributes:
        reads_ticks: Whether it follows `/clock`. If that was not recorded, the stamps stand in.
    """

    def __init__(self, configuration: Configuration, recording: Recording) -> None:
        topic = recording.topics.get(CLOCK_TOPIC)
        has_ticks = bool(topic and topic.count and topic.type == "rosgraph_msgs/msg/Clock")
        self.reads_ticks = configuration.settings.use_sim_time and has_ticks
        self._reads_stamps = configuration.settings.use_sim_time and not has_ticks
        self._recording = recording
        self._clock: LatencyClock | None = None
        self._ticked_ns = -_SHORTEST_TICK_NS

    def take(self, record: Record) -> bool:
        """Take a message of `/clock`, and tell whether due times may have moved."""
        record_ns, topic, data, _ = record
        if record_ns - self._ticked_ns < _SHORTEST_TICK_NS:
            return False
        with suppress(MalformedMessageError):
            time = self._recording.decode(topic, data).clock
            self._tick(int(time.sec) * 10**9 + int(time.nanosec), record_ns)
        return True

    def arrival_of(self, stamp_ns: int, record_ns: int) -> int:
        """Return the time at which one of the sensor's own messages came."""
        if self._reads_stamps and stamp_ns:
            self._tick(stamp_ns, record_ns)
        return self.at(record_ns)

    def at(self, record_ns: int) -> int:
        """Return this clock's time at a record time."""
        return self._clock.at(record_ns) if self._clock else record_ns

    def record_time_of(self, time_ns: int) -> int:
        """Return the record time at which this clock is expected to reach a time."""
        return self._clock.wall_time_of(time_ns) if self._clock else time_ns

    def _tick(self, simulated_ns: int, record_ns: int) -> None:
        self._clock, self._ticked_ns = self._clock or LatencyClock(record_ns), record_ns
        self._clock.tick(simulated_ns, record_ns, None)
