"""The radar."""

from sensor_noise_ros.params.kind import SensorKind
from sensor_noise_ros.sensors.radar.settings import RadarSettings

KIND = SensorKind(RadarSettings, sensor=f"{__name__}.sensor:Radar")
