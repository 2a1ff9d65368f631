"""One line of the truth log."""

import json
import math
from typing import Any

from sensor_noise_ros.models import rigid
from sensor_noise_ros.sensors.ticket import Ticket

_REASONS = {"dropped": "outage", "joined": "part of a later message"}


def record_of(ticket: Ticket, truth: dict[str, Any]) -> str:
    """Return a message's outcome as JSON, with what the sensor says is true of it."""
    tick, delivered = ticket.tick, ticket.fate == "degraded"
    record: dict[str, Any] = {
        "stamp_ns": tick.stamp_ns,
        "repeat": tick.repeat,
        "epoch": ticket.epoch,
        "delivered": delivered,
        "fate": ticket.fate,
        "reason": None if delivered else str(ticket.error or ticket.loss or _REASONS[ticket.fate]),
        "copies": ticket.copies * delivered,
        "delay_ns": ticket.delay_ns,
        "stamp_error_ns": ticket.stamp_error_ns if tick.stamp_ns else 0,
        "events": ticket.recipe.events,
        "values": ticket.recipe.event_values,
    }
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
        record |= moment.counts
        record |= {key: _finite(value) for key, value in (moment.facts | truth).items()}
    return json.dumps(record)


def overload_record(stamp_ns: int) -> str:
    """Return the line of a message that a node shed before its pipeline saw it."""
    reason = "the node could not keep up"
    return json.dumps(
        {"stamp_ns": stamp_ns, "delivered": False, "fate": "overload", "reason": reason}
    )


def _finite(value: Any) -> Any:
    """Replace what JSON cannot say with null."""
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
