"""The radar."""

from sensor_noise_ros.params.kind import SensorKind
from .settings import RadarSettings

KIND = SensorKind(
    RadarSettings,
    sensor=f"{__name__}.sensor:Radar",
    detect=f"{__name__}.detect:DETECTOR",
    calibrate=f"{__name__}.calibrate:CALIBRATOR",
    compare=f"{__name__}.compare:COMPARER",
)
