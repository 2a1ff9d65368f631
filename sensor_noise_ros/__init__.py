"""Add real noise, distortion, mounting error, latency and dropout to clean ROS 2 sensor data.

Each public name is imported when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sensor_noise_ros.bag.degrade import degrade_bag
    from sensor_noise_ros.bag.recording import open_recording
    from sensor_noise_ros.errors import (
        MalformedMessageError,
        MissingCompanionError,
        SensorNoiseError,
        SettingsError,
    )
    from sensor_noise_ros.messages.access import Message, replaced
    from sensor_noise_ros.params.common import SensorSettings, StreamSettings, standard_presets
    from sensor_noise_ros.params.configuration import Configuration
    from sensor_noise_ros.params.declaration import group, magnitude, setting, switch
    from sensor_noise_ros.params.effect import EGO_MOTION, Effect, Need
    from sensor_noise_ros.params.kind import Extension, SensorKind, SideTopic
    from sensor_noise_ros.params.rig import load_rig
    from sensor_noise_ros.pipeline.context import Context
    from sensor_noise_ros.pipeline.degrader import Degrader, degrader
    from sensor_noise_ros.pipeline.delivery import Delivery
    from sensor_noise_ros.pipeline.sensor import Sensor

__version__ = "0.1.0"

# In the order of what they cost to import.
_MODULES = (
    "errors",
    "messages.access",
    "params.declaration",
    "params.effect",
    "params.kind",
    "params.common",
    "params.configuration",
    "params.rig",
    "pipeline.context",
    "pipeline.delivery",
    "pipeline.sensor",
    "pipeline.degrader",
    "bag.recording",
    "bag.degrade",
)
__all__ = [
    "EGO_MOTION",
    "Configuration",
    "Context",
    "Degrader",
    "Delivery",
    "Effect",
    "Extension",
    "MalformedMessageError",
    "Message",
    "MissingCompanionError",
    "Need",
    "Sensor",
    "SensorKind",
    "SensorNoiseError",
    "SensorSettings",
    "SettingsError",
    "SideTopic",
    "StreamSettings",
    "degrade_bag",
    "degrader",
    "group",
    "load_rig",
    "magnitude",
    "open_recording",
    "replaced",
    "setting",
    "standard_presets",
    "switch",
]


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if name in (names := vars(import_module(f"{__name__}.{module}"))):
            globals()[name] = names[name]
            return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
