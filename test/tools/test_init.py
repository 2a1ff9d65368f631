from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import build
from support.bags import write_bag
from support.printed_rig import invoke, printed_rig, refusal

START, TICK = 10 * build.SECOND, 50_000_000
COLOUR, DEPTH = np.zeros((6, 8, 3), np.uint8), np.ones((6, 8), np.float32)


def stream(topic, make, ticks=range(12)):
    return [(START + tick * TICK, topic, make(START + tick * TICK)) for tick in ticks]


def arc(stamp_ns, first=0.0, turns=1.0, **fields):
    angles = -2 * np.pi * (first + turns * np.arange(360) / 360)
    xyz = 10 * np.c_[np.cos(angles), np.sin(angles), np.zeros(360)]
    return build.xyz_cloud(stamp_ns, xyz, **fields)


def odometry(topic="/odom", ticks=range(12)):
    return stream(topic, lambda stamp: build.odometry(stamp, np.eye(4)), ticks)


def mount(frame="sensor", topic="/tf_static", ticks=(0,)):
    return stream(topic, lambda stamp: build.tf(stamp, "base_link", frame, np.eye(4)), ticks)


def images(topic, pixels=COLOUR, encoding="rgb8", frame="sensor", ticks=range(12)):
    return stream(topic, lambda stamp: build.image(stamp, pixels, encoding, frame), ticks)


def infos(topic, frame="sensor"):
    return stream(topic, lambda stamp: build.camera_info(stamp, 8, 6, 5.0, frame))


@pytest.fixture
def discover(tmp_path):
    """Return the rig for some streams, which `bag` must take as it is."""

    def run(*streams, types=None):
        records = sorted((record for each in streams for record in each), key=lambda r: r[0])
        bag = write_bag(tmp_path / "clean", records, types=types)
        rig = printed_rig(tmp_path, "init", "--bag", bag)
        degraded = invoke("bag", rig.path, bag, tmp_path / "degraded", "--keep-clean")
        assert degraded.exit_code == 0, degraded.stderr
        return rig

    return run


def by_input(rig, key):
    return {each["input"]: each.get(key) for each in rig.sensors.values()}


def test_each_sensor_is_told_by_type_then_fields_then_name(discover):
    rig = discover(
        stream("/imu/data", build.imu),
        stream("/fix", build.fix),
        stream("/sonar", build.echo),
        stream("/front", lambda stamp: arc(stamp, Velocity=0)),
        stream("/radar_mast/fmcw", lambda stamp: arc(stamp, velocity=0, ring=0)),
        stream("/ti_mmwave/points", lambda stamp: arc(stamp, intensity=1)),
        stream("/roof", arc),
        stream(
            "/tracks", lambda stamp: build.make("radar_msgs/RadarScan", build.header(stamp), [])
        ),
        stream("/degraded/gnss", build.fix),
    )
    assert by_input(rig, "sensor") == {
        "/imu/data": "imu",
        "/fix": "gnss",
        "/sonar": "ultrasonic",
        "/front": "radar",
        "/radar_mast/fmcw": "lidar",
        "/ti_mmwave/points": "radar",
        "/roof": "lidar",
        "/tracks": "radar",
    }
    assert "use_sim_time" not in rig.sensors["imu"]
    assert "No odometry" in rig.comments


def test_ground_truth_is_preferred_and_the_clock_is_noticed(discover):
    clock = stream("/clock", lambda ns: build.make("rosgraph_msgs/Clock", build.header(ns).stamp))
    others = odometry("/bot/odom") + odometry("/odometry/filtered")
    rig = discover(stream("/bot/imu", build.imu), others, odometry("/ground_truth/state"), clock)
    assert rig.sensors["bot_imu"]["motion.odometry"] == "/ground_truth/state"
    assert rig.sensors["bot_imu"]["use_sim_time"] is True
    assert "Other odometry: /bot/odom, /odometry/filtered." in rig.comments
    assert "No TF joins 'sensor' to the odometry's 'base_link'" in rig.comments


