"""The lidar."""

from sensor_noise_ros.params.kind import SensorKind
from .settings import LidarSettings

KIND = SensorKind(
    LidarSettings,
    sensor=f"{__name__}.sensor:Lidar",
    detect=f"{__name__}.detect:DETECTOR",
    calibrate=f"{__name__}.calibrate:CALIBRATOR",
    compare=f"{__name__}.compare:COMPARER",
    has_large_messages=True,
)
