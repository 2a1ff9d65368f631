"""Wheel odometry."""

from sensor_noise_ros.params.kind import SensorKind
from sensor_noise_ros.sensors.odometry.settings import OdometrySettings

KIND = SensorKind(
    OdometrySettings,
    sensor=f"{__name__}.sensor:Odometry",
    detect=f"{__name__}.detect:DETECTOR",
    compare=f"{__name__}.compare:COMPARER",
)
