"""Name the messages that cause trouble, without flooding the log."""

from collections import Counter
from collections.abc import Callable

_NAMED_PER_TOPIC = 3


class Complaints:
    """Names the first few bad messages of each topic, and counts the rest."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self.tell = log
        self._counts: Counter[str] = Counter()
        self._latest: dict[str, tuple[int, str]] = {}

    def add(self, topic: str, record_ns: int, cause: object) -> None:
        """Report a message. Several sensors may stumble over the same one."""
        complaint = (record_ns, str(cause))
        if self._latest.get(topic) == complaint:
            return
        self._latest[topic] = complaint
        self._counts[topic] += 1
        if self._counts[topic] <= _NAMED_PER_TOPIC:
            seconds, nanoseconds = divmod(record_ns, 10**9)
            self.tell(f"'{topic}', recorded at {seconds}.{nanoseconds:09d} s: {cause}")

    def conclude(self) -> None:
        """Say how many went unnamed."""
        for topic, count in self._counts.items():
            if count > _NAMED_PER_TOPIC:
                self.tell(f"'{topic}': in all, {count} messages could not be used.")
