"""One line of the truth log."""

import math
from typing import Any

from sensor_noise_ros.models import rigid
from sensor_noise_ros.sensors.ticket import Ticket

_REASONS = {
    "dropped": "outage",
    "joined": "part of a later message",
    "overload": "the node could not keep up",
    "unsent": "the node stopped",
}


def record_of(ticket: Ticket, truth: dict[str, Any], wall_ns: int) -> dict[str, Any]:
    """Return a message's outcome, given what the sensor knows of it and when it came."""
    tick, delivered = ticket.tick, ticket.fate == "degraded"
    record: dict[str, Any] = {
        "stamp_ns": tick.stamp_ns,
        "repeat": tick.repeat,
        "epoch": ticket.epoch,
        "wall_ns": wall_ns,
        "delivered": delivered,
        "fate": ticket.fate,
        "reason": None if delivered else str(ticket.error or ticket.loss or _REASONS[ticket.fate]),
        "copies": ticket.copies * delivered,
        "delay_ns": ticket.delay_ns,
        "stamp_error_ns": ticket.stamp_error_ns if tick.stamp_ns else 0,
        "events": ticket.recipe.events,
        "values": ticket.recipe.event_values,
    }
    if ticket.changes:
        record["changes"] = ticket.changes
    if ticket.recipe.freezes:
        record["frozen"] = True
    if moment := ticket.moment:
        if (error := moment.misplacement) is not None:
            record["mounting_error"] = {
                "translation": error[:3, 3].tolist(),
                "rotation": rigid.quaternion_of(error),
            }
        if moment.left_out:
            record["left_out"] = moment.left_out
        if moment.odometry_ns:
            record["odometry_ns"] = list(moment.odometry_ns)
        truth = moment.counts | moment.facts | truth
    return record | {key: _finite(value) for key, value in truth.items()}


def loss_of(fate: str) -> dict[str, Any]:
    """Return what a line says of a message that its node lost: `overload` or `unsent`."""
    return {"delivered": False, "fate": fate, "reason": _REASONS[fate], "copies": 0}


def _finite(value: Any) -> Any:
    """Replace what JSON cannot say with null."""
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
