"""A rig's effective settings, written out as a rig."""

from collections.abc import Sequence

from sensor_noise_ros.params import listing
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.tools.rig_text import Block, render


def describe(rig: Sequence[Configuration]) -> str:
    """Return every parameter of every sensor, with its unit and where its value comes from."""
    return render(map(_block, rig))


def _block(sensor: Configuration) -> Block:
    block = Block(sensor.name)
    for_ros = {key: value for key, value in sensor.chosen.items() if key not in sensor.values}
    for key, value in (sensor.values | for_ros).items():
        remarks = []
        if parameter := sensor.parameters.get(key):
            remarks += [parameter.unit] if parameter.unit else []
            if key != "severity" and sensor.scaled[key] != value:
                remarks.append(f"acts as {sensor.scaled[key]:.6g}")
        remarks += ["set"] if key in sensor.chosen else []
        block.set(key, value, ", ".join(remarks))
    block.set(listing.ORIGIN, listing.origin_of(sensor), "other lines count once you change them")
    return block
