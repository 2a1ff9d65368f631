"""A new effect for the camera: pass the scene through an ONNX image-to-image network.

Every node imports this module, whatever its kind. So all that is slow to import is in `network`,
which is imported only once a model is named.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sensor_noise_ros import Effect, Extension, Need, SettingsError, magnitude, setting

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from sensor_noise_example.network import Network
    from sensor_noise_ros import Frame

RANGES = {"0..1": (0.0, 1.0), "-1..1": (-1.0, 1.0), "0..255": (0.0, 255.0)}


@dataclass(frozen=True)
class Onnx:
    """The parameters, which a rig sets as `onnx.model` and so on."""

    model: str = setting("", "The network's ONNX file. It is read once.")
    strength: float = magnitude("Share of the network's picture in the result.", "", 1)
    range: str = setting("0..1", "The network's values for black and white.", choices=(*RANGES,))
    size_multiple: int = setting(
        32, "A network of free size gets sides that are a multiple of this.", "px", bounds=(1, 512)
    )

    def network(self) -> Network:
        """Return the network, or raise a `SettingsError` that says what is wrong with it."""
        try:
            from sensor_noise_example.network import load
        except ImportError as error:
            raise SettingsError(f"{error}. Run: pip install onnxruntime") from error
        return load(self.model, RANGES[self.range], self.size_multiple)

    def unusable(self) -> dict[str, str]:
        """Try the model out, so that `check` and a live change refuse one that cannot work."""
        if not self.model:
            return {"strength": "'onnx.model' names no file"}
        try:
            self.network()
        except SettingsError as error:
            return {"model": str(error)}
        return {}


def translate(frame: Frame) -> None:
    """Mix the network's picture into the frame. Light above white is kept as it is."""
    settings = frame.context.configuration.extension(Onnx)
    light = frame.full_light()
    rgb = light[..., ::-1] if frame.order == "bgr" else light
    visible = np.nan_to_num(rgb).clip(0, 1)
    before = srgb_from_light(visible)
    after = settings.network().translate(before)
    rgb += light_from_srgb(before + settings.strength * (after - before)) - visible


def srgb_from_light(light: NDArray[np.float32]) -> NDArray[np.float32]:
    """Encode linear light as a picture holds it (IEC 61966-2-1)."""
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def light_from_srgb(srgb: NDArray[np.float32]) -> NDArray[np.float32]:
    """Undo `srgb_from_light`."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def why_no_network(frame: Frame) -> str:
    """Say why there is none, for a replay, whose settings are not checked again."""
    return "".join(frame.context.configuration.extension(Onnx).unusable().values())


EXTENSION = Extension(
    "camera",
    Onnx,
    Effect("the network", translate, needs=(Need("network", why_no_network),)),
    # The first of the camera's effects. Weather, lens and noise then act on the network's picture.
    before="lamps",
    unusable=Onnx.unusable,
)
