"""What a pipeline works out once for each configuration."""

from decimal import Decimal
from typing import Any

from sensor_noise_ros.models.draws import Draws
from sensor_noise_ros.models.traits import Traits
from sensor_noise_ros.sensors.misplacement import Misplacement
from sensor_noise_ros.sensors.sensor import Sensor
from sensor_noise_ros.settings.configuration import Configuration
from sensor_noise_ros.settings.declaration import Value


class Recipe:
    """A configuration, ready for use. A message keeps the recipe under which it arrived.

    Attributes:
        alters: Whether the measurement changes.
        is_transparent: Whether nothing at all changes.
        passes_info: Whether camera info passes on as it comes, not beside each image.
        device_draws: The draws of timing and dropout, which sensors of one device share.
        traits: The sensor's own draws.
        events: The scenario's events that went into it, and `event_values` what they set.
    """

    def __init__(
        self, configuration: Configuration, sensor: Sensor[Any], previous: "Recipe | None" = None
    ) -> None:
        self.configuration = configuration
        self.settings = settings = configuration.settings
        self.alters = settings.severity > 0 and sensor.alters(configuration)
        self.freezes = settings.severity > 0 and settings.stream.freeze
        self.is_transparent = not (self.alters or self.freezes or configuration.errors)
        self.passes_info = self.is_transparent and not configuration.events
        self.time_zero_ns = (
            round(Decimal(repr(settings.time_zero)) * 10**9) if settings.time_zero >= 0 else None
        )
        self.events: list[str] = []
        self.event_values: dict[str, Value] = {}
        self.misplacement = Misplacement(configuration, sensor)
        self.timeout_ns = round(float(configuration.values.get("companions.timeout", 0)) * 1e9)

        self._sensor = sensor
        self._wants: dict[frozenset[str], frozenset[str]] = {}

        self.device_draws = Draws(settings.seed, "device", settings.device)
        self.traits: Traits = (
            previous.traits
            if previous and previous.settings.seed == settings.seed
            else Traits(Draws(settings.seed, "sensor", configuration.name))
        )

    def wants(self, expected: frozenset[str]) -> frozenset[str]:
        """Return the companions that a message waits for, given those that come at all."""
        if expected not in self._wants:
            roles = (
                self._sensor.wants(self.configuration, expected)
                if self.alters or self.settings.output_type
                else set()
            )
            turns_with_device = self.misplacement.needs_mount and "odometry" in expected
            if ("odometry" in roles or turns_with_device) and self.settings.mount.source == "tf":
                roles |= {"odometry", "tf"}
            if "camera_info" in expected and not self.passes_info:
                roles.add("camera_info")
            self._wants[expected] = frozenset(roles)
        return self._wants[expected]
