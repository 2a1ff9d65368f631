"""Turn a sample of a graph or a bag into a commented rig."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.params import names
from sensor_noise_ros.sensors.camera.detect import describe_cameras
from sensor_noise_ros.sensors.lidar.detect import describe_lidar
from sensor_noise_ros.sensors.odometry.detect import describe_odometries
from sensor_noise_ros.tools.discovery.kinds import keep_sound, kind_of
from sensor_noise_ros.tools.discovery.motion import OdometrySources
from sensor_noise_ros.tools.discovery.sample import (
    AUXILIARY_TYPES,
    CLOCK_TOPIC,
    KIND_OF_TYPE,
    SENSOR_TYPES,
    Sample,
    TopicSample,
    is_degraded,
)
from sensor_noise_ros.tools.discovery.uncovered import (
    is_custom,
    looks_like_sensor,
    offer_as_topic,
    omit_derived,
)
from sensor_noise_ros.tools.discovery.vehicles import is_truth
from sensor_noise_ros.tools.rig_text import EVERY_SENSOR, Block, node_name, printable, render

# The parts of a topic's name that say how it is carried, not which sensor it is.
_FILLERS = {"image", "image_raw", "compressed", "compressedDepth", "data", "points", "point_cloud"}
_INFRARED = 1


def survey_rig(sample: Sample, log: Callable[[str], None]) -> str:
    """Return the text of a rig for a sample's sensors, and log those that it leaves out."""
    sample.streams.sort(key=lambda stream: stream.topic)
    for stream in sample.streams:
        keep_sound(stream)
        if not names.is_valid_name(stream.topic):
            stream.messages, stream.problem = [], "Its name is no ROS 2 topic name."
    streams = [stream for stream in sample.streams if stream.type in SENSOR_TYPES]
    odometries = [stream for stream in sample.streams if stream.type == AUXILIARY_TYPES["odometry"]]
    unread = sorted((s for s in sample.unread if not is_degraded(s.topic)), key=lambda s: s.topic)
    others = [stream for stream in unread if looks_like_sensor(stream.topic, stream.type)]
    named = iter(_names([*streams, *odometries, *others]))
    sensors = [(_block(next(named), stream), stream) for stream in streams]
    wheels = [(_block(next(named), stream), stream) for stream in odometries]
    offers = [(Block(next(named)), stream) for stream in others]
    for block, stream in offers:
        offer_as_topic(block, stream)

    omit_derived(sensors)
    motion = OdometrySources(sample, [stream for _, stream in _kept(sensors)])
    cameras = [(b, s) for b, s in _kept(sensors) if b.values["sensor"] == "camera"]
    describe_cameras(cameras, sample.of_role("camera_info"), motion.frames)
    kept = _kept(sensors)
    _share_devices(kept, motion)
    shared = _shared(sample, motion, [stream for _, stream in kept])
    for block, stream in kept:
        _connect_motion(block, stream, motion, shared)
    as_motion = {each.topic for _, stream in kept if (each := motion.odometry_for(stream))}
    describe_odometries(_kept(wheels), as_motion, are_alone=not kept)

    sensors += wheels + offers
    left_out = [printable(f"{s.topic} is left out: {b.omitted}") for b, s in sensors if b.omitted]
    if not _kept(sensors):
        lack = f"No sensor was found in {sample.source}."
        raise SensorNoiseError("\n".join([lack, *(left_out or [_advice()])]))
    ending = Block("")
    if unknown := [s.topic for s in unread if s not in others and is_custom(s.type)]:
        ending.remarks.append(f"Of other types, and taken for no sensors: {', '.join(unknown)}.")
    for line in left_out:
        log(line)
    heading = [
        f"The sensors in {sample.source}. Each is published again as /degraded and its topic.",
        "`sensor-noise check` on this file lists every parameter that a block can take.",
    ]
    return render([shared, *(block for block, _ in sensors), ending], heading)


def _kept(sensors: Sequence[tuple[Block, TopicSample]]) -> list[tuple[Block, TopicSample]]:
    return [(block, stream) for block, stream in sensors if not block.omitted]


def _share_devices(sensors: Sequence[tuple[Block, TopicSample]], motion: OdometrySources) -> None:
    """Join a cloud or scan to the camera or lidar that has its frame and its stamps."""
    cameras, lidars = (
        [each for each in sensors if each[0].values["sensor"] == kind]
        for kind in ("camera", "lidar")
    )
    for number, (block, stream) in enumerate(lidars):
        for twin, other in cameras + lidars[:number]:
            # Two robots may use the same names for their frames.
            is_near = motion.odometry_for(stream) is motion.odometry_for(other)
            is_alike = stream.frame == other.frame != "" and stream.keeps_time_with(other)
            if is_near and is_alike:
                device = twin.values.get("device", twin.name)
                for each in (twin, block):
                    each.set("device", device, "one viewpoint and the same stamps")
                break