def test_each_vehicle_gets_its_own_odometry(discover):
    rig = discover(*(stream(f"/{v}/imu", build.imu) + odometry(f"/{v}/odom") for v in "ab"))
    assert by_input(rig, "motion.odometry") == {"/a/imu": "/a/odom", "/b/imu": "/b/odom"}


def test_images_of_one_viewpoint_and_time_share_a_device(discover):
    rig = discover(
        images("/head/color/image"),
        infos("/head/color/camera_info"),
        images("/head/depth/image", DEPTH, "32FC1"),
        images("/head/semantic_segmentation/image", frame="twin"),
        mount() + mount("twin"),
        images("/late/image", ticks=range(20, 30)),
        images("/rear/image", frame="rear"),
    )
    contents = ["colour", "depth", "labels", "colour", "colour"]
    assert list(by_input(rig, "content").values()) == contents
    assert list(by_input(rig, "device").values()) == ["head_color"] * 3 + [None] * 2
    assert rig.sensors["head_depth"]["camera_info"] == "/head/color/camera_info"
    assert "camera_info" not in rig.sensors["rear"]


def test_the_depth_of_the_same_view_is_paired_at_any_resolution(discover):
    def camera(name, focal, scale=1, ticks=range(12)):
        pixels = np.zeros((6 * scale, 8 * scale, 3), np.uint8)
        info = lambda ns: build.camera_info(ns, 8 * scale, 6 * scale, focal, name)  # noqa: E731
        pictures = images(f"/{name}/image", pixels, frame=name, ticks=ticks)
        return pictures + stream(f"/{name}/camera_info", info) + mount(name)

    depth = images("/range/image", DEPTH, "32FC1", ticks=range(0, 24, 2))
    slow = range(0, 24, 2)
    rig = discover(
        depth + infos("/range/camera_info") + mount(),
        camera("large", 10.0, 2, slow) + camera("narrow", 9.0, 1, slow) + camera("fast", 5.0),
    )
    assert by_input(rig, "source.depth") == {
        "/range/image": "/range/image",
        "/large/image": "/range/image",
        "/narrow/image": None,
        "/fast/image": None,
    }
    assert "another field of view" in rig.comments
    assert "a lower rate" in rig.comments
    assert set(by_input(rig, "source.axes").values()) == {"body"}


def test_a_thermal_image_is_told_by_its_names_or_its_values(discover):
    ambient, lit = np.full((6, 8), 28_815, np.uint16), np.eye(8, dtype=np.uint16) * 30_000
    rig = discover(
        images("/thermal/image", lit, "mono16"),
        images("/a/image", lit, "mono16", "robot/mast/thermal"),
        images("/b/image", ambient, "mono16"),
        images("/c/image", lit, "mono16"),
    )
    assert [each for each, held in by_input(rig, "content").items() if held != "thermal"] == [
        "/c/image"
    ]


def test_cameras_in_one_namespace_keep_their_camera_infos_apart(discover):
    sides = ("left", "right")
    rig = discover(*(images(f"/rgb_{s}", frame=s) + infos(f"/info_{s}", s) for s in sides))
    assert by_input(rig, "camera_info") == {"/rgb_left": "/info_left", "/rgb_right": "/info_right"}


def test_a_compressed_copy_is_commented_out(discover):
    def jpeg(stamp_ns):
        data = cv2.imencode(".jpg", COLOUR)[1].ravel()
        return build.make("sensor_msgs/CompressedImage", build.header(stamp_ns), "jpeg", data)

    copies = stream("/a/image/compressed", jpeg) + stream("/b/image/compressed", jpeg)
    rig = discover(images("/a/image"), infos("/a/camera_info"), copies)
    assert list(by_input(rig, "sensor")) == ["/a/image", "/b/image/compressed"]
    assert "copy of /a/image" in rig.comments
    assert "/a/image/compressed is left out" in rig.messages


def timed(stamp_ns):
    return arc(stamp_ns, time=np.linspace(-0.05, 0, 360))


