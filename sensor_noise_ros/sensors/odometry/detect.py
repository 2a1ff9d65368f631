"""Decide which odometries to degrade."""

from collections.abc import Collection, Sequence

from sensor_noise_ros.tools.discovery.sample import TopicSample
from sensor_noise_ros.tools.discovery.vehicles import is_estimate, is_from_carla, is_truth
from sensor_noise_ros.tools.rig_text import Block

_IS_TRUTH = (
    "It serves as the ground truth, which `bag` would replace. If your stack reads it as wheel "
    "odometry, uncomment its block. The other sensors still get the clean topic."
)
_IS_ESTIMATE = "By its name it is a filter's result, and no sensor."


def describe_odometries(
    odometries: Sequence[tuple[Block, TopicSample]], as_motion: Collection[str], *, are_alone: bool
) -> None:
    """Complete the blocks of the odometries that have messages.

    Other sensors read the clean topic, so degrading it harms none of them. But a stack is scored
    against the truth, so that is only offered.

    Args:
        odometries: Their blocks and streams.
        as_motion: The topics from which other sensors take the true motion.
        are_alone: Whether the rig has no other sensor.
    """
    needs_one = are_alone and all(is_truth(s) or is_estimate(s) for _, s in odometries)
    for block, stream in odometries:
        if is_from_carla(stream):
            block.set("angular_axes", "world", "as CARLA's bridge sends them")
        if is_estimate(stream):
            block.omitted = _IS_ESTIMATE
        elif stream.topic in as_motion or (is_truth(stream) and not needs_one):
            block.omitted = _IS_TRUTH
