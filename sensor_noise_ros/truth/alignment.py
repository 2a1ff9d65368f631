"""Which of a recording's messages are which of a log's, given that stamps repeat after a reset."""

from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from sensor_noise_ros.maths.timeline import RESET_NS


class Arrival(NamedTuple):
    """A message's stamp, and the system time at which it came; zero if that is unknown."""

    stamp_ns: int
    wall_ns: int


def aligned(recorded: Sequence[Arrival], logged: Sequence[Arrival]) -> list[int | None]:
    """Return each recorded message's index in the log, or None. Either may lack any of them."""
    ours, theirs = _laps(recorded), _laps(logged)
    shift = _best_shift(
        [_spans(recorded, lap) for lap in ours], [_spans(logged, lap) for lap in theirs]
    )
    matches: list[int | None] = []
    latest = -1
    for number, lap in enumerate(ours, shift):
        places: dict[int, deque[int]] = defaultdict(deque)
        for index in theirs[number] if 0 <= number < len(theirs) else ():
            places[logged[index].stamp_ns].append(index)
        if not matches:
            latest = _last_unrecorded(recorded, places[recorded[0].stamp_ns])
        for index in lap:
            candidates = places[recorded[index].stamp_ns]
            while candidates and candidates[0] <= latest:
                candidates.popleft()
            matches.append(candidates[0] if candidates else None)
            latest = candidates[0] if candidates else latest
    return matches


def _laps(arrivals: Sequence[Arrival]) -> list[range]:
    """Split the indices wherever time goes back."""
    stamped = [(index, each.stamp_ns) for index, each in enumerate(arrivals) if each.stamp_ns]
    resets = [index for (_, old), (index, new) in pairwise(stamped) if old - new > RESET_NS]
    return [range(*ends) for ends in pairwise([0, *resets, len(arrivals)])] if arrivals else []


def _spans(arrivals: Sequence[Arrival], lap: range) -> tuple[Arrival, Arrival]:
    return arrivals[lap[0]], arrivals[lap[-1]]


def _best_shift(
    ours: Sequence[tuple[Arrival, Arrival]], theirs: Sequence[tuple[Arrival, Arrival]]
) -> int:
    """Return how many laps the log is ahead, by the time that laps share: by the wall if any."""
    walls: dict[int, int] = defaultdict(int)
    stamps: dict[int, int] = defaultdict(int)
    for our_number, (our_first, our_last) in enumerate(ours):
        for their_number, (first, last) in enumerate(theirs):
            shared_ns = min(our_last.stamp_ns, last.stamp_ns)
            shared_ns -= max(our_first.stamp_ns, first.stamp_ns)
            stamps[their_number - our_number] += max(shared_ns + 1, 0)
            wall_ns = min(our_last.wall_ns, last.wall_ns) - max(our_first.wall_ns, first.wall_ns)
            walls[their_number - our_number] += max(wall_ns, 0) if shared_ns >= 0 else 0
    return max(stamps, key=lambda shift: (walls[shift], stamps[shift], -abs(shift)), default=0)


def _last_unrecorded(recorded: Sequence[Arrival], places: Sequence[int]) -> int:
    """Return where a recording begins that began within a run of equal stamps."""
    stamp_ns = recorded[0].stamp_ns
    count = sum(1 for _ in takewhile(lambda each: each.stamp_ns == stamp_ns, recorded))
    is_one_run = bool(places) and places[-1] - places[0] == len(places) - 1
    return places[-1] - count if stamp_ns and is_one_run and count < len(recorded) else -1
