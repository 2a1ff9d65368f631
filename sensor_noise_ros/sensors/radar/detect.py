"""Tell a radar's cloud from a lidar's."""

from sensor_noise_ros.params.kind import Detector
from sensor_noise_ros.sensors.lidar.detect import CLOUD, LIDAR_FIELDS, field_evidence
from sensor_noise_ros.tools.discovery.sample import TopicSample, words_of
from .radar_cloud import RADIAL_FIELDS

_FIELDS = (*RADIAL_FIELDS, "rcs", "vx", "snr")
_WORDS = {"radar", "radars", "mmwave", "ars"}


def _claims(sample: TopicSample) -> str:
    # A lidar's fields count for more, since an FMCW lidar measures a velocity too.
    if sample.type != CLOUD or field_evidence(sample, LIDAR_FIELDS):
        return ""
    is_named = _WORDS & words_of(f"{sample.topic} {sample.frame}")
    return field_evidence(sample, _FIELDS) or ("by its name" if is_named else "")


DETECTOR = Detector(claims=_claims)
