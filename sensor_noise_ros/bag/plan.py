"""Fit a rig to a recording before anything is written: who reads and who writes each topic."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sensor_noise_ros.bag import qos
from sensor_noise_ros.bag.codec import Codec, codec_of, standard_topic
from sensor_noise_ros.bag.contents import Topic
from sensor_noise_ros.bag.errors import BagError
from sensor_noise_ros.bag.recording import Recording
from sensor_noise_ros.sensors.companions import COMPANION_TYPES
from sensor_noise_ros.sensors.playbook import Playbook
from sensor_noise_ros.sensors.sensor import load_sensor
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.rig import calibration_of
from sensor_noise_ros.truth.replay import Replay

TF_TOPICS = {"tf": "/tf", "tf_static": "/tf_static"}
_KEYS = {
    "data": "input",
    "odometry": "motion.odometry",
    "camera_info": "camera_info",
    "depth": "source.depth",
}
_FIELD_OF_VIEW = "source.field_of_view_deg"
_STAMP_ERRORS = ("timing.stamp_jitter", "timing.clock_offset", "timing.clock_drift_ppm")


@dataclass(frozen=True)
class Route:
    """The topics that one sensor reads from the recording and writes to the new bag, by role."""

    configuration: Configuration
    reads: dict[str, str]
    writes: dict[str, str]
    is_transparent: bool
    needs_tf: bool
    adds_transforms: bool
    # Whether its output is of another type than its input, and so replaces nothing.
    derives: bool


class Plan:
    """A rig that suits a recording.

    Attributes:
        routes: One for each sensor.
        topics: Those of the new bag.
        replaced: The recorded topics that are not copied.
        shared_infos: The CameraInfo topics that several cameras write.
        adds_transforms: Whether some sensor is in `tf` mode.
        notes: What the user should know.
    """

    def __init__(
        self,
        rig: Sequence[Configuration],
        recording: Recording,
        *,
        keep_clean: bool,
        replays: Mapping[str, Replay],
    ) -> None:
        self._recording, self._keep_clean = recording, keep_clean
        self.notes = list(recording.notes)
        _refuse_chains(rig)
        self.routes = [self._route(each, replays.get(each.name)) for each in rig]
        self.topics = dict(recording.topics)
        self.shared_infos: set[str] = set()

        writers = defaultdict(list)
        for route in self.routes:
            for role, name in route.writes.items():
                writers[name].append((route, role))
        for name, sharers in writers.items():
            self._add_output(name, sharers)
        derived = {route.writes["data"] for route in self.routes if route.derives}
        self.replaced = set() if keep_clean else writers.keys() - derived

        self.adds_transforms = any(route.adds_transforms for route in self.routes)
        if self.adds_transforms:
            self.topics[TF_TOPICS["tf_static"]] = self._static_transforms()

    def codec(self, name: str) -> Codec | None:
        """Return the codec of a topic of the new bag."""
        if name in self._recording.topics:
            return self._recording.codec(name)
        return codec_of(self.topics[name], self._recording.dialect)

    def _route(self, configuration: Configuration, replay: Replay | None) -> Route:
        try:
            reads = self._reads(configuration)
        except BagError as error:
            raise BagError(f"{configuration.name}: {error}") from error
        sensor, courses = (
            load_sensor(configuration.kind),
            replay.later if replay else [configuration],
        )
        recipes = [recipe for each in courses for recipe in Playbook(each, sensor).variants]
        # Given a field of view, a camera makes the CameraInfo that the recording lacks.
        makes_info = any(
            each.alters and each.configuration.values.get(_FIELD_OF_VIEW) for each in recipes
        )
        has_data = self._recording.topics[reads["data"]].count
        roles = [
            role for role in configuration.outputs if role in reads or (makes_info and has_data)
        ]
        derives = configuration.settings.output_type not in (
            "",
            self._recording.topics[reads["data"]].type,
        )
        names = configuration.outputs if self._keep_clean or derives else configuration.inputs
        return Route(
            configuration,
            reads,
            writes={role: names[role] for role in roles},
            is_transparent=not derives and all(each.is_transparent for each in recipes),
            needs_tf=any("tf" in each.wants(frozenset({*reads, "tf"})) for each in recipes),
            adds_transforms=any(each.misplacement.in_tf for each in recipes),
            derives=derives,
        )

    def _reads(self, configuration: Configuration) -> dict[str, str]:
        if "data" not in configuration.inputs:
            raise BagError("'input' names no topic.")
        if lack := configuration.lacking_odometry():
            raise BagError(lack)
        reads = {}
        for role, name in configuration.inputs.items():
            is_guess = role == "camera_info" and not configuration.chosen.get(role)
            if not is_guess or name in self._recording.topics:
                self._check_type(configuration, role, self._recording.topic(name))
                reads[role] = name
        if not self._recording.topics[reads["data"]].count:
            self.notes.append(f"{configuration.name}: '{reads['data']}' has no messages.")
            reads.pop("camera_info", None)
        self._check_stamps(configuration, self._recording.topics[reads["data"]])
        return reads

    def _check_type(self, configuration: Configuration, role: str, topic: Topic) -> None:
        types = configuration.settings.message_types if role == "data" else [COMPANION_TYPES[role]]
        if types and topic.type not in types:
            raise BagError(
                f"'{topic.name}' is a {topic.type}, but '{_KEYS[role]}' of the "
                f"{configuration.kind} sensor takes {' or '.join(types)}."
            )
        if types and not self._recording.codec(topic.name):
            raise BagError(f"'{topic.name}' is stored as {topic.serialization}, not as CDR.")

    def _check_stamps(self, configuration: Configuration, topic: Topic) -> None:
        codec = self._recording.codec(topic.name)
        if (codec and codec.has_header) or configuration.errors.isdisjoint(_STAMP_ERRORS):
            return
        lack = f"{topic.type} has no header" if codec else f"the bag does not define {topic.type}"
        if demanded := configuration.demanded(*_STAMP_ERRORS):
            raise BagError(f"'{demanded[0]}' cannot be applied to '{topic.name}': {lack}.")
        self.notes.append(f"{configuration.name}: stamp errors are left out: {lack}.")

    def _add_output(self, name: str, sharers: list[tuple[Route, str]]) -> None:
        route, role = sharers[0]
        if (self._keep_clean or route.derives) and name in self._recording.topics:
            raise BagError(
                f"{route.configuration.name} would write '{name}', which the bag already has. "
                "Give it another 'output'."
            )
        for other, other_role in sharers[1:]:
            are_infos = role == other_role == "camera_info"
            if not are_infos or calibration_of(route.configuration) != calibration_of(
                other.configuration
            ):
                what = f"different calibrations to '{name}'" if are_infos else f"'{name}'"
                raise BagError(
                    f"{route.configuration.name} and {other.configuration.name} would both write "
                    f"{what}. Give each an 'output' {'in a namespace ' * are_infos}of its own"
                    f"{'' if self._keep_clean else ', and use --keep-clean'}."
                )
            self.shared_infos.add(name)
        if route.derives:
            self.topics[name] = self._new_topic(name, route.configuration.settings.output_type)
        elif role in route.reads:
            self.topics[name] = replace(self._recording.topics[route.reads[role]], name=name)
        else:
            self.topics[name] = self._new_topic(name, COMPANION_TYPES[role])

    def _new_topic(self, name: str, kind: str) -> Topic:
        defined = any(topic.definition for topic in self._recording.topics.values())
        return standard_topic(name, kind, self._recording.dialect, defined=defined)

    def _static_transforms(self) -> Topic:
        name, kind = TF_TOPICS["tf_static"], COMPANION_TYPES["tf_static"]
        dialect = self._recording.dialect
        topic = self.topics.get(name) or self._new_topic(name, kind)
        if topic.type != kind:
            raise BagError(f"'{name}' is a {topic.type}, but `tf` mode needs a {kind}.")
        return topic if topic.latched else replace(topic, offered_qos=qos.latched(dialect.version))


def _refuse_chains(rig: Sequence[Configuration]) -> None:
    writers = {name: each.name for each in rig for name in each.outputs.values()}
    for configuration in rig:
        for name in writers.keys() & configuration.inputs.values():
            raise BagError(
                f"{configuration.name} reads '{name}', which {writers[name]} writes, but in a bag "
                f"sensors read only what was recorded. Run {writers[name]} first, with "
                "--keep-clean, and the others on its result."
            )
