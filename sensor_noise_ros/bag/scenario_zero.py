"""The time zero that all the sensors of a recording share in a scenario."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from sensor_noise_ros.bag.recording import Recording
from sensor_noise_ros.errors import BagError, MalformedMessageError
from sensor_noise_ros.maths.timeline import RESET_NS, clocks_disagree, is_false_start
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.params.configuration import Configuration

# Enough to get past a few undecodable or unstamped messages at the start.
_LOOKED_AT = 100


class RecordedZero:
    """The earliest stamp among the inputs of the sensors that have no `time_zero`."""

    def __init__(self, rig: Sequence[Configuration], recording: Recording) -> None:
        sharers = [sensor for sensor in rig if sensor.settings.time_zero < 0]
        self._stamps: dict[str, tuple[int, int]] = {}
        self._started: set[str] = set()
        if any(sensor.scenario for sensor in sharers):
            for topic in {sensor.inputs["data"] for sensor in sharers}:
                if first := _first_stamp(recording, topic):
                    self._stamps[topic] = first
        ordered = sorted(self._stamps, key=self._stamps.__getitem__)
        self._zero_ns = self._stamps[ordered[0]][0] if ordered else None
        for topic in ordered[1:]:
            (early_ns, early_record_ns), (late_ns, late_record_ns) = (
                self._stamps[ordered[0]],
                self._stamps[topic],
            )
            if clocks_disagree(late_ns - early_ns, late_record_ns - early_record_ns):
                raise BagError(
                    f"The clocks of '{ordered[0]}' and '{topic}' disagree: their stamps start at "
                    f"{early_ns * 1e-9:.3f} s and {late_ns * 1e-9:.3f} s. For a scenario, give "
                    "each sensor its own 'time_zero'."
                )

    def agree(self, topic: str, offered_ns: int) -> int | None:
        """Return the zero for a sensor that would start the scenario; None if that is a stray."""
        if topic not in self._stamps or self._zero_ns is None:
            return None
        if topic not in self._started and abs(offered_ns - self._stamps[topic][0]) > RESET_NS:
            self._started.add(topic)
            return None
        self._started.add(topic)
        self._zero_ns = min(self._zero_ns, offered_ns)
        return self._zero_ns


def _first_stamp(recording: Recording, topic: str) -> tuple[int, int] | None:
    """Return the stamp and record time at which a topic truly starts, if it has stamps."""
    stamped: list[tuple[int, int]] = []
    unstamped: list[tuple[int, int]] = []
    records = recording.records([topic]) if recording.codec(topic) else ()
    for record_ns, _, data, _ in islice(records, _LOOKED_AT):
        with suppress(MalformedMessageError):
            stamp_ns = stamp_of(recording.decode(topic, data))
            (stamped if stamp_ns or stamped else unstamped).append((stamp_ns, record_ns))
        if len(stamped) == 3:
            if stamped[1][0] and is_false_start(*(stamp for stamp, _ in stamped)):
                return stamped[1]
            break
    # A simulator's clock starts at zero. Before a later stamp, a zero is a missing one.
    return (
        (unstamped if unstamped and stamped[0][0] <= RESET_NS else stamped)[0] if stamped else None
    )
