"""The cause alone of a job's wait, as `mc_why` would give it, cheaply enough for every cycle.

A cycle says only that no slot on offer suits a job, and a pass only that no dedicated slots could
run a gang. `minicondor sim` asks here what lies behind that.
"""

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import carving
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.gang_pass import PassView
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.negotiation import CycleView
from minicondor.scheduling.slot_table import KnownSlot

from .clock import clock_stopped_at
from .gang_fit import GangFit
from .next_cycle import NextCycle
from .occupancy import fragmented, is_reserved
from .pool_view import PoolView
from .serial import SerialCase
from .snapshot import Snapshot

_OF_POLICY = (Cause.SLOT_POLICY, Cause.JOB_REQUIREMENTS, Cause.CONFLICTING_REQUIREMENTS)


def unplaceable(gang: JobId, view: PassView, now: float, config: Config) -> Cause:
    """GANG_TOO_LARGE for a gang that the slots can never run, or else the test that fails now."""
    slots = [slot.candidate.ad for slot in view.empty_pool.values()]
    cluster = [job for job in view.waiting if id_of(job)[0] == gang[0]]
    with clock_stopped_at(now):
        pool = PoolView(Snapshot(now, cluster, slots, config))
        procs = pool.procs(next(job for job in cluster if id_of(job) == gang))
        findings = GangFit(pool, procs).findings() if slots else []
    is_passing = findings and not any(finding.never for finding in findings)
    return (
        findings[0].cause
        if is_passing and findings[0].cause in _OF_POLICY
        else Cause.GANG_TOO_LARGE
    )


class Diagnoser:
    """It looks only at the slots that run nothing, and remembers each full explanation."""

    def __init__(self) -> None:
        self._matcher = Matcher()
        self._copies: dict[str, tuple[KnownSlot, Candidate, Candidate | None]] = {}
        self._explained: dict[object, Cause] = {}
        self._view: CycleView | None = None
        self._in_this_cycle: dict[object, Cause] = {}
        self._free: list[str] = []
        self._reserved: list[str] = []
        """The names of the slots, or of their parents, that are kept idle for a gang."""

    def unmatched(self, job: Ad, view: CycleView, config: Config) -> Cause:
        if is_gang(job):  # Its pass has found that there are slots which suit it.
            return Cause.POOL_BUSY
        if view is not self._view:
            self._view, self._in_this_cycle = view, {}
            slots = view.slots.slots
            self._free = [name for name, slot in slots.items() if not slot.holder]
            self._reserved = [
                carving.parent_name(slot.ad)
                for slot in slots.values()
                if slot.holder and is_reserved(slot.holder, slot.ad)
            ]
        if cause := self._in_this_cycle.get(self._kind(job)):
            return cause
        with clock_stopped_at(view.now):
            cause = self._diagnose(Candidate(job), view, config)
        self._in_this_cycle[self._kind(job)] = cause
        return cause

    def _diagnose(self, job: Candidate, view: CycleView, config: Config) -> Cause:
        """The causes come in the order in which `SerialCase` puts its findings."""
        free = self._free
        if any(self._matcher.fit(job, self._copy(name, view)[0]) for name in free):
            return Cause.POOL_BUSY  # The cycle gave those slots to other jobs.
        if any(self._suits(job, name, view) for name in self._reserved):
            return Cause.SLOTS_RESERVED_FOR_GANG
        suited = {name: view.slots.slots[name].ad for name in free if self._suits(job, name, view)}
        if fragmented(job.ad, list(suited.values())):
            return Cause.FRAGMENTED_SLOTS
        others = (self._copy(name, view)[1] for name in free if name not in suited)
        by_kind = {slot.kind: slot.ad for slot in others if slot}
        refusing = [ad for ad in by_kind.values() if job.ad.boolean("Requirements", target=ad)]
        could_run = any(self._suits(job, name, view) for name in view.slots.slots)
        if could_run and not refusing:
            return Cause.POOL_BUSY
        names = self._matcher.slot_attributes
        seen = frozenset(slot.signature(names) for slot in refusing)
        key = self._kind(job.ad), could_run, len(view.slots.slots) > 0, names, seen
        if key not in self._explained:
            self._explained[key] = _explain(job.ad, view, config)
        return self._explained[key]

    def _kind(self, job: Ad) -> object:
        names = self._matcher.job_attributes
        return names, job.signature(names)

    def _suits(self, job: Candidate, name: str, view: CycleView) -> bool:
        """Whether a slot would take the job if it were empty."""
        empty = self._copy(name, view)[1] if name in view.slots.slots else None
        return empty is not None and self._matcher.fit(job, empty) is not None

    def _copy(self, name: str, view: CycleView) -> tuple[Candidate, Candidate | None]:
        """A slot as it is and as it would be empty, apart from the negotiator's own matching."""
        slot = view.slots.slots[name]
        if name not in self._copies or self._copies[name][0] is not slot:
            present, empty = Candidate(slot.ad), carving.emptied(slot.ad)
            emptied = None if empty is None else Candidate(empty)
            self._copies[name] = slot, present, present if empty is slot.ad else emptied
        return self._copies[name][1:]


def _explain(job: Ad, view: CycleView, config: Config) -> Cause:
    slots = [slot.ad for slot in view.slots.slots.values()]
    pool = PoolView(Snapshot(view.now, [job], slots, config))
    if not pool.emptied:
        return Cause.NO_SLOTS
    cause = SerialCase(pool, NextCycle(pool), job).findings(job)[0].cause
    return Cause.POOL_BUSY if cause is Cause.WAITING_FOR_CYCLE else cause
