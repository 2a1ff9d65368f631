"""The input that a node has taken, and not yet finished with."""

from collections import deque
from collections.abc import Callable

from sensor_noise_ros.messages.access import Message
from sensor_noise_ros.nodes.capacity import QUEUE_BYTES, size_of

# Thousands of small messages, or one large frame.
_AHEAD_BYTES = 4 << 20
# What the pipeline may keep while it waits for companions.
_STARTED_BYTES = 64 << 20


class Backlog:
    """A queue, bounded in bytes and in age, that sheds its oldest messages and counts them."""

    def __init__(self, on_shed: Callable[[Message], None]) -> None:
        self.shed = 0
        self._on_shed = on_shed
        self._queue: deque[tuple[Message, int, int]] = deque()
        self._bytes = self._started_bytes = 0

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def is_ahead(self) -> bool:
        """Whether it holds so much that further messages had better wait in DDS.

        There they take no memory a second time, and those that are shed are never copied.
        """
        return self._bytes >= _AHEAD_BYTES

    @property
    def can_start(self) -> bool:
        """Whether there is a message, and the pipeline has room for it."""
        return bool(self._queue) and self._started_bytes < _STARTED_BYTES

    def add(self, message: Message, arrival_ns: int) -> None:
        """Queue a message."""
        size = size_of(message)
        self._queue.append((message, arrival_ns, size))
        self._bytes += size
        while self._bytes > QUEUE_BYTES and len(self._queue) > 1:
            self._shed()

    def first(self, oldest_ns: int, add_another: Callable[[], bool]) -> Message:
        """Shed what arrived before a time, but never the newest, and return the next message.

        Args:
            oldest_ns: The time.
            add_another: Adds a message that waits elsewhere, and tells whether there was one.
        """
        while self._queue[0][1] < oldest_ns:
            if len(self._queue) > 1:
                self._shed()
            elif not add_another():
                break
        return self._queue[0][0]

    def start(self) -> tuple[Message, int]:
        """Hand out the next message, with its arrival time."""
        message, arrival_ns, size = self._queue.popleft()
        self._bytes -= size
        self._started_bytes += size
        return message, arrival_ns

    def finish(self, message: Message) -> None:
        """Note that the pipeline is done with a message."""
        self._started_bytes -= size_of(message)

    def rest(self) -> list[Message]:
        """Return the messages that have not been started."""
        return [message for message, _, _ in self._queue]

    def _shed(self) -> None:
        message, _, size = self._queue.popleft()
        self._bytes -= size
        self.shed += 1
        self._on_shed(message)
