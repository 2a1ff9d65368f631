"""Point out a range finder that is no ultrasonic one."""

from collections.abc import Sequence

from sensor_noise_ros.params.kind import Detector
from sensor_noise_ros.tools.discovery.rig import Discovery
from sensor_noise_ros.tools.discovery.sample import Candidate

_INFRARED = 1


def _describe(sensors: Sequence[Candidate], _: Discovery) -> None:
    for block, sample in sensors:
        if any(getattr(each, "radiation_type", None) == _INFRARED for each in sample.messages):
            block.remarks.append(
                "It says that it is infrared, but gets the errors of an ultrasonic."
            )


DETECTOR = Detector(describe=_describe)
