"""The cause alone of a job's wait, as `mc_why` would give it, cheaply enough for every cycle.

A cycle says only that no slot on offer suits a job, and a pass only that no dedicated slots could
run a gang. `minicondor sim` asks here what lies behind that.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.events.records import DaemonEvent, GangWaits, Rejected
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import prospects
from minicondor.scheduling.causes import Cause, Verdict
from minicondor.scheduling.gang_pass import PassView
from minicondor.scheduling.matching import Candidate, Kind, Matcher
from minicondor.scheduling.negotiation import CycleView
from minicondor.scheduling.slot_table import KnownSlot

from . import inheritance
from .answer import Finding
from .clock import clock_stopped_at
from .deferred import outside_window
from .gang_fit import GangFit
from .gang_wait import needs_draining_slots
from .mismatch import Suitability
from .next_cycle import NextCycle
from .obstacles import Obstacles
from .pool_view import PoolView
from .serial import SerialCase
from .snapshot import Snapshot

_OF_POLICY = (Cause.SLOT_POLICY, Cause.JOB_REQUIREMENTS, Cause.CONFLICTING_REQUIREMENTS)


class _Pass:
    """What the diagnoses of one pass share."""

    def __init__(self, view: PassView, now: float, config: Config) -> None:
        self.view = view
        slots = [slot.candidate.ad for slot in view.empty_pool.values()]
        self._pool = PoolView(Snapshot(now, view.waiting, slots, config))
        self._jobs = {id_of(job): job for job in view.waiting}

    def why_unplaceable(self, gang: JobId) -> Cause:
        """GANG_TOO_LARGE if the slots can never run a gang, or else the test that fails now."""
        findings = self._findings(gang)
        is_passing = findings and not any(finding.never for finding in findings)
        if is_passing and findings[0].cause in _OF_POLICY:
            return findings[0].cause
        return Cause.GANG_TOO_LARGE

    def never_fits(self, gang: JobId) -> bool:
        """For a gang that the pass did not get to."""
        pool, job = self._pool, self._jobs[gang]
        if prospects.could_run(pool.negotiator, pool.procs(job), pool.snapshot.slots):
            return False
        is_never = any(finding.never for finding in self._findings(gang))
        return is_never and not inheritance.may_inherit(pool, job)

    def _findings(self, gang: JobId) -> list[Finding]:
        pool = self._pool
        return GangFit(pool, pool.procs(self._jobs[gang])).findings() if pool.slots else []


class _Copy(NamedTuple):
    """A slot as it is and as it would be empty, apart from the negotiator's own matching."""

    original: KnownSlot
    present: Candidate
    empty: Candidate | None


class _Cycle:
    """What the diagnoses of one cycle share."""

    def __init__(self, view: CycleView, gangs: Sequence[Ad], config: Config) -> None:
        self.view = view
        self._gangs = gangs
        self._config = config
        self.obstacles = Obstacles(view.slots)
        self.causes: dict[Kind, Cause] = {}
        self.kinds: dict[Kind, Candidate] = {}
        """One empty slot of each kind, as the matcher told them apart in `generation`."""
        self.generation: int | None = None

    @cached_property
    def _pool(self) -> PoolView:
        slots = [slot.ad for slot in self.view.slots.slots.values()]
        return PoolView(Snapshot(self.view.now, self._gangs, slots, self._config))

    @cached_property
    def _is_draining(self) -> bool:
        return any(slot.ad.boolean("Draining") for slot in self.view.slots.slots.values())

    def why_gang_is_short(self, job: Ad) -> Cause:
        """For a gang whose pass has found that there are slots which suit it."""
        if self._is_draining and needs_draining_slots(self._pool, self._pool.procs(job)):
            return Cause.SLOTS_DRAINING
        return Cause.POOL_BUSY

    def why_unsuited(self, job: Ad) -> Cause:
        """For a job that no slot would take even if it were empty."""
        pool = self._pool
        if not pool.emptied:
            return Cause.NO_SLOTS
        suitability = Suitability(pool, pool.as_matched(job), pool.emptied, "slot")
        return Cause.POOL_BUSY if suitability.suited else suitability.reasons()[0].cause

    def why_refused(self, job: Ad) -> Cause:
        """For a job that busy slots suit, and that free ones refuse."""
        cause = SerialCase(self._pool, NextCycle(self._pool), job).findings(job)[0].cause
        return Cause.POOL_BUSY if cause is Cause.WAITING_FOR_CYCLE else cause


