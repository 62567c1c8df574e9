"""Who holds how much of a pool, by the slots' ads. It is kept up one slot at a time."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from minicondor.classad import Ad

from .limits import units
from .negotiation import holder_of, weight_of


@dataclass(slots=True)
class Census:
    weight: float = 0.0
    usage: dict[str, tuple[int, float]] = field(default_factory=dict)
    """Each submitter's slots, counted and weighed. One being preempted counts for its next user."""
    limits: dict[str, float] = field(default_factory=dict)
    """How much of each concurrency limit is taken."""

    @classmethod
    def of(cls, slots: Iterable[Ad]) -> "Census":
        census = cls()
        for slot in slots:
            census.count(slot)
        return census

    def copy(self) -> "Census":
        return Census(self.weight, dict(self.usage), dict(self.limits))

    def count(self, slot: Ad, times: int = 1) -> None:
        """With `times` of -1, take back a slot that was counted."""
        weight = weight_of(slot)
        self.weight += times * weight
        holder = slot.string("PreemptingAccountingGroup") or holder_of(slot)
        if not holder:
            return
        slots, held = self.usage.pop(holder, (0, 0.0))
        if slots + times:
            self.usage[holder] = slots + times, round(held + times * weight, 9)
        for attribute in "ConcurrencyLimits", "PreemptingConcurrencyLimits":
            for name, amount in units(slot.string(attribute)).items():
                self.limits[name] = round(self.limits.get(name, 0) + times * amount, 9)
