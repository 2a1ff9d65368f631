"""Importing and using the Python API leaves the host program as it was."""

import subprocess
import sys
from pathlib import Path

# The libraries come first, as what they do on being imported is their own affair.
PROGRAM = """
import logging, os, random, signal, tempfile, warnings
from pathlib import Path
import cv2, matplotlib, numba, numpy as np, pymap3d, rosbags.rosbag2, yaml
import scipy.signal, scipy.spatial

def state():
    return {
        "environment": dict(os.environ),
        "OpenCV": (cv2.getNumThreads(), cv2.useOptimized()),
        "Numba": {key: value for key, value in vars(numba.config).items() if key.isupper()},
        "warnings": (list(warnings.filters), warnings.showwarning),
        "NumPy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tobytes()),
        "random": random.getstate(),
        "signals": [signal.getsignal(number) for number in signal.Signals],
        "logging": (logging.root.level, list(logging.root.handlers)),
        "YAML": (dict(yaml.SafeLoader.yaml_constructors), dict(yaml.SafeDumper.yaml_representers)),
        "matplotlib": dict(dict.items(matplotlib.rcParams)),
    }

numba.njit(lambda: 0)()
before = state()

import sensor_noise_ros
from support.bags import sensor, write_bag
from support.inputs import KINDS, inputs, run

for name in sensor_noise_ros.__all__:
    getattr(sensor_noise_ros, name)
for kind in KINDS:
    assert run(kind, {"preset": "typical"}, inputs(kind)["long"])[0]
with tempfile.TemporaryDirectory() as folder:
    source = write_bag(Path(folder, "in"), [(1, "/imu", inputs("imu")["plain"].data[0])])
    sensor_noise_ros.degrade_bag([sensor("imu", "/imu")], source, Path(folder, "out"), log=print)
changed = [key for key, now in state().items() if now != before[key]]
assert not changed, changed
"""


def test_the_api_changes_no_setting_of_the_program():
    program = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n{PROGRAM}"
    subprocess.run([sys.executable, "-c", program], check=True)
