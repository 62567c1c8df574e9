"""User priorities, and the shares of the pool that follow from them.

A priority is recent usage, which fades with a half-life, times a factor. Lower is better.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from minicondor.classad import Ad

BEST_PRIORITY = 0.5


class Account(NamedTuple):
    """A submitter's usage up to the time `at`. It needs no update while their usage is steady."""

    at: float
    priority: float = BEST_PRIORITY
    slots: int = 0
    weight: float = 0.0
    slot_seconds: float = 0.0
    weight_seconds: float = 0.0
    first_used: float = 0.0
    last_used: float = 0.0
    factor: float | None = None
    """None unless an administrator has set one."""
    ceiling: int = -1
    floor: int = 0

    def priority_at(self, now: float, half_life: float) -> float:
        remembered: float = 0.5 ** (max(now - self.at, 0) / half_life)
        return max(self.weight + (self.priority - self.weight) * remembered, BEST_PRIORITY)

    def advanced(self, now: float, half_life: float, slots: int, weight: float) -> "Account":
        """The account at `now`, from when the submitter holds this many slots of this weight."""
        elapsed = max(now - self.at, 0)
        return Account(
            at=now,
            priority=self.priority_at(now, half_life),
            slots=slots,
            weight=weight,
            slot_seconds=self.slot_seconds + self.slots * elapsed,
            weight_seconds=self.weight_seconds + self.weight * elapsed,
            first_used=self.first_used or (now if slots else 0.0),
            last_used=now if self.slots else self.last_used,
            factor=self.factor,
            ceiling=self.ceiling,
            floor=self.floor,
        )


def shares(priorities: Mapping[str, float], total: float) -> dict[str, float]:
    """Divide a weight among submitters. Rounding decides slots, so the steps are HTCondor's."""
    worst = max(priorities.values())
    parts = sum(worst / priority for priority in priorities.values())
    return {name: worst / (priority * parts) * total for name, priority in priorities.items()}


@dataclass(slots=True)
class Allowance:
    """The weight of slots that a submitter may take in one turn. The first slot may exceed it."""

    most: float
    most_free: float
    """The most of that which may preempt nobody, and so add to what their group holds."""
    taken: float = 0.0
    taken_free: float = 0.0
    """The part of `taken` that preempted nobody."""
    has_refused: bool = False
    """It has kept a job from a slot."""

    @property
    def is_spent(self) -> bool:
        return self.taken >= self.most

    def covers(self, weight: float) -> bool:
        return self.taken + weight <= self.most or self.taken <= 0 < self.most

    def covers_free(self, weight: float) -> bool:
        return self.taken_free + weight <= self.most_free or self.taken_free <= 0 < self.most_free

    def spend(self, weight: float, *, is_free: bool) -> None:
        self.taken += weight
        self.taken_free += weight if is_free else 0.0


def with_submitter(job: Ad, priority: float, in_use: float) -> Ad:
    """A job as the negotiator matches it: with its submitter's priority and the cores they hold."""
    facts = Ad(parent=job)
    facts["SubmitterUserPrio"] = facts["SubmittorPrio"] = priority
    facts["SubmitterUserResourcesInUse"] = in_use
    return facts
