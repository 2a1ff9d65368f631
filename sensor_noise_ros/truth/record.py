"""One line of the truth log."""

import math
from typing import Any

from sensor_noise_ros.maths import rigid
from sensor_noise_ros.pipeline.pending import PendingMessage

_REASONS = {
    "dropped": "outage",
    "joined": "part of a later message",
    "overload": "the node could not keep up",
    "unsent": "the node stopped",
}


def record_of(pending: PendingMessage, truth: dict[str, Any], wall_ns: int) -> dict[str, Any]:
    """Return a message's outcome, given what the sensor knows of it and when it came."""
    tick, delivered = pending.tick, pending.fate == "degraded"
    record: dict[str, Any] = {
        "stamp_ns": tick.stamp_ns,
        "repeat": tick.repeat,
        "epoch": pending.epoch,
        "wall_ns": wall_ns,
        "delivered": delivered,
        "fate": pending.fate,
        "reason": None
        if delivered
        else str(pending.error or pending.transit.loss or _REASONS[pending.fate]),
        "copies": pending.transit.copies * delivered,
        "delay_ns": pending.transit.delay_ns,
        "stamp_error_ns": pending.transit.stamp_error_ns if tick.stamp_ns else 0,
        "events": pending.resolved.events,
        "values": pending.resolved.event_values,
    }
    if pending.changes:
        record["changes"] = pending.changes
    if pending.resolved.freezes:
        record["frozen"] = True
    if context := pending.context:
        if (error := context.misplacement) is not None:
            record["mounting_error"] = {
                "translation": error[:3, 3].tolist(),
                "rotation": rigid.quaternion_of(error),
            }
        if context.left_out:
            record["left_out"] = context.left_out
        if context.odometry_ns:
            record["odometry_ns"] = list(context.odometry_ns)
        truth = context.counts | context.facts | truth
    return record | {key: _finite(value) for key, value in truth.items()}


def loss_of(fate: str) -> dict[str, Any]:
    """Return what a line says of a message that its node lost: `overload` or `unsent`."""
    return {"delivered": False, "fate": fate, "reason": _REASONS[fate], "copies": 0}


def _finite(value: Any) -> Any:
    """Replace what JSON cannot say with null."""
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
