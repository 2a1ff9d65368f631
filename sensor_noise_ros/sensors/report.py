"""What has become of a sensor's messages."""

from collections import Counter
from dataclasses import dataclass, field

from sensor_noise_ros.sensors.ticket import Ticket
from sensor_noise_ros.settings.declaration import Value

_POINT_FATES = ("in", "lost", "invented")


@dataclass
class Report:
    """Counts of input messages by fate, and the effects that could not be applied.

    Attributes:
        received: Messages that arrived.
        degraded: Messages handed out.
        dropped: Losses that were injected.
        joined: Messages that became part of a later one.
        malformed: Messages withheld because they could not be read.
        unaccompanied: Messages withheld because an effect that the user set lacked a companion.
        failure: Why the latest message was withheld; empty if it was not.
        left_out: For each effect that only a preset brought and that was left out, with the
            reason, the number of messages that went without it.
        left_out_now: Those that the latest message went without.
        counts: The points that came in, were lost and were invented, in the measured messages.
        facts: What the sensor told of the latest message, beyond the message itself.
        events: The scenario's events that were active then, and `event_values` what they set.
    """

    received: int = 0
    degraded: int = 0
    dropped: int = 0
    joined: int = 0
    malformed: int = 0
    unaccompanied: int = 0
    failure: str = ""
    left_out: Counter[str] = field(default_factory=Counter)
    left_out_now: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    facts: dict[str, object] = field(default_factory=dict)
    events: list[str] = field(default_factory=list)
    event_values: dict[str, Value] = field(default_factory=dict)

    def count(self, ticket: Ticket) -> None:
        """Take a message's outcome."""
        self.__dict__[ticket.fate] += 1
        self.events = ticket.recipe.events
        self.event_values = ticket.recipe.event_values
        if ticket.error:
            self.failure = str(ticket.error)
        elif moment := ticket.moment:
            self.failure, self.left_out_now, self.facts = "", moment.left_out, moment.facts
            if moment.left_out:
                self.left_out.update(moment.left_out)
            if moment.counts:
                self.counts.update(moment.counts)

    def summary(self) -> list[str]:
        """Return a line of counts, one for each effect that was left out, and one of points."""
        losses = {
            "dropped on purpose": self.dropped,
            "joined": self.joined,
            "malformed": self.malformed,
            "withheld for lack of odometry, mount or camera info": self.unaccompanied,
        }
        counts = [f"{self.received} in", f"{self.degraded} out"]
        counts += [f"{count} {fate}" for fate, count in losses.items() if count]
        notes = [f"{count} without {effect}" for effect, count in self.left_out.items()]
        if self.counts:
            points = (f"{self.counts[f'points_{fate}']} {fate}" for fate in _POINT_FATES)
            notes.append(f"points: {', '.join(points)}")
        return [", ".join(counts), *notes]
