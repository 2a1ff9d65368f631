"""Public recordings that are not bags, as messages."""

import struct

import numpy as np
from rosbags.highlevel import AnyReader
from support import build


def _unpacked(data):
    """Undo LZF, in which a control byte starts a literal run or a copy of earlier output."""
    output, at = bytearray(), 0
    while at < len(data):
        length, low = divmod(data[at], 32)
        at += 1
        if not length:
            output += data[at : at + low + 1]
            at += low + 1
            continue
        if length == 7:
            length, at = length + data[at], at + 1
        start, length, at = len(output) - (low << 8) - data[at] - 1, length + 2, at + 1
        piece = output[start : start + length]
        output += (piece * (length // len(piece) + 1))[:length]
    return output


def board_sweeps():
    """Return three consecutive sweeps of a still 64-ring lidar, as flat clouds."""
    layout = [*((name, "<f4") for name in ("x", "y", "z", "intensity")), ("ring", "<u2")]
    sweeps = []
    for millisecond in (449, 549, 649):
        path = build.shared_data(f"point_clouds/calibration_board_{millisecond}.pcd")
        head, _, body = path.read_bytes().partition(b"DATA binary_compressed\n")
        columns, at = _unpacked(body[8 : 8 + struct.unpack_from("<I", body)[0]]), 0
        points = np.zeros(int(head.split()[-1]), layout)
        for name, kind in layout:
            points[name] = np.frombuffer(columns, kind, len(points), at)
            at += points[name].nbytes
        sweeps.append(build.cloud(build.SECOND + millisecond * 10**6, points))
    return sweeps


def phone_fixes():
    """Return the fixes of a phone that lay still."""
    text = build.shared_data("gnss/static_android_charleston_park.txt").read_text()
    rows = [line.split(",") for line in text.splitlines() if line.startswith("Fix,")]
    return [build.fix(int(row[7]) * 10**6, *map(float, row[2:5])) for row in rows]


def recorded(bag, *topics):
    """Return the topic and the message of everything that a public bag holds on some topics."""
    with AnyReader([build.shared_data(bag)], default_typestore=build.STORE) as reader:
        chosen = [each for each in reader.connections if each.topic in topics]
        return [
            (each.topic, reader.deserialize(raw, each.msgtype))
            for each, _, raw in reader.messages(chosen)
        ]
