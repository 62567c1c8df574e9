"""One pass of the dedicated scheduler: what to do about each waiting gang.

Gangs are taken in order. One starts if idle claims suffice. Otherwise, if slots that are not ours
would make up the rest, those are requested. Otherwise it has to wait for gangs that are running,
and the pass stops there so that small gangs do not starve a big one, unless the pool could never
run it.

When costly expressions have used up the work that one submitter may cause, their other gangs hold
up nobody, and wait for the next pass. That goes on from the matches that are remembered.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.universes import Traits, traits_of

from .autoclusters import submitter_of, turn
from .causes import Verdict
from .gang_slots import GangSlot, Tenure, unclaimed
from .matching import MOST_WORK, Candidate, Matcher
from .node_placement import Placement, Proc, place_nodes
from .policy import ScheddPolicy

GROUP = "ParallelSchedulingGroup"


class PassView(NamedTuple):
    """All that a pass decides from."""

    waiting: Sequence[Ad]
    """The idle procs of gangs."""
    incomplete: Collection[int]
    """The clusters that have a proc which is not among those."""
    claims: Sequence[GangSlot]
    empty_pool: Mapping[str, GangSlot]
    """By name, every dedicated slot as it would be with nothing running."""
    foreign: Collection[Ad] = ()
    """Other jobs' dynamic slots, under DEDICATED_SCHEDULER_GOES_BY_COLLECTOR."""


class Gang(NamedTuple):
    id: JobId
    procs: Sequence[Proc]
    wants_group: bool

    @property
    def nodes(self) -> int:
        return sum(proc.nodes for proc in self.procs)


class Decision(NamedTuple):
    gang: Gang
    verdict: Verdict
    slots: Sequence[Sequence[GangSlot]] = ()
    """For each proc, a slot for each node. Idle claims among them are kept for this gang."""
    group: str | None = None

    @property
    def keeps_its_turn(self) -> bool:
        """Whether later gangs have to yield to this one."""
        return self.verdict not in (Verdict.NEVER, Verdict.COSTLY)


class PassPlan(NamedTuple):
    decisions: list[Decision]
    """For the gangs that the pass tried to place, in order."""
    passed_over: dict[JobId, Verdict]
    """The others."""


def plan_pass(policy: ScheddPolicy, view: PassView, matcher: Matcher) -> PassPlan:
    plan = PassPlan([], {})
    queue = _gangs_in_order(policy, view, plan.passed_over)
    plan.decisions.extend(place(matcher, map(gang_of, queue), view, fifo=policy.use_fifo))
    for procs in queue[len(plan.decisions) :]:
        plan.passed_over[id_of(procs[0])] = Verdict.BEHIND
    return plan


def starts_with_cluster(policy: ScheddPolicy, traits: Traits) -> bool:
    """Whether a job starts, stops and ends together with the other procs of its cluster."""
    return traits.procs_are_one_job and not policy.first_proc_only


def overlooked(policy: ScheddPolicy, job: Ad) -> Verdict | None:
    """Why no pass will try to place a job, if none will."""
    if policy.first_proc_only and job.integer("ProcId"):
        return Verdict.FIRST_PROC_ONLY
    if job.string("Scheduler") != policy.dedicated_scheduler:
        return Verdict.OTHER_SCHEDULER
    return None


def gang_of(ads: Sequence[Ad]) -> Gang:
    procs = [Proc(Candidate(ad.copy()), ad.integer("MaxHosts")) for ad in ads]
    return Gang(id_of(ads[0]), procs, ads[0].boolean("WantParallelSchedulingGroups"))


