"""The limits that a campaign puts on metrics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sensor_noise_ros.errors import suggestion
from sensor_noise_ros.params.yaml_node import YamlNode
from sensor_noise_ros.tools.sweep.runs import Outcome

_KINDS = ("min", "max", "max_drop", "max_rise")


@dataclass(frozen=True)
class Limit:
    """A bound on a metric: `min` or `max` on its value, `max_drop` or `max_rise` from clean."""

    metric: str
    kind: str
    size: float

    def __str__(self) -> str:
        return f"{self.metric} {self.kind} {self.size:g}"

    def bound(self, clean: float) -> float:
        """Return the last value that passes, given the clean run's."""
        return {"max_drop": clean - self.size, "max_rise": clean + self.size}.get(
            self.kind, self.size
        )

    def breach(self, value: float, clean: float) -> str:
        """Say how a value breaks this limit, if it does."""
        bound, is_upper = self.bound(clean), self.kind in ("max", "max_rise")
        if value <= bound if is_upper else value >= bound:
            return ""
        side = "above" if is_upper else "below"
        return f"{self.metric} is {value:.6g}, {side} {bound:.6g} ({self.kind})."


def read_limits(given: YamlNode) -> list[Limit]:
    """Return the limits of a campaign."""
    limits: dict[str, Limit] = {}
    for leaf in given.leaves():
        metric, _, kind = leaf.name.rpartition(".")
        if not metric or kind not in _KINDS:
            raise leaf.refusal(f"is no limit. Under a metric's name, give {', '.join(_KINDS)}")
        if leaf.name in limits:
            raise leaf.refusal("is given twice")
        limits[leaf.name] = Limit(metric, kind, leaf.number(0 if "_" in kind else -math.inf))
        least, most = (limits.get(f"{metric}.{end}") for end in ("min", "max"))
        if least and most and least.size > most.size:
            raise leaf.refusal("leaves no value between 'min' and 'max'")
    return list(limits.values())


def judge(outcome: Outcome, clean: Outcome, limits: Sequence[Limit]) -> Outcome:
    """Return an outcome that has passed only if its metrics keep the limits."""
    if not outcome.passed:
        return outcome
    for limit in limits:
        if limit.metric not in outcome.metrics:
            reason = f"It gave no '{limit.metric}'.{suggestion(limit.metric, outcome.metrics)}"
            return replace(outcome, status="unreadable", reason=reason)
    breaches = [
        limit.breach(outcome.metrics[limit.metric], clean.metrics[limit.metric]) for limit in limits
    ]
    if any(breaches):
        return replace(outcome, status="failed", reason=" ".join(filter(None, breaches)))
    return outcome
