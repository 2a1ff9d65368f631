"""What a process costs, from Linux's /proc."""

from pathlib import Path
from typing import NamedTuple


class Memory(NamedTuple):
    """Resident megabytes.

    Attributes:
        private: The process's own.
        shared: The pages of DDS's segments that it has touched, its peers' included.
        whole: Those two, and the code of its libraries.
        peak: The most that `whole` has been.
    """

    private: float
    shared: float
    whole: float
    peak: float


def memory_of(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    keys = ("RssAnon:", "RssShmem:", "VmRSS:", "VmHWM:")
    return Memory(*(int(status.partition(key)[2].split()[0]) / 1024 for key in keys))


def proportional_memory_of(pid):
    """Return the megabytes of a process, with each shared page divided among those that map it."""
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]) / 1024


def descendants_of(pid):
    """Return a process's id, and those of all that it has started."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(each for child in children for each in descendants_of(int(child)))]


def cpu_seconds_of(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) * 1e-9