def _gangs_in_order(
    policy: ScheddPolicy, view: PassView, passed_over: dict[JobId, Verdict]
) -> list[list[Ad]]:
    """Each gang that can be placed, as its procs. Jobs that are overlooked go in `passed_over`."""
    gangs: dict[JobId, list[Ad]] = {}
    for job in sorted(view.waiting, key=id_of):
        job_id = id_of(job)
        if verdict := overlooked(policy, job):
            passed_over[job_id] = verdict
        if not starts_with_cluster(policy, traits_of(job)):
            gangs[job_id] = [job]
        elif job_id[0] not in view.incomplete:
            gangs.setdefault((job_id[0], 0), []).append(job)
    seen = (procs for procs in gangs.values() if id_of(procs[0]) not in passed_over)
    return sorted(seen, key=lambda procs: turn(procs[0]))


_TENURE = attrgetter("tenure")
_REACH = (
    (Verdict.START, Tenure.IDLE),
    (Verdict.REQUEST, Tenure.UNCLAIMED),
    (Verdict.WAIT, Tenure.BUSY),
)
"""The verdict if a gang can be placed on the slots up to this tenure."""


def place(
    matcher: Matcher, gangs: Iterable[Gang], view: PassView, *, fifo: bool
) -> Iterator[Decision]:
    """Decide on each gang in turn. With `fifo`, stop at the first that waits for other gangs."""
    slots = [*view.claims, *unclaimed(view.claims, view.empty_pool, view.foreign)]
    taken: Placement | None = None
    work: Counter[str] = Counter()
    for gang in gangs:
        submitter, work_before = submitter_of(gang.procs[0].job.ad), matcher.excess_work
        if work[submitter] > MOST_WORK:
            yield Decision(gang, Verdict.COSTLY)
            continue
        if taken:
            slots, taken = _without(slots, taken), None
        decision, placement = _decide(matcher, gang, slots, view)
        work[submitter] += matcher.excess_work - work_before
        if decision.verdict in (Verdict.START, Verdict.REQUEST):
            yield decision
            taken = placement
        elif fifo and decision.keeps_its_turn:
            yield decision
            return
        else:
            yield decision._replace(slots=())


def _decide(
    matcher: Matcher, gang: Gang, slots: list[GangSlot], view: PassView
) -> tuple[Decision, Placement | None]:
    by_tenure = sorted(slots, key=_TENURE)
    for verdict, reach in _REACH:
        within = by_tenure[: bisect_right(by_tenure, reach, key=_TENURE)]
        if view.foreign and verdict is Verdict.REQUEST:
            within = [slot.as_requested() for slot in within]
        if found := placement_of(matcher, gang, within):
            placement, group = found
            return Decision(gang, verdict, placement.by_proc, group), placement
    is_possible = placement_of(matcher, gang, list(view.empty_pool.values())) is not None
    return Decision(gang, Verdict.REPARTITION if is_possible else Verdict.NEVER), None


def placement_of(
    matcher: Matcher, gang: Gang, slots: Sequence[GangSlot]
) -> tuple[Placement, str | None] | None:
    """The best slots for all of a gang's nodes, and their scheduling group if it wants one."""
    groups: dict[str | None, list[GangSlot]] = {}
    if gang.wants_group:
        for slot in slots:
            if group := slot.candidate.ad.string(GROUP):
                groups.setdefault(group, []).append(slot)
    else:
        groups[None] = list(slots)
    options = [
        (placement, group)
        for group, members in groups.items()
        if (placement := place_nodes(matcher, gang.procs, members))
    ]
    return min(options, key=lambda option: _cost(option[0]), default=None)


def _cost(placement: Placement) -> int:
    return sum(slot.tenure for slots in placement.by_proc for slot in slots)


def _without(slots: Sequence[GangSlot], placement: Placement) -> list[GangSlot]:
    """The slots as the next gang finds them: what this one takes counts as busy."""
    taken = {slot.key for own in placement.by_proc for slot in own}

    def after(slot: GangSlot) -> GangSlot:
        if slot.key in placement.remainders:
            return slot.with_remainder(placement.remainders[slot.key])
        return slot._replace(tenure=Tenure.BUSY)

    return [after(slot) if slot.key in taken else slot for slot in slots]
