"""The Fréchet distance of the features that a pretrained network sees in two sets of images."""

import numpy as np

from sensor_noise_ros.errors import SensorNoiseError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.tools.comparison.distances import frechet
from sensor_noise_ros.tools.comparison.findings import Findings, Metric

FEWEST_IMAGES = 8
_SHUFFLES = 20


class Network:
    """An image model from the Hugging Face hub or from a folder. None of its own code is run."""

    def __init__(self, name: str) -> None:
        try:
            import torch
            from transformers import AutoModel
            from transformers.utils import logging
        except ImportError as error:
            raise SensorNoiseError(
                "--features needs PyTorch and Transformers: "
                "pip install 'sensor_noise_ros[features]'."
            ) from error
        from transformers import AutoImageProcessor

        self.name, self._torch = name, torch
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            options = {"trust_remote_code": False}
            self._prepare = AutoImageProcessor.from_pretrained(name, **options)
            self._model = AutoModel.from_pretrained(name, use_safetensors=True, **options).eval()
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SensorNoiseError(f"Cannot load the image model '{name}': {cause}") from error

    def features(self, rgb: Array) -> Array:
        """Return the features of an 8-bit RGB image: the class token, or the pooled last map."""
        given = self._prepare(images=rgb, return_tensors="pt", input_data_format="channels_last")
        with self._torch.inference_mode():
            last = self._model(**given).last_hidden_state[0].double().numpy()
        # A transformer's own pooling layer is left untrained in many checkpoints.
        return last[0].copy() if last.ndim == 2 else last.mean(axis=(1, 2))


def add_frechet(found: Findings, name: str, a: Array, b: Array, *, paired: bool) -> None:
    """Add the distance of two (n, d) sets of features, and what chance alone would make it."""
    if min(len(a), len(b)) < FEWEST_IMAGES:
        found.notes.append(
            f"The Fréchet distance is left out: it needs {FEWEST_IMAGES} images on each side, "
            f"and there are {len(a)} and {len(b)}."
        )
        return
    remark = f"Squared; {a.shape[1]} features of {name}, from {len(a)} and {len(b)} images."
    found.add("frechet", Metric("Fréchet distance", "", between=frechet(a, b), remark=remark))

    random, both = np.random.default_rng(0), np.concatenate([a, b])
    by_chance = []
    for _ in range(_SHUFFLES):
        if paired and len(a) == len(b):
            first = np.arange(len(a)) + len(a) * random.integers(0, 2, len(a))
            order = np.append(first, (first + len(a)) % len(both))
        else:
            order = random.permutation(len(both))
        by_chance.append(frechet(both[order[: len(a)]], both[order[len(a) :]]))
    remark = "With the same images dealt to A and B at random. A gap is well above this."
    floor = Metric("Fréchet distance by chance", "", between=float(np.mean(by_chance)))
    floor.remark = remark
    found.add("frechet_by_chance", floor)
    found.notes.append(
        "The Fréchet distance is not FID, and is inflated by so few images. Compare it only with "
        "reports that use the same network and as many images."
    )