@pytest.mark.parametrize(
    ("cloud", "auxiliary", "rate", "reason"),
    [
        (arc, odometry() + mount(), 20, "measured"),
        (arc, odometry() + mount(topic="/tf", ticks=range(12)), 20, "measured"),
        (arc, odometry(ticks=range(1, 11)) + mount(), 20, "measured"),
        (arc, mount(), 20, "There is no odometry"),
        (arc, odometry(), 20, "No TF joins"),
        (arc, odometry() + mount(topic="/tf", ticks=range(9, 12)), 20, "TF starts after"),
        (arc, odometry(ticks=range(8, 12)) + mount(), 20, "span all"),
        (arc, odometry(ticks=range(9)) + mount(), 20, "span all"),
        (timed, odometry() + mount(), None, "distorted already"),
    ],
)
def test_the_rate_is_set_and_makes_no_motion_mandatory(discover, cloud, auxiliary, rate, reason):
    rig = discover(stream("/lidar", cloud), auxiliary)
    assert rig.sensors["lidar"].get("scan.rate") == rate
    assert "scan.period" not in rig.sensors["lidar"]
    assert reason in rig.comments


@pytest.mark.parametrize(
    ("turns", "advance", "rate"), [(0.5, 0.5, 10), (1 / 6, 1 / 6, 3.33), (0.3, 0, 20)]
)
def test_slices_of_a_turn_are_told_from_a_narrow_field(discover, turns, advance, rate):
    slices = stream("/lidar", lambda stamp: arc(stamp, stamp // TICK * advance, turns))
    lidar = discover(slices, odometry(), mount()).sensors["lidar"]
    assert (lidar.get("scan.partial", False), lidar["scan.rate"]) == (advance > 0, rate)


def test_unusable_topics_are_commented_out_with_the_reason(discover):
    rig = discover(
        stream("/imu", build.imu),
        stream("/short", lambda stamp: replace(build.image(stamp, COLOUR, "rgb8"), height=9)),
        stream("/garbled", lambda _: b"\0\1\0\0\1"),
        stream("/bad name\nseed: 1", build.fix),
        types={"/garbled": "sensor_msgs/msg/Imu", "/silent": "sensor_msgs/msg/LaserScan"},
    )
    assert list(rig.sensors) == ["imu"]
    assert rig.comments.count("Left out: Its first messages are malformed") == 2
    assert "It has no messages" in rig.comments
    assert "no ROS 2 topic name" in rig.comments
    assert len(rig.messages.splitlines()) == 4


def test_names_are_unique_and_a_frame_stays_in_its_comment(discover):
    def framed(stamp_ns):
        return replace(build.imu(stamp_ns), header=build.header(stamp_ns, "a\nb:\u2028c\x85d: 1"))

    topics = ["/a/b", "/a_b", "/a/b/data", "/on", "/ros__parameters", "/data"]
    rig = discover(odometry(), *(stream(topic, framed) for topic in topics))
    assert sorted(by_input(rig, "sensor")) == sorted(topics)


def test_a_bag_with_no_sensor_is_an_error(tmp_path):
    bag = write_bag(tmp_path / "bag", mount())
    assert "No sensor was found in bag" in refusal("init", "--bag", bag)


def test_every_public_bag_is_degraded_with_its_own_rig(tmp_path):
    bags = sorted(build.shared_data("").glob("bags_ros[12]/*"))
    assert bags
    for bag in bags:
        rig = printed_rig(tmp_path, "init", "--bag", bag)
        result = invoke("bag", rig.path, bag, tmp_path / bag.stem)
        if bag.stem == "velodyne_layout_cloud":
            # Its cloud is in a world frame, and nothing tells where the lidar was.
            assert "is not the sensor's" in rig.comments
            assert "is not the sensor's" in result.stderr
            continue
        assert result.exit_code == 0, f"{bag.name}: {result.stderr}"
        assert all(f"/{name}: " in result.stdout for name in rig.sensors)
