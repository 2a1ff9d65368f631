"""An ONNX image-to-image network, whatever its layout, size and range of values."""

import os
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from sensor_noise_ros import MalformedMessageError, SettingsError, thread_count

# Of shape (height, width, 1 or 3): grey or RGB, in sRGB from 0 to 1.
Picture = NDArray[np.float32]

FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Network:
    """Turns a picture into another of the same shape. The network's first output is the result."""

    def __init__(self, path: Path, values: tuple[float, float], size_multiple: int) -> None:
        self._session = _session_of(path)
        self._black, self._white = values
        self._size_multiple = size_multiple

        given, *others = self._session.get_inputs()
        if others or len(given.shape) != 4 or given.type not in FLOATS:
            takes = " and ".join(f"{each.type} {each.shape}" for each in (given, *others))
            raise ValueError(f"it takes {takes}, and not one batch of float images")
        self._name, self._dtype = given.name, FLOATS[given.type]
        self._is_planar = given.shape[1] in (1, 3)
        _, *shape = given.shape
        *sides, self._channels = (*shape[1:], shape[0]) if self._is_planar else shape
        if self._channels not in (1, 3):
            raise ValueError(f"its input {given.shape} is not NCHW or NHWC with 1 or 3 channels")
        # A side that is free has a name in place of a number.
        self._sides = [side if isinstance(side, int) else None for side in sides]

    def translate(self, picture: Picture) -> Picture:
        """Return the network's version of a picture."""
        height, width, channels = picture.shape
        if channels > self._channels:
            return np.dstack([self.translate(picture[..., [each]]) for each in range(channels)])

        # A fixed side is reached by scaling, and a free one by padding.
        size = self._sides[0] or height, self._sides[1] or width
        rows, columns = (
            0 if fixed else -side % self._size_multiple
            for side, fixed in zip(size, self._sides, strict=True)
        )
        padded = np.pad(_resized(picture, *size), ((0, rows), (0, columns), (0, 0)), "symmetric")
        result = _resized(self._run(padded), *padded.shape[:2])[: size[0], : size[1]]
        result = _resized(result, height, width)
        return result.mean(axis=2, keepdims=True) if channels == 1 else result

    def _run(self, picture: Picture) -> Picture:
        span = self._white - self._black
        values = np.broadcast_to(self._black + span * picture, (*picture.shape[:2], self._channels))
        batch = (values.transpose(2, 0, 1) if self._is_planar else values)[None]
        try:
            output = self._session.run(None, {self._name: batch.astype(self._dtype, order="C")})[0]
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise MalformedMessageError(
                f"the network fails on {list(batch.shape)}, and may need another "
                f"'onnx.size_multiple': {error}"
            ) from error
        if output.ndim != 4 or output.shape[1 if self._is_planar else 3] not in (1, 3):
            raise MalformedMessageError(f"its output {list(output.shape)} is no image")
        if not np.isfinite(output).all():
            raise MalformedMessageError("the network's output is not finite")
        result = output[0].transpose(1, 2, 0) if self._is_planar else output[0]
        return ((result.astype(np.float32) - self._black) / span).clip(0, 1)


def load(model: str, values: tuple[float, float], size_multiple: int) -> Network:
    """Return a network that has passed a trial, or raise a `SettingsError`."""
    # A forked process does not have its parent's threads, so it needs a network of its own.
    return _tried(Path(model).expanduser().absolute(), values, size_multiple, os.getpid())


@lru_cache(maxsize=8)
def _tried(path: Path, values: tuple[float, float], size_multiple: int, _process: int) -> Network:
    if not path.is_file():
        raise SettingsError(f"there is no file {path}")
    # An odd multiple shows up a network that needs a greater one.
    side = size_multiple * (64 // size_multiple | 1)
    trial = np.random.default_rng(0).random((side, side, 3), np.float32)
    try:
        network = Network(path, values, size_multiple)
        is_repeatable = np.array_equal(network.translate(trial), network.translate(trial))
    except Exception as error:
        raise SettingsError(f"{path} is no usable image-to-image network: {error}") from error
    if not is_repeatable:
        raise SettingsError(f"{path} draws random numbers, so no run could be repeated")
    return network


def _session_of(path: Path) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(thread_count(), 1)
    # Threads that spin between frames would starve the other nodes.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.use_deterministic_compute = True
    options.log_severity_level = 4  # Errors are raised, and need no second report.
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _resized(picture: Picture, height: int, width: int) -> Picture:
    if picture.shape[:2] == (height, width):
        return picture
    method = cv2.INTER_AREA if height < picture.shape[0] else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(picture, (width, height), interpolation=method))
