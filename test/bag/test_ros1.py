"""ROS 1 recordings become bags that Humble plays."""

import os
import struct

import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import bags

from sensor_noise_ros.errors import BagError

NOETIC, HUMBLE = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
NOETIC.register(
    get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf/msg/tfMessage")
    | get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
    | get_types_from_msg("uint8 IDLE=0\nHeader header\nint16 rpm\ntime since", "acme/msg/Motor")
)


def text(value):
    return struct.pack("<I", len(value)) + value.encode()


def header(frame):
    return struct.pack("<III", 99, 5, 6) + text(frame)


def transforms(parent, child):
    return struct.pack("<I", 1) + header(parent) + text(child) + np.arange(7.0).tobytes()


def write_ros1(path, *connections):
    """Write one message for each (topic, type, bytes, latching)."""
    with Writer(path) as writer:
        for n, (topic, kind, data, latching) in enumerate(connections):
            connection = writer.add_connection(
                topic, kind, typestore=NOETIC, callerid=f"/node{n}", latching=latching
            )
            writer.write(connection, 10 + n, data)
    return path


def convert(path, topic):
    """Return the new bag, its messages as Humble's own types decode them, and the log."""
    out, _, log = bags.degraded(path, bags.sensor("topic", topic))
    rows = bags.query(out, "SELECT name, type, data FROM messages JOIN topics t ON t.id = topic_id")
    decoded = [
        (name, HUMBLE.deserialize_cdr(data, kind) if kind in HUMBLE.types else data)
        for name, kind, data in rows
    ]
    return out, decoded, log


def test_headers_frames_and_camera_info(tmp_path):
    matrices = np.arange(30.0).tobytes() + bytes(8 + 17)
    info = struct.pack("<II", 2, 3) + text("plumb_bob") + bytes(4) + matrices
    kind = "sensor_msgs/msg/CameraInfo"
    connections = [("/info", kind, header(frame) + info, 0) for frame in ("/cam", "cam")]
    out, messages, _ = convert(write_ros1(tmp_path / "in.bag", *connections), "/info")
    assert len(messages) == 2
    for _, message in messages:
        assert (message.header.frame_id, message.header.stamp.sec) == ("cam", 5)
        assert message.k.tolist() == list(range(9))
    assert bags.read_bag(out)[0][2].p[0] == 18
    description = bags.description_of(out)
    assert (description["version"], description["storage_identifier"]) == (5, "sqlite3")


def test_transforms_are_merged_and_latching_is_kept(tmp_path):
    path = write_ros1(
        tmp_path / "in.bag",
        ("/tf", "tf/msg/tfMessage", transforms("/map", "/odom"), 0),
        ("tf", "tf2_msgs/msg/TFMessage", transforms("odom", "/base"), 0),
        ("/name", "std_msgs/msg/String", text("/robot"), 1),
    )
    out, messages, _ = convert(path, "/name")
    links = [message.transforms[0] for topic, message in messages if topic == "/tf"]
    frames = [(link.header.frame_id, link.child_frame_id) for link in links]
    assert frames == [("map", "odom"), ("odom", "base")]
    assert messages[2][1].data == "/robot"
    offered = dict(bags.query(out, "SELECT name, offered_qos_profiles FROM topics"))
    assert offered["/tf"] == ""
    assert [profile["durability"] for profile in yaml.safe_load(offered["/name"])] == [1]


def test_standard_types_that_changed(tmp_path):
    log = header("") + b"\4" + b"".join(map(text, ("/n", "low", "f", "g"))) + bytes(8)
    path = write_ros1(
        tmp_path / "in.bag",
        ("/rosout", "rosgraph_msgs/msg/Log", log, 0),
        ("/solid", "shape_msgs/msg/SolidPrimitive", struct.pack("<BId", 2, 1, 0.5), 0),
        ("/time", "std_msgs/msg/Time", struct.pack("<II", 3, 4), 0),
    )
    messages = dict(convert(path, "/time")[1])
    assert (messages["/rosout"].level, messages["/rosout"].msg) == (30, "low")
    assert (messages["/solid"].dimensions[0], messages["/solid"].polygon.points) == (0.5, [])
    assert (messages["/time"].sec, messages["/time"].nanosec) == (3, 4)


def test_custom_types_keep_their_definitions(tmp_path):
    data = header("axle") + struct.pack("<hII", -7, 1, 2)
    path = write_ros1(tmp_path / "in.bag", ("/motor", "acme/msg/Motor", data, 0))
    with AnyReader([convert(path, "/motor")[0]]) as reader:
        ((connection, _, cdr),) = reader.messages()
        motor = reader.deserialize(cdr, connection.msgtype)
    assert (motor.header.frame_id, motor.rpm, motor.since.nanosec, motor.IDLE) == ("axle", -7, 2, 0)


def test_names_that_ros_2_rejects(tmp_path):
    names = ("/3d/left-eye", "/a.b", "/a_b")
    connections = [(name, "std_msgs/msg/String", text(name), 0) for name in names]
    path = write_ros1(tmp_path / "in.bag", *connections, ("/a_b", "std_msgs/msg/Int8", b"\1", 0))
    _, messages, log = convert(path, "/a_b")
    assert {topic: message.data for topic, message in messages} == {
        "/n3d/left_eye": "/3d/left-eye",
        "/a_b_2": "/a.b",
        "/a_b": "/a_b",
        "/a_b_3": 1,
    }
    assert len(log) == 3


def test_mcap_with_the_ros1_profile_and_what_cannot_be_translated(tmp_path):
    channels = [
        ("/serial", "std_msgs/String", "ros1msg", "", {"latching": "true"}),
        ("/odd", "acme/Odd", "ros1msg", "!!", {}),
    ]
    records = [(10, 0, text("ok")), (11, 0, b"\xff"), (12, 1, b"\1")]
    path = bags.write_bare_mcap(tmp_path / "in.mcap", channels, records, "ros1")
    out, messages, log = convert(path, "/serial")
    assert [(topic, message.data) for topic, message in messages] == [("/serial", "ok")]
    assert [line.split(",")[0] for line in log] == ["'/serial'", "'/odd'"]
    assert "durability: 1" in bags.query(out, "SELECT offered_qos_profiles FROM topics")[0][0]


def test_a_truncated_bag_is_named(tmp_path):
    path = write_ros1(tmp_path / "in.bag", ("/name", "std_msgs/msg/String", text("x"), 0))
    os.truncate(path, 4200)
    with pytest.raises(BagError, match="rosbag reindex"):
        bags.read_bytes(path)
