"""The lidar."""

from sensor_noise_ros.params.kind import SensorKind
from sensor_noise_ros.sensors.lidar.settings import LidarSettings

KIND = SensorKind(LidarSettings, sensor=f"{__name__}.sensor:Lidar", has_large_messages=True)
