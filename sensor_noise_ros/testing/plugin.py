"""The `sensor_noise` fixture. pytest loads this module by itself once the package is installed."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any
from unittest import mock

import pytest


@pytest.fixture
def sensor_noise() -> Iterator[Callable[..., Any]]:
    """Return a function that starts a rig's nodes, as `LiveRig` does, until the test ends.

    Unless `ROS_DOMAIN_ID` is set, the test and its children get a domain of their own on loopback,
    so that they disturb no robot and no other run. The environment is restored afterwards.
    """
    from sensor_noise_ros.nodes import transport
    from sensor_noise_ros.testing.live_rig import LiveRig

    with ExitStack() as stack:
        if "ROS_DOMAIN_ID" not in os.environ:
            stack.enter_context(mock.patch.dict(os.environ))
            transport.isolate()
        yield lambda *args, **options: stack.enter_context(LiveRig(*args, **options))
