"""Why a gang is idle: the dedicated scheduler's pass, and the cycle that it then waits for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from minicondor.classad import Ad, Stored
from minicondor.jobs.codes import JobStatus, format_id, id_of
from minicondor.jobs.universes import is_gang
from minicondor.plurals import count
from minicondor.protocol.negotiation import Match
from minicondor.scheduling import carving
from minicondor.scheduling.autoclusters import submitter_of
from minicondor.scheduling.causes import Cause, Verdict
from minicondor.scheduling.gang_pass import Decision, gang_of, place
from minicondor.scheduling.gang_slots import Tenure
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.prospects import emptied
from minicondor.scheduling.slot_table import holder_of

from . import inheritance, timing
from .answer import Finding, Remedy
from .caveats import MOST_PROCS
from .gang_fit import GangFit, why_overlooked
from .limits import after_cycle, costly_matching, limits
from .mismatch import Suitability
from .next_cycle import NextCycle
from .occupancy import WAIT, draining, fragmented, occupants, shortfalls
from .pool_change import with_pool_change
from .pool_view import PoolView, tenure_of
from .serial import TOO_LATE, too_late
from .starvation import with_starvation
from .wording import listed, names, verb


class GangCase:
    def __init__(self, view: PoolView, cycle: NextCycle, job: Ad) -> None:
        self._view, self._cycle = view, cycle
        self._procs = view.procs(job)
        self._job = self._procs[0]
        self._scheduler = view.scheduler(job)
        self._nodes = sum(proc.integer("MaxHosts") for proc in self._procs)

    def takers(self) -> list[str]:
        """The slots that a node could have now: idle claims, and those that a cycle could give."""
        view, job, ours = self._view, Candidate(self._job), self._scheduler
        idle = [
            slot.ad.string("Name")
            for slot in view.slots
            if tenure_of(slot.ad, ours) is Tenure.IDLE and view.matcher.fit(job, slot)
        ]
        return idle + [
            offer.ad.string("Name")
            for offer in view.takers(self._job)
            if offer.ad.string("DedicatedScheduler") == ours and offer.holder != ours
        ]

    def findings(self) -> list[Finding]:
        view, job = self._view, self._job
        if ignored := why_overlooked(view, job):
            return [ignored, *self._unfit(), *limits(view, job)]
        found = self._unfit()
        found += limits(view, job) if found else self._waiting()
        return with_pool_change(view, self._procs, found)

    def _unfit(self) -> list[Finding]:
        """Why the pool cannot run the gang, even on claims that other gangs leave."""
        view = self._view
        found = GangFit(view, self._procs).findings()
        if (
            found
            and self._held_parts()
            and self._alone.verdict in (Verdict.START, Verdict.REQUEST, Verdict.WAIT)
        ):
            return []
        is_never = any(finding.never for finding in found)
        if is_never and any(inheritance.may_inherit(view, p) for p in self._procs[:MOST_PROCS]):
            found = [finding._replace(never=False) for finding in found]
            found[0] = found[0]._replace(details=[*found[0].details, inheritance.NOTE])
        return found

    @cached_property
    def _alone(self) -> Decision:
        """What a pass would decide, were this the only gang that waits."""
        view, gang = self._view, gang_of(self._procs)
        [decision] = place(view.matcher, [gang], view.pass_view(self._scheduler), fifo=True)
        return decision

    def _waiting(self) -> list[Finding]:
        """The findings for a gang that the pool could run."""
        view, job = self._view, self._job
        if any(proc.integer("JobStatus") != JobStatus.IDLE for proc in self._procs):
            return []
        decisions = view.decisions(self._scheduler)
        decision = decisions.get(id_of(job))
        if decision and decision.verdict is Verdict.START:
            return [self._next_pass()]
        if decision and decision.verdict is Verdict.COSTLY:
            return [costly_matching(submitter_of(job), "pass", "Further passes follow")]
        if decision is None or (decision.verdict is not Verdict.REQUEST and len(decisions) > 1):
            alone = self._alone
            if decision is None or alone.verdict in (Verdict.START, Verdict.REQUEST):
                return [*self._limits(alone), self._behind(list(decisions.values()), alone)]
        blockers = self._limits(decision)
        finding = self._gathering(decision)
        is_told = finding.cause in (Cause.WAITING_FOR_CYCLE, *(each.cause for each in blockers))
        if not blockers or (self._busy and not is_told):
            is_short = finding.cause in (Cause.POOL_BUSY, Cause.GANG_ACCUMULATING)
            return [*blockers, finding, *(self._free_but_unwilling() if is_short else ())]
        if held := _with_tenure(decision, Tenure.IDLE):
            blockers[0] = blockers[0]._replace(details=[*blockers[0].details, _idle(held)])
        return blockers

    def _limits(self, decision: Decision) -> list[Finding]:
        """What keeps the gang from claiming the slots that it has yet to claim."""
        missing = [sum(slot.tenure is Tenure.UNCLAIMED for slot in own) for own in decision.slots]
        return list(limits(self._view, self._job, missing)) if any(missing) else []

    def _free_but_unwilling(self) -> list[Finding]:
        """A finding, if free slots refuse the gang by a test that may come out otherwise."""
        free = [slot for slot in self._dedicated if not holder_of(slot.ad)]
        suitability = Suitability(self._view, self._job, free, "dedicated slot")
        refused = [refusal for refusal in suitability.refusals if not refusal.blame.lasting]
        total = sum(len(refusal.slots) for refusal in refused)
        return [suitability.policy(refused, count(total, "free slot"))] if refused else []

    def _next_pass(self) -> Finding:
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            f"the dedicated scheduler holds the {count(self._nodes, 'idle claim')} that it needs, "
            "and starts it in its next pass",
            ["It needs no negotiation cycle."],
            starts_in=timing.starts_in(self._view, id_of(self._job)),
        )

    def _behind(self, decisions: Sequence[Decision], alone: Decision) -> Finding:
        ahead = []
        for decision in decisions:
            if decision.gang.id == id_of(self._job):
                break
            if decision.keeps_its_turn:
                ahead.append(decision)
        stopped = all(decision.gang.id != id_of(self._job) for decision in decisions)
        head = ahead[-1] if stopped else ahead[0]
        name, size = format_id(head.gang.id), head.gang.nodes
        fits = alone.verdict in (Verdict.START, Verdict.REQUEST)
        details = [
            "Parallel jobs are served by priority, and then in order of submission. "
            f"Ahead of it: {listed(format_id(decision.gang.id) for decision in ahead)}."
        ]
        remedies = [Remedy(f"Wait for job {name}, or raise this job above it with condor_prio.")]
        summary = f"parallel job {name} is ahead of it, and takes {count(size, 'slot')} first"
        if stopped:
            summary = f"parallel job {name} is ahead of it, and waits for {count(size, 'slot')}"
            details.append(
                "DEDICATED_SCHEDULER_USE_FIFO is true, so no later job may pass one that waits."
            )
            if fits:
                remedies.append(Remedy("Set DEDICATED_SCHEDULER_USE_FIFO = false for the schedd."))
        if not fits:
            details.append("Even at the head of the queue, it would wait for other gangs to end.")
        return Finding(Cause.GANG_BEHIND_QUEUE_HEAD, summary, details, remedies)

    def _gathering(self, decision: Decision) -> Finding:
        """The finding for a gang whose turn it is, and that still lacks slots."""
        needs = count(self._nodes, "node")
        if decision.verdict is Verdict.REPARTITION and Tenure.IDLE in self._held_parts():
            summary = f"it needs {needs}, and the dynamic slots that gangs hold are the wrong size"
            details = ["The dedicated scheduler gives those back as they fall idle."]
            details += occupants(self._view, self._job, self._busy)
            return Finding(Cause.FRAGMENTED_SLOTS, summary, details, [WAIT])
        held = _with_tenure(decision, Tenure.IDLE)
        missing = len(_with_tenure(decision, Tenure.UNCLAIMED))
        coming = 0
        if decision.verdict is Verdict.REQUEST:
            deal = self._cycle.deal
            if deal is None:
                return self._next_cycle(missing, len(held), None)
            matches = [m for proc in self._procs for m in deal.matches.get(id_of(proc), ())]
            coming = len(matches)
            if coming >= missing:
                slots = [match.slot for match in matches]
                return self._conflicting_slots(matches) or self._next_cycle(
                    missing, len(held), slots
                )
            rejections = filter(None, (deal.rejections.get(id_of(proc)) for proc in self._procs))
            if limit := next((r for r in rejections if r.cause is not Cause.NO_MATCH), None):
                return after_cycle(self._view, deal, self._job, limit)
        if drained := needs_draining_slots(self._view, self._procs):
            return drained._replace(details=[*drained.details, _idle(held)]) if held else drained
        if not (held or coming):
            return self._shut_out()
        details = occupants(self._view, self._job, self._busy)
        summary = f"it holds claims on {len(held)} of the {count(self._nodes, 'slot')} it needs"
        summary += f", the next cycle can give it {coming} more," if coming else ","
        if held:
            details.insert(0, _idle(held))
        return Finding(Cause.GANG_ACCUMULATING, f"{summary} and the rest are busy", details, [WAIT])

    @cached_property
    def _dedicated(self) -> list[Candidate]:
        return _dedicated_to(self._view, self._scheduler)

    @cached_property
    def _busy(self) -> list[Ad]:
        """The dedicated slots that other jobs have, and that the gang could otherwise use."""
        job = Candidate(self._job)
        return [
            slot.ad
            for slot in self._dedicated
            if holder_of(slot.ad)
            and tenure_of(slot.ad, self._scheduler) is not Tenure.IDLE
            and (carving.is_dynamic(slot.ad) or self._view.matcher.fit(job, slot))
        ]

    def _held_parts(self) -> set[Tenure]:
        """The states of the dynamic slots that the dedicated scheduler holds."""
        parts = (slot.ad for slot in self._dedicated if carving.is_dynamic(slot.ad))
        return {tenure_of(part, self._scheduler) for part in parts} - {Tenure.UNCLAIMED}

    def _shut_out(self) -> Finding:
        """The finding for a gang that has no claim, and that the next cycle will give none."""
        view, job, busy = self._view, self._job, len(self._busy)
        candidate = Candidate(job)
        divided = [
            slot.ad
            for slot in self._dedicated
            if carving.is_partitionable(slot.ad)
            and view.matcher.fit(candidate, Candidate(carving.undivided(slot.ad)))
        ]
        details = [*occupants(view, job, self._busy), *shortfalls(job, divided)]
        if view.pass_view(self._scheduler).foreign:
            details.append(
                "On partitionable slots, it asks for nothing until a pass finds room for all its "
                "nodes free at once."
            )
        if not self.takers() and (scattered := fragmented(job, divided, self._nodes)):
            return self._starved(
                scattered._replace(details=[*scattered.details, *details]), divided
            )
        state = f"{count(busy, 'dedicated slot')} that it could use {verb(busy, 'is', 'are')} busy"
        state = state if busy else "the dedicated slots will be busy with jobs that are ahead of it"
        needs = f"{self._nodes} nodes at once" if self._nodes > 1 else "1 node"
        busy_pool = Finding(Cause.POOL_BUSY, f"it needs {needs}, and {state}", details, [WAIT])
        return self._starved(busy_pool, divided)

    def _starved(self, finding: Finding, divided: Sequence[Ad]) -> Finding:
        """Only serial jobs can starve a gang: a later gang does not pass it."""
        if all(carving.is_dynamic(slot) and not is_gang(slot) for slot in self._busy):
            return with_starvation(finding, self._view, self._job, divided)
        return finding

    def _conflicting_slots(self, matches: Sequence[Match]) -> Finding | None:
        """A finding, if a slot will refuse the gang once it has claimed another on that machine."""
        view = self._view
        claimed: defaultdict[str, dict[str, Stored]] = defaultdict(dict)
        if not view.slots_watch_each_other():
            return None
        for match in matches:
            slot, states = match.slot, claimed[match.slot.string("Machine")]
            suitability = Suitability(view, match.job, [Candidate(Ad(states, slot))], "slot")
            if states and suitability.refusals:
                finding = suitability.policy(suitability.refusals, f"then {names([slot])}")
                start = "the slots that it is given shut each other out: it claims one"
                return finding._replace(summary=f"{start}, and {finding.summary}")
            if (state := f"Slot{slot.integer('SlotID')}_State") in slot:
                states[state] = "Claimed"
        return None

    def _is_served(self, decision: Decision) -> bool:
        """Whether the next cycle gives a gang all that it lacks."""
        matches = self._cycle.deal.matches if self._cycle.deal else {}
        coming = sum(len(matches.get(id_of(proc.job.ad), ())) for proc in decision.gang.procs)
        return coming >= len(_with_tenure(decision, Tenure.UNCLAIMED)) > 0

    def _next_cycle(self, missing: int, held: int, slots: Sequence[Ad] | None) -> Finding:
        view = self._view
        details = timing.rhythm(view, self._job.number("EnteredCurrentStatus"))
        if held:
            details.append(f"It holds claims on {held} of {count(self._nodes, 'slot')} already.")
        if victims := [slot for slot in slots or () if holder_of(slot)]:
            details.append(f"It will preempt what runs on {names(victims)}.")
        if not self._cycle.requests_stand:
            details.append("The dedicated scheduler has yet to ask for them, in its next pass.")
        decisions = view.decisions(self._scheduler).values()
        ahead = takewhile(lambda each: each.gang.id != id_of(self._job), decisions)
        stuck = [
            format_id(each.gang.id)
            for each in ahead
            if each.verdict is not Verdict.START and not self._is_served(each)
        ]
        if stuck:
            details.append(
                f"A job ahead of it takes the slots if it can use them: {listed(stuck)}."
            )
        starts_in = timing.starts_in(view, id_of(self._job)) if slots else None
        offers = [Candidate(slot) for slot in slots or ()]
        if (
            starts_in is None
            and len(self._procs) == 1
            and offers
            and too_late(view, self._job, offers)
        ):
            details.append(TOO_LATE)
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            f"the pool has the {count(missing, 'more slot' if held else 'slot')} that it needs, "
            "and it waits for the next negotiation cycle",
            details,
            [timing.hurrying(view)],
            starts_in=starts_in,
        )


def needs_draining_slots(view: PoolView, procs: Sequence[Ad]) -> Finding | None:
    """A finding, if the dedicated slots that are not being drained could not hold a gang."""
    dedicated = _dedicated_to(view, view.scheduler(procs[0]))
    closed = [slot for slot in dedicated if slot.ad.boolean("Draining")]
    others = (slot for slot in dedicated if not slot.ad.boolean("Draining"))
    if not closed or view.could_place(gang_of(procs), list(emptied(others))):
        return None
    suited = view.try_on(Candidate(procs[0]), emptied(closed)).suited
    return draining([view.by_name[slot.string("Name")] for slot in suited])


def _dedicated_to(view: PoolView, scheduler: str) -> list[Candidate]:
    return [slot for slot in view.slots if slot.ad.string("DedicatedScheduler") == scheduler]


def _idle(claims: Sequence[Ad]) -> str:
    return f"It has claimed {names(claims)}, and runs nothing there until it has all its slots."


def _with_tenure(decision: Decision, tenure: Tenure) -> list[Ad]:
    return [
        slot.candidate.ad for slots in decision.slots for slot in slots if slot.tenure is tenure
    ]
