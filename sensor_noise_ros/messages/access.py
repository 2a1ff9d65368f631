"""Copy and make messages of either family: rclpy's classes, or rosbags' dataclasses."""

import array
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from sensor_noise_ros.maths.arrays import Array

Message = Any


def type_of(message: Message) -> str:
    """Return a message's type, such as `sensor_msgs/msg/Imu`."""
    kind = type(message)
    return (
        getattr(message, "__msgtype__", "")
        or f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
    )


def replaced(message: Message, **fields: Any) -> Message:
    """Return a shallow copy with some fields replaced.

    rclpy's setters are bypassed, as they copy a buffer or check it byte by byte. So values must
    have the field's exact type: a Python float, int or bool, or what `new_sequence` returns.
    """
    twin = object.__new__(type(message))
    slots = getattr(message, "__slots__", None)
    if slots is None:
        twin.__dict__.update(message.__dict__, **fields)
        return twin
    for slot in slots:
        setattr(twin, slot, getattr(message, slot))
    for name, value in fields.items():
        setattr(twin, f"_{name}", value)
    return twin


def new_sequence(like: Message, dtype: DTypeLike, length: int) -> tuple[Any, Array]:
    """Return storage for a variable-length field of `like`'s family, and a writable view of it."""
    if _is_rosbags(like):
        values = np.zeros(length, dtype)
        return values, values
    storage = array.array(np.dtype(dtype).char, [0]) * length
    return storage, np.frombuffer(storage, dtype)


def sequence_of(like: Message, values: Array) -> Any:
    """Return a copy of an array as a variable-length field of `like`'s family."""
    if _is_rosbags(like):
        return values.flatten()
    storage = array.array(values.dtype.char)
    storage.frombytes(values.ravel().view(np.uint8).data)
    return storage


def new_message(like: Message, type_name: str, **fields: Any) -> Message:
    """Make a message of another type in `like`'s family. Every field must be given."""
    if _is_rosbags(like):
        return _rosbags_class(type_name)(**fields)
    package, _, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)(**fields)


def _is_rosbags(message: Message) -> bool:
    return hasattr(message, "__msgtype__")


@cache
def _rosbags_class(type_name: str) -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    if type_name == "radar_msgs/msg/RadarReturn":
        # No distribution that rosbags knows holds radar_msgs.
        names = ("range", "azimuth", "elevation", "doppler_velocity", "amplitude")
        store = get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg("\n".join(f"float32 {n}" for n in names), type_name))
        return store.types[type_name]
    # A Range has a variance only from Iron on; a recording that lacks the field ignores it.
    store_name = Stores.ROS2_JAZZY if type_name == "sensor_msgs/msg/Range" else Stores.ROS2_HUMBLE
    return get_typestore(store_name).types[type_name]
