"""The slots as a negotiation cycle sees them: who holds what, and what is on offer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from minicondor.classad import Ad, Expr, Value

from .limits import units
from .matching import Candidate
from .policy import NegotiatorPolicy

_TAKING_NO_CLAIM = ("Matched", "Preempting")


def holder_of(slot: Ad) -> str:
    """The submitter who has claimed the slot, or "" if nobody has."""
    return slot.string("AccountingGroup") or slot.string("RemoteUser")


def weight_of(slot: Ad) -> float:
    return as_weight(slot.number("SlotWeight", 1))


def as_weight(value: Value) -> float:
    """What SLOT_WEIGHT came to, or 1 if that is no number, or a negative or absurd one."""
    return value if isinstance(value, int | float) and 0 <= value < 2**63 else 1


def claims_on_offer(state: str, *, contested: bool, cores: int | None) -> int:
    """How many claim ids a slot offers.

    A `contested` slot has a better claim waiting already. `cores` is None for a static slot. A
    partitionable one offers an id for each core, so that one cycle can fill it.
    """
    if contested or state in _TAKING_NO_CLAIM:
        return 0
    return 1 if cores is None else cores


class KnownSlot(Candidate):
    """A slot's ad, the claim ids that it offers, and what accounting reads in it."""

    __slots__ = ("charged_to", "claim_ids", "holder", "limits", "weight")

    def __init__(self, ad: Ad, claim_ids: Sequence[str] = ()) -> None:
        super().__init__(ad)
        self.claim_ids = claim_ids
        self.weight = weight_of(ad)
        self.holder = holder_of(ad)
        # A slot that is being preempted counts for its next user, and against both users' limits.
        self.charged_to = ad.string("PreemptingAccountingGroup") or self.holder
        self.limits = ""
        if self.charged_to:
            own, next_one = ad.string("ConcurrencyLimits"), ad.string("PreemptingConcurrencyLimits")
            self.limits = f"{own} {next_one}" if next_one else own


@dataclass(slots=True)
class Usage:
    weight: float = 0.0
    """Of the whole pool."""
    held: dict[str, tuple[int, float]] = field(default_factory=dict)
    """Each submitter's slots, counted and weighed."""
    limits: dict[str, float] = field(default_factory=dict)
    """How much of each concurrency limit is taken."""

    def copy(self) -> "Usage":
        return Usage(self.weight, dict(self.held), dict(self.limits))

    def count(self, slot: KnownSlot, times: int = 1) -> None:
        """Add a slot to the figures or, with `times` of -1, take it out again."""
        self.weight += times * slot.weight
        if not slot.charged_to:
            return
        slots, weight = self.held.pop(slot.charged_to, (0, 0.0))
        if slots + times:
            self.held[slot.charged_to] = slots + times, round(weight + times * slot.weight, 9)
        for name, amount in units(slot.limits).items():
            if taken := round(self.limits.pop(name, 0) + times * amount, 9):
                self.limits[name] = taken


class SlotTable:
    """It is kept up one slot at a time, so a cycle pays only for the slots that have changed."""

    def __init__(self) -> None:
        self.slots: dict[str, KnownSlot] = {}
        self.usage = Usage()
        self._weights: Counter[float] = Counter()
        self._free: dict[str, KnownSlot] = {}
        self._ranking: dict[str, KnownSlot] = {}
        """The claimed slots whose RANK might prefer another job."""

    def put(self, name: str, slot: KnownSlot) -> None:
        self.remove(name)
        self.slots[name] = slot
        self.usage.count(slot)
        self._weights[slot.weight] += 1
        if slot.claim_ids and not slot.holder:
            self._free[name] = slot
        elif slot.claim_ids and type(slot.ad.get("Rank")) is Expr:
            self._ranking[name] = slot

    def remove(self, name: str) -> None:
        if old := self.slots.pop(name, None):
            self.usage.count(old, -1)
            self._weights[old.weight] -= 1
            self._free.pop(name, None)
            self._ranking.pop(name, None)

    def least_weight(self) -> float:
        return min((weight for weight, slots in self._weights.items() if slots), default=0.0)

    def on_offer(self, policy: NegotiatorPolicy) -> dict[str, KnownSlot]:
        """By name, the free slots, and the claimed ones that some job might preempt now."""
        offers = dict(self._free)
        if policy.considers_preemption:
            by_priority = policy.preemption_requirements is not False
            for name, slot in (self.slots if by_priority else self._ranking).items():
                if slot.holder and slot.claim_ids and _has_retired(policy, slot.ad):
                    offers[name] = slot
        return offers


def _has_retired(policy: NegotiatorPolicy, slot: Ad) -> bool:
    return policy.considers_early_preemption or slot.number("RetirementTimeRemaining") <= 0
