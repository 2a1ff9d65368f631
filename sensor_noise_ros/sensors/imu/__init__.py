"""The inertial measurement unit."""

from sensor_noise_ros.params.kind import SensorKind
from .settings import ImuSettings

KIND = SensorKind(
    ImuSettings,
    sensor=f"{__name__}.sensor:Imu",
    calibrate=f"{__name__}.calibrate:CALIBRATOR",
    compare=f"{__name__}.compare:COMPARER",
)
