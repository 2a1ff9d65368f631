"""What steers a sensor through a recording besides its settings, and the log of where it went."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sensor_noise_ros.bag.recording import Recording
from sensor_noise_ros.bag.scenario_zero import RecordedZero
from sensor_noise_ros.errors import BagError, MalformedMessageError
from sensor_noise_ros.messages.header import stamp_of
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.pipeline.degrader import Degrader
from sensor_noise_ros.truth import manifest
from sensor_noise_ros.truth.alignment import Arrival
from sensor_noise_ros.truth.log import TruthLog, log_path, refuse_existing_log
from sensor_noise_ros.truth.replay import Replay


@dataclass(frozen=True)
class RunContext:
    """A sensor's scenario zero, the logged run that it repeats, and its own log."""

    zero: RecordedZero
    replay: Replay | None
    log: TruthLog | None

    def prepare(self, degrader: Degrader, stamp_ns: int) -> bool:
        """Get a pipeline ready for a message, and tell whether the message is for it."""
        if self.replay:
            return self.replay.prepare(degrader, stamp_ns)
        if (offered_ns := degrader.offered_zero(stamp_ns)) is not None:
            zero_ns = self.zero.agree(degrader.configuration.inputs["data"], offered_ns)
            if zero_ns is not None:
                degrader.start_scenario(zero_ns)
        return True


@contextmanager
def run_contexts(
    rig: Sequence[Configuration], recording: Recording, replays: Mapping[str, Replay]
) -> Iterator[list[RunContext]]:
    """Give each sensor its `RunContext`. Logs are left only if the run and they are whole."""
    for sensor in rig:
        refuse_existing_log(sensor)
        if sensor.scenario and sensor.settings.scenario_held and not replays:
            raise BagError(f"{sensor.name}: nothing in a bag could release 'scenario_held'.")
    zero = RecordedZero([] if replays else rig, recording)
    _align([replays[each.name] for each in rig if each.name in replays], recording)
    logs: dict[str, TruthLog] = {}
    with ExitStack() as on_failure:
        with ExitStack() as always:
            for sensor in (each for each in rig if each.settings.log):
                _remove_on_failure(on_failure, log_path(sensor))
                logs[sensor.name] = log = TruthLog(sensor, waits=True)
                always.callback(log.close)
            yield [RunContext(zero, replays.get(each.name), logs.get(each.name)) for each in rig]
        for log in logs.values():
            if log.failure:
                raise BagError(log.failure)
        on_failure.pop_all()


def _align(replays: Sequence[Replay], recording: Recording) -> None:
    arrivals: dict[str, list[Arrival]] = {each.configuration.inputs["data"]: [] for each in replays}
    for record_ns, topic, data, _ in recording.records(arrivals) if replays else ():
        codec = recording.codec(topic)
        with suppress(MalformedMessageError):
            if codec or data:
                stamp_ns = stamp_of(codec.decode(data)) if codec else 0
                arrivals[topic].append(Arrival(stamp_ns, record_ns))
    for replay in replays:
        replay.align(arrivals[replay.configuration.inputs["data"]])


def _remove_on_failure(stack: ExitStack, log: Path) -> None:
    def remove(path: Path) -> None:
        with suppress(OSError):
            path.rmdir() if path.is_dir() else path.unlink()

    shared = map(log.with_name, (manifest.FILE_NAME, manifest.LOCK_NAME))
    for path in (log.parent, *shared, log, manifest.journal_of(log)):
        if not path.exists():
            stack.callback(remove, path)
