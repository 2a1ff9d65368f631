"""An effect: one entry in the ordered table of a sensor."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from sensor_noise_ros.params.configuration import Configuration

# What a sensor hands from one effect to the next, such as an image or the rays of a sweep.
Work = TypeVar("Work")


@dataclass(frozen=True)
class Need(Generic[Work]):
    """Something that an effect cannot do without, or does better with.

    Attributes:
        name: What it is. A sensor finds it in `Configuration.needs`, to get it ready beforehand.
        lacking: Says why a message has to go without it, or gives "" if it is there.
        waits_for: Gives the roles of the inputs that a message waits for, given those that come
            at all. They are `odometry`, which brings the mount, `tf`, and the kind's own.
        unmet: Says why no topic of the rig could bring it, in words that follow a parameter's
            name. Such a rig is refused before it starts.
        part: The one part of a fused effect that has this need, and `parameters` that part's.
    """

    name: str
    lacking: Callable[[Work], str] | None = None
    waits_for: Callable[[Configuration[Any], Collection[str]], Collection[str]] | None = None
    unmet: Callable[[Configuration[Any]], str] | None = None
    part: str = ""
    parameters: tuple[str, ...] = ()

    def of_part(self, part: str, *parameters: str) -> Need[Work]:
        """Narrow it to a part of a fused effect. Where it is lacking, the other parts still run."""
        return replace(self, part=part, parameters=parameters)


@dataclass(frozen=True)
class Effect(Generic[Work]):
    """One thing that happens to a measurement. A fused kernel is one effect.

    If a need is lacking, the effect is left out and reported. If the user has set one of its
    parameters, the message is withheld instead.

    Attributes:
        name: What reports call it.
        apply: Changes the work in place.
        parameters: The names of its parameters, in which `*` stands for any text. It is on while
            one of their magnitudes or switches is. The others only tune it.
        needs: What it needs.
        stage: The part of the table that it is in, for a sensor that runs its table in parts.
        when: Tells whether it is on, where its parameters alone do not.
        always: Whether it is a step that runs whenever any other effect does.
        warm_up: Compiles its kernels.
    """

    name: str
    apply: Callable[[Work], object]
    parameters: tuple[str, ...] = ()
    needs: tuple[Need[Work], ...] = ()
    stage: str = ""
    when: Callable[[Configuration[Any]], object] | None = None
    always: bool = False
    warm_up: Callable[[], object] | None = None

    def is_on(self, configuration: Configuration[Any]) -> bool:
        """Tell whether it changes messages by itself."""
        return bool(self.when(configuration) if self.when else configuration.on(*self.parameters))


def moves_data(configuration: Configuration[Any]) -> bool:
    """Tell whether there is a mounting error, and the data is to carry it rather than TF."""
    return bool(configuration.on("extrinsics.*")) and not configuration.is_misplaced_in_tf


def side_input(role: str, parameter: str) -> Need[Any]:
    """Return the need for one of the kind's further inputs, given the parameter that names it.

    A node subscribes only to inputs that some effect needs. The effect calls `Context.input`.
    """
    reason = f"needs the {role}, but '{parameter}' names no topic"
    return Need(
        role,
        waits_for=lambda _, expected: {role}.intersection(expected),
        unmet=lambda configuration: "" if role in configuration.inputs else reason,
    )


def odometry_if_any(_: Configuration[Any], expected: Collection[str]) -> set[str]:
    """Wait for odometry, if it comes at all."""
    return {"odometry"}.intersection(expected)


def without_odometry(configuration: Configuration[Any]) -> str:
    """Say that no topic brings odometry, if none does."""
    reason = "needs the ego motion, but 'motion.odometry' names no topic"
    return "" if "odometry" in configuration.inputs else reason


# The effect gets the motion from its context, which reports it if there is none.
EGO_MOTION: Need[Any] = Need("ego motion", waits_for=odometry_if_any, unmet=without_odometry)
