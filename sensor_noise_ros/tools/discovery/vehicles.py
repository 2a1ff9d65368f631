"""Tell which vehicle a topic belongs to, and which of its odometries is the truth."""

import re
from collections.abc import Mapping, Sequence

from sensor_noise_ros.messages.header import plain_frame
from sensor_noise_ros.tools.discovery.sample import TopicSample, kinship, words_of

_TRUTH_WORDS = {"truth", "groundtruth", "gt", "true", "exact", "mocap", "vicon"}
_ESTIMATE_WORDS = {"filtered", "fused", "ekf", "ukf", "visual", "vio", "lio", "slam", "noisy"}
_ESTIMATE_WORDS |= {"gps", "localization", "estimate"}
_WHEEL_WORDS = {"wheel", "wheels", "encoder", "encoders", "diff", "controller"}
# A part of a name with one of these words is no vehicle's name.
_ROLE_WORDS = {"model", "carla", "gazebo", "gz", "sim", "base", "chassis", "odom", "odometry"}
_ROLE_WORDS |= _TRUTH_WORDS | _ESTIMATE_WORDS | _WHEEL_WORDS
_WORLD_FRAMES = ("world", "map", "earth")
# Gazebo's OdometryPublisher writes here. So does a DiffDrive that is given no topic.
_GAZEBO = re.compile(r"/model/(\w+)/odometry(_with_covariance)?$")
_CARLA = re.compile(r"/carla/(\w+)/odometry$")


class Vehicles:
    """Pairs sensors with odometries, by their topics' names and their frames.

    Args:
        odometries: The odometry topics that have messages.
        sensors: The other topics that have messages.
        parents: The parent of each frame in TF.
    """

    def __init__(
        self,
        odometries: Sequence[TopicSample],
        sensors: Sequence[TopicSample],
        parents: Mapping[str, str],
    ) -> None:
        self._odometries, self._sensors = odometries, sensors
        worlds = {each.frame for each in odometries} | {*_WORLD_FRAMES, "odom"}
        # Two vehicles may hang from one world frame, which does not make them one.
        self._parents = {child: parent for child, parent in parents.items() if parent not in worlds}
        self._names = {name for each in odometries for name in _names_of(each)} & {
            word for each in sensors for word in self._words(each)
        }

    def odometry_for(self, sensor: TopicSample) -> TopicSample | None:
        """Return the likeliest ground truth of a sensor's vehicle, if that has any odometry."""
        own = [each for each in self._odometries if not self._is_foreign(each, sensor)] or [
            each
            for each in self._odometries
            if self._carries(each, sensor) or not self._carries_any(each)
        ]
        return max(
            own,
            key=lambda each: (
                _likelihood_of_truth(each),
                self._carries(each, sensor),
                kinship(each.topic, sensor.topic),
            ),
            default=None,
        )

    def _is_foreign(self, odometry: TopicSample, sensor: TopicSample) -> bool:
        theirs, ours = _names_of(odometry), self._words(sensor) & self._names
        if theirs & self._names - ours:
            return True
        if theirs and ours:
            return theirs.isdisjoint(ours)
        has_own = any(self._carries(each, sensor) for each in self._odometries)
        return has_own and not self._carries(odometry, sensor) and self._carries_any(odometry)

    def _carries(self, odometry: TopicSample, sensor: TopicSample) -> bool:
        return self._chain(vehicle_frame(odometry))[-1] == self._chain(sensor.frame)[-1]

    def _carries_any(self, odometry: TopicSample) -> bool:
        return any(self._carries(odometry, each) for each in self._sensors)

    def _words(self, sensor: TopicSample) -> set[str]:
        """Return the parts of a sensor's topic and frames that could be its vehicle's name."""
        prefixes = {frame.partition("/")[0] for frame in self._chain(sensor.frame)}
        return prefixes | set(sensor.topic.split("/")[1:-1])

    def _chain(self, frame: str) -> list[str]:
        """Return a frame, and those above it on its vehicle."""
        frames = [frame]
        while (parent := self._parents.get(frames[-1])) and parent not in frames:
            frames.append(parent)
        return frames


def vehicle_frame(odometry: TopicSample) -> str:
    """Return the frame whose pose an odometry gives."""
    return plain_frame(odometry.messages[0].child_frame_id)


def is_truth(odometry: TopicSample) -> bool:
    """Tell whether an odometry is surely the simulator's own state."""
    if _GAZEBO.search(odometry.topic) and _is_in_world(odometry):
        return True
    return is_from_carla(odometry) or bool(words_of(odometry.topic) & _TRUTH_WORDS)


def is_estimate(odometry: TopicSample) -> bool:
    """Tell whether an odometry's name says that a filter made it from other sensors."""
    return not is_truth(odometry) and bool(words_of(odometry.topic) & _ESTIMATE_WORDS)


def is_from_carla(odometry: TopicSample) -> bool:
    """Tell whether an odometry is that of CARLA's bridge."""
    return _CARLA.match(odometry.topic) is not None


def _is_in_world(odometry: TopicSample) -> bool:
    return odometry.frame.rpartition("/")[2] in _WORLD_FRAMES


def _likelihood_of_truth(odometry: TopicSample) -> tuple[bool, ...]:
    """Return the signs of ground truth, the strongest first."""
    is_exact = not any(odometry.messages[0].pose.covariance)
    return (
        is_truth(odometry),
        not is_estimate(odometry),
        _is_in_world(odometry) and (is_exact or odometry.frame == "world"),
        _GAZEBO.search(odometry.topic) is not None,
        not words_of(odometry.topic) & _WHEEL_WORDS,
        is_exact,
    )


def _names_of(odometry: TopicSample) -> set[str]:
    """Return the parts of an odometry's topic and child frame that could be its vehicle's name."""
    parts = {*odometry.topic.split("/")[1:-1], vehicle_frame(odometry).partition("/")[0]}
    names = {part for part in parts if part and not words_of(part) & _ROLE_WORDS}
    known = _GAZEBO.search(odometry.topic) or _CARLA.match(odometry.topic)
    return names | {known[1]} if known else names
