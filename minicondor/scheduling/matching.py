"""Whether a job and a slot accept each other, and how well they suit.

Ads that agree on every attribute that a match has read are of one *kind*, and each pair of kinds
is evaluated once. What is read is recorded during evaluation, since `eval(strcat(...))` hides it
from any analysis beforehand.
"""

from collections.abc import Iterable, Mapping
from functools import cache

from minicondor.classad import Ad, Expr, Reads, Stored, Value, is_true, parse, trace
from minicondor.records import frozen

_MAX_REMEMBERED = 200_000
"""Pairs of kinds."""
_MAX_JOB_KINDS = 1000
"""Kinds of job that are remembered although no Candidate of theirs may be left."""
_ORDINARY_WORK = 2000
"""The steps of one match that are not counted. Real ones take a few hundred."""
MOST_WORK = 300_000
"""The steps beyond those after which no more of one submitter's jobs are tried for now."""

Kind = tuple[int, int]
"""Equal for two ads only if no match that the matcher remembers could tell them apart."""


class Candidate:
    """An ad that will not change, so that its kind can be kept with it."""

    __slots__ = ("ad", "kind", "numbering")

    def __init__(self, ad: Ad) -> None:
        self.ad = ad
        self.numbering: object = None
        self.kind = 0


@frozen
class Fit:
    order: tuple[float, float, float]
    """Lower is better: the pool's first preference, the job's Rank, the pool's last preference."""
    slot_rank: float
    takes: Mapping[str, int] | None
    """What the job would carve out of a partitionable slot; None if it takes the slot whole."""


class _Kinds:
    def __init__(self) -> None:
        self.names: tuple[str, ...] = ()
        self.numbers: dict[tuple[object, ...], int] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    def of(self, candidate: Candidate) -> int:
        if candidate.numbering is not self.numbers:
            signature = candidate.ad.signature(self.names)
            candidate.kind = self.numbers.setdefault(signature, len(self.numbers))
            candidate.numbering = self.numbers
        return candidate.kind

    def widen(self, names: set[str]) -> None:
        """Tell ads apart by these names too, and number the kinds anew."""
        self.names = tuple(sorted(names.union(self.names)))
        self.numbers = {}

    def cover(self, names: set[str]) -> bool:
        return names.issubset(self.names)


class Matcher:
    def __init__(
        self,
        pre_rank: Stored | None = None,
        post_rank: Stored | None = None,
        *,
        clock_stopped: bool = False,
    ) -> None:
        """With `clock_stopped`, even a match that reads time() or random() is remembered."""
        self._clock_stopped = clock_stopped
        self._pre_rank = pre_rank
        self._post_rank = post_rank
        self._jobs = _Kinds()
        self._slots = _Kinds()
        self._fits: dict[tuple[int, int], Fit | None] = {}
        self._evaluations = 0
        self.generation = 0
        """How often it has numbered the kinds anew."""
        self.excess_work = 0
        """The steps that matches have taken so far, beyond the ordinary."""

    @property
    def job_attributes(self) -> tuple[str, ...]:
        """The lower-case names that matches have read in jobs so far."""
        return self._jobs.names

    @property
    def slot_attributes(self) -> tuple[str, ...]:
        """Likewise in slots."""
        return self._slots.names

    @property
    def slot_kinds(self) -> int:
        """How many kinds of slot it has lately had to tell apart."""
        return len(self._slots)

    def fit(self, job: Candidate, slot: Candidate) -> Fit | None:
        if job.numbering is self._jobs.numbers and slot.numbering is self._slots.numbers:
            kinds = job.kind, slot.kind
        else:
            kinds = self._jobs.of(job), self._slots.of(slot)
        if kinds in self._fits:
            return self._fits[kinds]
        by_job, by_slot = Reads(), Reads()
        fit = self._evaluate(job.ad, slot.ad, by_job, by_slot)
        in_job, in_slot = by_job.my | by_slot.target, by_job.target | by_slot.my
        self.excess_work += max(by_job.work + by_slot.work - _ORDINARY_WORK, 0)
        self._evaluations += 1
        is_covered = self._jobs.cover(in_job) and self._slots.cover(in_slot)
        if not is_covered or self._evaluations > _MAX_REMEMBERED:
            self._slots.widen(in_slot)
            self._start_afresh(in_job)
            kinds = self._jobs.of(job), self._slots.of(slot)
        if self._clock_stopped or not (by_job.volatile or by_slot.volatile):
            self._fits[kinds] = fit
        return fit

    def job_kind(self, job: Candidate) -> Kind:
        return self.generation, self._jobs.of(job)

    def slot_kind(self, slot: Candidate) -> Kind:
        return self.generation, self._slots.of(slot)

    def remembers(self, job: Candidate, slot: Candidate) -> bool:
        """Whether `fit` will go on giving the answer that it has given for these two."""
        return (self._jobs.of(job), self._slots.of(slot)) in self._fits

    def forget_old_jobs(self, waiting: int) -> None:
        """Start afresh if far more kinds of job are remembered than there are jobs that wait."""
        if len(self._jobs) > _MAX_JOB_KINDS + 2 * waiting:
            self._start_afresh(set())

    def _start_afresh(self, job_attributes: set[str]) -> None:
        """Forget every match and every kind of job, and tell jobs apart by these names too."""
        self._jobs.widen(job_attributes)
        self._fits.clear()
        self.generation += 1
        self._evaluations = 0

    def fit_each(self, job: Candidate, slots: Iterable[Candidate]) -> list[Fit | None]:
        """`fit` for many slots, at less cost for those of a kind that has come up already."""
        fits = []
        numbering, by_kind = self._slots.numbers, dict[int, Fit | None]()
        for slot in slots:
            if slot.numbering is numbering and slot.kind in by_kind:
                fits.append(by_kind[slot.kind])
                continue
            fits.append(fit := self.fit(job, slot))
            if self._slots.numbers is not numbering:
                numbering, by_kind = self._slots.numbers, {}
            elif (job.kind, slot.kind) in self._fits:
                by_kind[slot.kind] = fit
        return fits

    def _evaluate(self, job: Ad, slot: Ad, by_job: Reads, by_slot: Reads) -> Fit | None:
        def in_job(name: str) -> Value:
            return trace(_own(name), job, slot, by_job)

        def in_slot(expr: Stored | None) -> Value:
            return 0 if expr is None else trace(expr, slot, job, by_slot)

        if not (is_true(in_job("Requirements")) and is_true(in_slot(_own("Requirements")))):
            return None
        # Jobs that count against different limits must not share a request.
        in_job("ConcurrencyLimits")
        takes = None
        if is_true(in_slot(_own("PartitionableSlot"))):
            takes = {}
            for name in str(in_slot(_own("MachineResources"))).split():
                # Rounding a request up must not cost a job the slot's last remainder.
                wanted, left = in_slot(_own(f"Consumption{name}")), in_slot(_own(name))
                takes[name] = int(max(0, min(as_rank(wanted), as_rank(left))))
        pre, rank, post = in_slot(self._pre_rank), in_job("Rank"), in_slot(self._post_rank)
        order = -as_rank(pre), -as_rank(rank), -as_rank(post)
        return Fit(order, as_rank(in_slot(_own("Rank"))), takes)


@cache
def _own(name: str) -> Expr:
    return parse(f"MY.{name}")


def as_rank(value: Value) -> float:
    """HTCondor takes a rank that is no number for 0."""
    return float(value) if isinstance(value, int | float) and value == value else 0.0