class Diagnoser:
    """It asks what `mc_why` asks, and remembers the costly answers for each kind of job."""

    def __init__(self) -> None:
        self._matcher = Matcher()
        self._copies: dict[str, _Copy] = {}
        self._explained: dict[object, Cause] = {}
        self._cycle: _Cycle | None = None
        self._pass: _Pass | None = None
        self._gangs: Sequence[Ad] = ()
        """The procs that waited in the last pass to give a verdict."""

    def behind(self, event: DaemonEvent, view: Any, now: float, config: Config) -> Cause | None:
        """The cause behind an event that turns a job down, if the event does not give it.

        `view` is that of the cycle or the pass.
        """
        if isinstance(event, Rejected) and event.rejection.cause is Cause.NO_MATCH:
            return self._unmatched(event.request.job, view, config)
        if not isinstance(event, GangWaits):
            return None
        self._gangs = view.waiting
        if event.verdict not in (Verdict.NEVER, Verdict.BEHIND):
            return None
        if self._pass is None or self._pass.view is not view:
            self._pass = _Pass(view, now, config)
        with clock_stopped_at(now):
            if event.verdict is Verdict.NEVER:
                return self._pass.why_unplaceable(event.job)
            return Cause.GANG_TOO_LARGE if self._pass.never_fits(event.job) else None

    def _unmatched(self, job: Ad, view: CycleView, config: Config) -> Cause:
        if "DeferralTime" in job:
            with clock_stopped_at(view.now):
                if finding := outside_window(job, view.now):
                    return finding.cause
        if self._cycle is None or self._cycle.view is not view:
            self._cycle = _Cycle(view, self._gangs, config)
        if is_gang(job):
            with clock_stopped_at(view.now):
                return self._cycle.why_gang_is_short(job)
        candidate, causes = Candidate(job), self._cycle.causes
        if cause := causes.get(self._matcher.job_kind(candidate)):
            return cause
        with clock_stopped_at(view.now):
            cause = self._diagnose(candidate, self._cycle)
        causes[self._matcher.job_kind(candidate)] = cause
        return cause

    def _diagnose(self, job: Candidate, cycle: _Cycle) -> Cause:
        matcher, slots = self._matcher, cycle.view.slots.slots

        def suits(name: str) -> bool:
            empty = self._copy(slots[name]).empty if name in slots else None
            return empty is not None and matcher.fit(job, empty) is not None

        if not (any(map(suits, islice(slots, 1))) or self._could_run(job, cycle)):
            return self._explain(job, cycle.kinds, cycle, could_run=False)
        if any(matcher.fit(job, self._copy(slots[name]).present) for name in cycle.obstacles.free):
            return Cause.POOL_BUSY  # The cycle gave those slots to other jobs.
        cause, ads = next(cycle.obstacles.of(job.ad, suits), (Cause.POOL_BUSY, ()))
        if cause is not Cause.SLOT_POLICY:
            return cause
        kinds = self._empty_kinds(slots[ad.string("Name")] for ad in ads)
        wanted = [k for k, slot in kinds.items() if job.ad.boolean("Requirements", target=slot.ad)]
        return self._explain(job, wanted, cycle, could_run=True) if wanted else Cause.POOL_BUSY

    def _could_run(self, job: Candidate, cycle: _Cycle) -> bool:
        """Whether any slot would take the job if it were empty. One of each kind is tried."""
        matcher = self._matcher
        while True:
            if cycle.generation != matcher.generation:
                cycle.generation = matcher.generation
                cycle.kinds = self._empty_kinds(cycle.view.slots.slots.values())
            if any(matcher.fit(job, slot) for slot in cycle.kinds.values()):
                return True
            if cycle.generation == matcher.generation:
                return False

    def _explain(
        self, job: Candidate, refusing: Iterable[Kind], cycle: _Cycle, *, could_run: bool
    ) -> Cause:
        key = self._matcher.job_kind(job), frozenset(refusing), could_run
        if key not in self._explained:
            explain = cycle.why_refused if could_run else cycle.why_unsuited
            self._explained[key] = explain(job.ad)
        return self._explained[key]

    def _empty_kinds(self, slots: Iterable[KnownSlot]) -> dict[Kind, Candidate]:
        emptied = filter(None, (self._copy(slot).empty for slot in slots))
        return {self._matcher.slot_kind(slot): slot for slot in emptied}

    def _copy(self, slot: KnownSlot) -> _Copy:
        name = slot.ad.string("Name")
        known = self._copies.get(name)
        if known is None or known.original is not slot:
            present = Candidate(slot.ad)
            known = _Copy(slot, present, next(prospects.emptied([present]), None))
            self._copies[name] = known
        return known
