"""Tools that measure along rays do not take the world's origin for the sensor."""

import pytest
from support import build
from support.bags import write_bag
from support.clouds import scattered
from support.printed_rig import invoke, refusal


@pytest.fixture
def bag(tmp_path):
    stamps = [build.SECOND + step * 10**8 for step in range(12)]
    records = [
        (each, "/points", build.xyz_cloud(each, scattered(200)[0], "map")) for each in stamps
    ]
    others = [(each, "/other", build.xyz_cloud(each, scattered(99)[0], "map")) for each in stamps]
    return write_bag(tmp_path / "bag", sorted(records + others, key=lambda record: record[0]))


@pytest.mark.parametrize("kind", ["lidar", "radar"])
def test_calibrate_refuses(bag, kind):
    assert "world frame 'map'" in refusal("calibrate", bag, "--topic", "/points", "--sensor", kind)


def test_compare_says_so(bag, tmp_path):
    result = invoke("compare", bag, bag, "--pair", "/points=/other", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.stderr
    assert "in the world's frame" in (tmp_path / "out/report.json").read_text()
