"""With `use_sim_time`, a recording's latency is simulated time, as a node's is."""

import numpy as np
import pytest
from support import build
from support.bags import degraded, read_bag, sensor, write_bag
from support.build import SECOND

from sensor_noise_ros.messages.header import stamp_of

STEP = SECOND // 100


@pytest.mark.parametrize("has_clock", [True, False])
@pytest.mark.parametrize("pace", [0.2, 1, 4])
def test_latency_follows_the_simulation(tmp_path, pace, has_clock):
    records = []
    for stamp_ns in range(SECOND, 4 * SECOND, STEP):
        record_ns = 1000 * SECOND + round(stamp_ns / pace)
        tick = build.make("rosgraph_msgs/Clock", build.header(stamp_ns).stamp)
        records += [(record_ns, "/clock", tick)] * has_clock
        records.append((record_ns, "/imu", build.imu(stamp_ns)))
    imu = sensor("imu", "/imu", **{"use_sim_time": True, "timing.latency": 0.1})
    out, _, _ = degraded(write_bag(tmp_path / "in", records), imu)

    delays_ns = [
        (record_ns - 1000 * SECOND) * pace - stamp_of(message)
        for record_ns, _, message in read_bag(out, ["/imu"])
    ]
    assert len(delays_ns) == 300
    assert np.allclose(delays_ns[20:-20], 0.1 * SECOND, atol=1e6)
