"""The satellite receiver."""

from sensor_noise_ros.params.kind import SensorKind
from .settings import GnssSettings

KIND = SensorKind(
    GnssSettings,
    sensor=f"{__name__}.sensor:Gnss",
    calibrate=f"{__name__}.calibrate:CALIBRATOR",
    compare=f"{__name__}.compare:COMPARER",
)