def _advice() -> str:
    types = ", ".join(sorted(name.rpartition("/")[2] for name in KIND_OF_TYPE))
    return (
        f"No topic outside /degraded has one of the types {types}. For a live graph, start the "
        "simulator with the same ROS_DOMAIN_ID, or listen for more --seconds."
    )


def _names(streams: Sequence[TopicSample]) -> list[str]:
    """Name each sensor after its topic alone: the name keys its random draws."""
    taken: list[str] = []
    for stream in streams:
        parts = stream.topic.removeprefix("/carla/").split("/")
        telling = "/".join(part for part in parts if part not in _FILLERS).strip("/")
        short = node_name(telling or stream.topic)
        taken.append(node_name(stream.topic, taken) if short in taken else short)
    return taken


def _block(name: str, stream: TopicSample) -> Block:
    block = Block(name, omitted="" if stream.messages else stream.problem)
    block.set("sensor", *kind_of(stream))
    about = stream.type.rpartition("/")[2]
    if interval_ns := stream.interval_ns:
        about += f" at {1e9 / interval_ns:.4g} Hz"
    block.set("input", stream.topic, about)
    if any(getattr(message, "radiation_type", None) == _INFRARED for message in stream.messages):
        block.remarks.append("It says that it is infrared, but gets the errors of an ultrasonic.")
    return block


def _shared(sample: Sample, motion: OdometrySources, streams: Sequence[TopicSample]) -> Block:
    shared = Block(EVERY_SENSOR)
    if sample.has_clock:
        shared.set("use_sim_time", True, f"there is a {CLOCK_TOPIC}")
    shared.set("preset", "typical", "or ideal, or field")
    shared.set("seed", 0, "the same seed gives the same errors")
    choices = [each for stream in streams if (each := motion.odometry_for(stream))]
    if not streams:
        return shared
    if not choices:
        shared.remarks.append(
            "No odometry was found: blur, rolling shutter and motion distortion need "
            "'motion.odometry'."
        )
        return shared
    topic = Counter(each.topic for each in choices).most_common(1)[0][0]
    is_known = any(is_truth(each) for each in choices if each.topic == topic)
    shared.set("motion.odometry", topic, "ground truth" if is_known else "should be ground truth")
    if others := [each.topic for each in motion.odometries if each.topic != topic]:
        shared.remarks.append(f"Other odometry: {', '.join(others)}.")
    return shared


def _connect_motion(
    block: Block, stream: TopicSample, motion: OdometrySources, shared: Block
) -> None:
    odometry = motion.odometry_for(stream)
    topic = odometry.topic if odometry else ""
    if topic != shared.values.get("motion.odometry", ""):
        block.set(
            "motion.odometry", topic, "its own vehicle's" if topic else "its vehicle has none"
        )
    missing = motion.missing_mount(stream, odometry) if odometry else ""
    if odometry and missing and (found := motion.mount_elsewhere(stream, odometry)):
        _set_mount(block, *found)
        missing = ""
    if missing:
        block.remarks.append(f"{missing}: effects of motion need that, or 'mount.'.")
    if block.values["sensor"] == "lidar":
        obstacle = motion.obstacle(stream, odometry) if odometry else "There is no odometry"
        describe_lidar(block, stream, "Its mount is unknown" if missing else obstacle)


def _set_mount(block: Block, topic: str, pose: Floats) -> None:
    block.remarks.append(f"Its mount is from {topic}, which nodes do not read.")
    yaw = math.atan2(pose[1, 0], pose[0, 0])
    # Roll is found after yaw is undone, so the two agree even where the frame looks straight down.
    sideways = math.cos(yaw) * pose[1] - math.sin(yaw) * pose[0]
    roll = math.atan2(-sideways[2], sideways[1])
    pitch = math.atan2(-pose[2, 0], math.hypot(pose[0, 0], pose[1, 0]))
    values = (*pose[:3, 3].tolist(), *map(math.degrees, (roll, pitch, yaw)))
    for key, value in zip(("x", "y", "z", "roll_deg", "pitch_deg", "yaw_deg"), values, strict=True):
        block.set(f"mount.{key}", round(value, 6) + 0.0)
