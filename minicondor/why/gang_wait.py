"""Why a gang is idle: the dedicated scheduler's pass, and the cycle that it then waits for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from minicondor.classad import Ad, Stored
from minicondor.jobs.codes import JobStatus, format_id, id_of
from minicondor.jobs.universes import traits_of
from minicondor.protocol.negotiation import Match
from minicondor.scheduling import carving
from minicondor.scheduling.gangs import gang_of
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.negotiation import Offer, holder_of
from minicondor.scheduling.placement import Decision, Verdict, place
from minicondor.scheduling.seating import Standing

from .answer import Cause, Finding, Remedy
from .forecast import Forecast
from .gang_fit import GangFit
from .mismatch import Census
from .occupancy import WAIT, fragmented, occupants, shortfalls
from .quotas import quotas
from .scene import Scene, standing_of
from .serial import TOO_LATE, still_match
from .wording import count, listed, names, verb


class GangCase:
    def __init__(self, scene: Scene, forecast: Forecast, job: Ad) -> None:
        self._scene, self._forecast = scene, forecast
        self._procs = scene.procs(job)
        self._job = self._procs[0]
        self._scheduler = scene.scheduler(job)
        self._nodes = sum(proc.integer("MaxHosts") for proc in self._procs)

    def takers(self) -> list[str]:
        """The slots that a node could have now: idle claims, and those that a cycle could give."""
        scene, job, ours = self._scene, Candidate(self._job), self._scheduler
        idle = [
            slot.ad.string("Name")
            for slot in scene.slots
            if standing_of(slot.ad, ours) is Standing.IDLE and scene.matcher.fit(job, slot)
        ]
        return idle + [
            offer.slot.ad.string("Name")
            for offer in scene.takers(self._job)
            if offer.slot.ad.string("DedicatedScheduler") == ours and offer.holder != ours
        ]

    def findings(self) -> list[Finding]:
        scene, job = self._scene, self._job
        found = [*self._overlooked(), *GangFit(scene, self._procs).findings()]
        if found:
            return [*found, *quotas(scene, job, self._nodes)]
        if any(proc.integer("JobStatus") != JobStatus.IDLE for proc in self._procs):
            return []
        decisions = scene.decisions(self._scheduler)
        decision = decisions.get(id_of(job))
        if decision and decision.verdict is Verdict.START:
            return [self._next_pass()]
        if decision is None or (decision.verdict is not Verdict.REQUEST and len(decisions) > 1):
            gang = gang_of(self._procs)
            [alone] = place(scene.matcher, [gang], *scene.survey(self._scheduler), fifo=True)
            if decision is None or alone.verdict in (Verdict.START, Verdict.REQUEST):
                missing = len(_standing(alone, Standing.UNCLAIMED))
                behind = self._behind(list(decisions.values()), alone)
                return [*(quotas(scene, job, missing) if missing else ()), behind]
        missing = len(_standing(decision, Standing.UNCLAIMED))
        blockers = list(quotas(scene, job, missing)) if missing else []
        finding = self._gathering(decision)
        if not blockers or (self._busy and finding.cause is not Cause.WAITING_FOR_CYCLE):
            return [*blockers, finding]
        if held := _standing(decision, Standing.IDLE):
            blockers[0] = blockers[0]._replace(details=[*blockers[0].details, _idle(held)])
        return blockers

    def _overlooked(self) -> list[Finding]:
        scene, job = self._scene, self._job
        cluster, proc = id_of(job)
        snapshot, is_mpi = scene.snapshot, traits_of(job).nodes_are_ranks
        if is_mpi and snapshot.knows_pool and not snapshot.schedd:
            summary = "HTCondor still accepts universe = mpi, but no longer runs it"
            remedy = Remedy("Use universe = parallel, with a script that starts MPI.")
            return [Finding(Cause.UNSUPPORTED_UNIVERSE, summary, [], [remedy], never=True)]
        gone = proc and all(id_of(ad) != (cluster, 0) for ad in snapshot.jobs)
        guess = is_mpi and gone and not snapshot.knows_pool
        if guess or (proc and scene.first_proc_only):
            fate = "is not in the queue" if gone else "is another job"
            basis = (
                "That is how Condor 6.6 behaved; the listings do not show that this pool does."
                if guess
                else "DEDICATED_SCHEDULER_FIRST_PROC_ONLY is true, as Condor 6.6 behaved."
            )
            return [
                Finding(
                    Cause.FIRST_PROC_MISSING,
                    f"the dedicated scheduler looks only at proc 0 of each cluster, and "
                    f"{cluster}.0 {fate}",
                    [basis],
                    [Remedy("Give each job a cluster of its own, by submitting them one by one.")],
                    never=not guess,
                )
            ]
        if job.string("Scheduler") != self._scheduler:
            summary = (
                f"its Scheduler attribute is {job.string('Scheduler') or 'missing'}, and the "
                f"scheduler that holds it is {self._scheduler}"
            )
            remedy = Remedy("Leave Scheduler out of the submit file: the schedd sets it.")
            return [Finding(Cause.DEDICATED_SCHEDULER_MISMATCH, summary, [], [remedy], never=True)]
        return []

    def _next_pass(self) -> Finding:
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            f"the dedicated scheduler holds the {count(self._nodes, 'idle claim')} that it needs, "
            "and starts it in its next pass",
            ["It needs no negotiation cycle."],
            starts_in=self._forecast.wait_until(self._forecast.next_pass),
        )

    def _behind(self, decisions: Sequence[Decision], alone: Decision) -> Finding:
        ahead = []
        for decision in decisions:
            if decision.gang.id == id_of(self._job):
                break
            if decision.verdict is not Verdict.NEVER:
                ahead.append(decision)
        stopped = all(decision.gang.id != id_of(self._job) for decision in decisions)
        head = ahead[-1] if stopped else ahead[0]
        name, size = format_id(head.gang.id), sum(part.nodes for part in head.gang.parts)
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
        forecast = self._forecast
        needs = count(self._nodes, "node")
        if decision.verdict is Verdict.REPARTITION and self._has_idle_parts():
            summary = f"it needs {needs}, and the dynamic slots that gangs hold are the wrong size"
            details = ["The dedicated scheduler gives those back as they fall idle."]
            details += occupants(self._scene, self._job, self._busy)
            return Finding(Cause.FRAGMENTED_SLOTS, summary, details, [WAIT])
        held = _standing(decision, Standing.IDLE)
        missing = len(_standing(decision, Standing.UNCLAIMED))
        coming = 0
        if decision.verdict is Verdict.REQUEST:
            if forecast.matches is None:
                return self._next_cycle(missing, len(held), None)
            matches = [m for proc in self._procs for m in forecast.matches.get(id_of(proc), ())]
            coming = len(matches)
            if coming >= missing:
                slots = [match.slot for match in matches]
                return self._spoilt(matches) or self._next_cycle(missing, len(held), slots)
        if not (held or coming):
            return self._shut_out()
        details = occupants(self._scene, self._job, self._busy)
        summary = f"it holds claims on {len(held)} of the {count(self._nodes, 'slot')} it needs"
        summary += f", the next cycle can give it {coming} more," if coming else ","
        if held:
            details.insert(0, _idle(held))
        return Finding(Cause.GANG_ACCUMULATING, f"{summary} and the rest are busy", details, [WAIT])

    @cached_property
    def _dedicated(self) -> list[Candidate]:
        ours = self._scheduler
        return [slot for slot in self._scene.slots if slot.ad.string("DedicatedScheduler") == ours]

    @cached_property
    def _busy(self) -> list[Ad]:
        job = Candidate(self._job)
        return [
            slot.ad
            for slot in self._dedicated
            if holder_of(slot.ad)
            and standing_of(slot.ad, self._scheduler) is not Standing.IDLE
            and (carving.is_dynamic(slot.ad) or self._scene.matcher.fit(job, slot))
        ]

    def _has_idle_parts(self) -> bool:
        parts = (slot.ad for slot in self._dedicated if carving.is_dynamic(slot.ad))
        return any(standing_of(part, self._scheduler) is Standing.IDLE for part in parts)

    def _shut_out(self) -> Finding:
        """It has no claim, and the next cycle will give it none."""
        scene, job, busy = self._scene, self._job, len(self._busy)
        candidate = Candidate(job)
        divided = [
            slot.ad
            for slot in self._dedicated
            if carving.is_partitionable(slot.ad)
            and scene.matcher.fit(candidate, Candidate(carving.undivided(slot.ad)))
        ]
        details = [*occupants(scene, job, self._busy), *shortfalls(job, divided)]
        if not self.takers() and (scattered := fragmented(job, divided, self._nodes)):
            return scattered._replace(details=[*scattered.details, *details])
        state = f"{count(busy, 'dedicated slot')} that it could use {verb(busy, 'is', 'are')} busy"
        state = state if busy else "the dedicated slots will be busy with jobs that are ahead of it"
        needs = f"{self._nodes} nodes at once" if self._nodes > 1 else "1 node"
        return Finding(Cause.POOL_BUSY, f"it needs {needs}, and {state}", details, [WAIT])

    def _spoilt(self, matches: Sequence[Match]) -> Finding | None:
        """If claiming one of its slots turns the policy of a later one against it."""
        scene = self._scene
        claimed: defaultdict[str, dict[str, Stored]] = defaultdict(dict)
        for match in matches if scene.slots_interact else ():
            slot, states = match.slot, claimed[match.slot.string("Machine")]
            census = Census(scene, match.job, [Candidate(Ad(states, slot))], "slot")
            if states and census.refusals:
                finding = census.policy(census.refusals, f"then {names([slot])}")
                start = "the slots that it is given shut each other out: it claims one"
                return finding._replace(summary=f"{start}, and {finding.summary}")
            if (state := f"Slot{slot.integer('SlotID')}_State") in slot:
                states[state] = "Claimed"
        return None

    def _is_served(self, decision: Decision) -> bool:
        """Whether the next cycle gives a gang all that it lacks."""
        matches = self._forecast.matches or {}
        coming = sum(len(matches.get(id_of(part.job.ad), ())) for part in decision.gang.parts)
        return coming >= len(_standing(decision, Standing.UNCLAIMED)) > 0

    def _next_cycle(self, missing: int, held: int, slots: Sequence[Ad] | None) -> Finding:
        scene, forecast = self._scene, self._forecast
        details = forecast.timing(self._job.number("EnteredCurrentStatus"))
        if held:
            details.append(f"It holds claims on {held} of {count(self._nodes, 'slot')} already.")
        if victims := [slot for slot in slots or () if holder_of(slot)]:
            details.append(f"It will preempt what runs on {names(victims)}.")
        if forecast.requests_stand:
            cycle = forecast.cycle_after()
        else:
            details.append("The dedicated scheduler has yet to ask for them, in its next pass.")
            ready = forecast.next_pass
            # An earlier cycle might give the slots to jobs that have asked already.
            plans = scene.snapshot.plans
            rivals = forecast.serial or (plans and plans.gangs.requests)
            cycle = None if ready is None or rivals else forecast.cycle_after(ready, asks=True)
        decisions = scene.decisions(self._scheduler).values()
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
        start = None
        if cycle is not None and slots and not (victims or stuck or scene.slots_interact):
            start = forecast.pass_after(cycle)
            offers = [Offer(Candidate(slot), ()) for slot in slots]
            if len(self._procs) == 1 and not still_match(self._job, offers, start):
                details.append(TOO_LATE)
                start = None
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            f"the pool has the {count(missing, 'more slot' if held else 'slot')} that it needs, "
            "and it waits for the next negotiation cycle",
            details,
            [forecast.remedy],
            starts_in=forecast.wait_until(start),
        )


def _idle(claims: Sequence[Ad]) -> str:
    return f"It has claimed {names(claims)}, and runs nothing there until it has all its slots."


def _standing(decision: Decision, standing: Standing) -> list[Ad]:
    return [seat.slot.ad for seats in decision.seats for seat in seats if seat.standing is standing]
