"""Why a job that takes one slot is idle."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from minicondor.classad import Ad, sources
from minicondor.durations import format_duration
from minicondor.jobs.codes import format_id
from minicondor.scheduling import carving, gangs
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.negotiation import Offer, holder_of
from minicondor.scheduling.placement import Verdict

from .answer import Cause, Finding, Remedy
from .forecast import Forecast
from .mismatch import Census
from .quotas import quotas
from .scene import Scene
from .snapshot import id_of, is_gang
from .wording import amount, count, listed, names, verb

WAIT = Remedy("Wait for a running job to end, or remove one.")


class SerialCase:
    """What holds for every job that matches as this one does."""

    def __init__(self, scene: Scene, forecast: Forecast, job: Ad) -> None:
        self._scene, self._forecast, self._job = scene, forecast, job
        self._census = census = Census(scene, job, scene.emptied, "slot")
        self.takers = scene.takers(job)
        self.names = [offer.slot.ad.string("Name") for offer in self.takers]
        self._able = f"{count(len(self.takers), 'slot')} would take it"
        self._findings = list(quotas(scene, job))
        if not self.takers:
            self._findings += self._taken() if census.suited else census.findings(self._works)

    def findings(self, job: Ad) -> list[Finding]:
        return self._findings or [self._next_cycle(job)]

    def _works(self, job: Ad) -> bool:
        candidate = Candidate(job)
        return any(self._scene.misfit(candidate, slot) is None for slot in self._scene.emptied)

    def _taken(self) -> list[Finding]:
        """Slots suit the job, but none is to be had."""
        scene, census = self._scene, self._census
        suited = [scene.by_name[slot.string("Name")] for slot in census.suited]
        parents = {slot.string("Name") for slot in suited if carving.is_partitionable(slot)}
        held = [slot for slot in suited if not carving.is_partitionable(slot)]
        if parents:
            held += [
                slot
                for slot in scene.snapshot.slots
                if carving.is_dynamic(slot) and carving.parent_name(slot) in parents
            ]
        divided = [slot for slot in suited if carving.is_partitionable(slot)]
        found = [self._reserved(held), self._fragmented(divided), self._free_but_unwilling()]
        busy = self._busy(suited, held, divided)
        main, *rest = [finding for finding in found if finding] or [busy]
        details = [*main.details, *(busy.details if main is not busy else ())]
        if not any(finding and finding.cause is Cause.SLOT_POLICY for finding in found):
            details += census.lines(census.refusals)
        return [main._replace(details=[*details, *census.table()]), *rest]

    def _busy(self, suited: Sequence[Ad], held: Sequence[Ad], divided: Sequence[Ad]) -> Finding:
        total = len(suited)
        summary = verb(total, "the one slot", f"all {total} slots") + " that could run it "
        summary += verb(total, "is busy", "are busy")
        details = [*occupants(self._scene, self._job, held), *self._shortfalls(divided)]
        return Finding(Cause.POOL_BUSY, summary, details, [WAIT])

    def _short_of(self, divided: Sequence[Ad]) -> dict[str, tuple[float, list[float]]]:
        """By resource that some slot lacks: the job's request, and what each slot has left."""
        found = {}
        for name in carving.resources(divided[0]) if divided else ():
            asked = self._job.number(f"Request{name}", 0, divided[0])
            left = [slot.number(name) for slot in divided]
            if asked > min(left):
                found[name] = asked, left
        return found

    def _shortfalls(self, divided: Sequence[Ad]) -> list[str]:
        return [
            f"It needs {amount(asked, name)}; the most left in one partitionable slot is "
            f"{amount(max(left), name)}, of {amount(sum(left), name)} in all."
            for name, (asked, left) in self._short_of(divided).items()
        ]

    def _fragmented(self, divided: Sequence[Ad]) -> Finding | None:
        short = self._short_of(divided)
        if not short or any(sum(left) < asked for asked, left in short.values()):
            return None
        scarce = {name: pair for name, pair in short.items() if pair[0] > max(pair[1])} or short
        asked = listed(amount(asked, name) for name, (asked, _) in scarce.items())
        most = listed(amount(max(left), name) for name, (_, left) in scarce.items())
        return Finding(
            Cause.FRAGMENTED_SLOTS,
            f"it needs {asked} in one slot, and what is free is scattered over "
            f"{count(len(divided), 'partitionable slot')}, with at most {most} in any",
            ["Smaller jobs can go on taking what is freed, so the wait has no bound."],
            [Remedy("Ask for less, or have one machine drained of its small jobs.")],
        )

    def _free_but_unwilling(self) -> Finding | None:
        """Slots that look available, and will be once what their policy tests has changed."""
        free = {offer.slot.ad.string("Name") for offer in self._scene.offers if not offer.holder}
        refused = [
            refusal._replace(slots=slots)
            for refusal in self._census.refusals
            if (slots := [slot for slot in refusal.slots if slot.string("Name") in free])
        ]
        if all(refusal.blame.lasting for refusal in refused):
            return None
        total = sum(len(refusal.slots) for refusal in refused)
        finding = self._census.policy(refused, count(total, "free slot"))
        busy = count(len(self._census.suited), "slot")
        return finding._replace(
            summary=f"it matches {busy}, all busy, and {finding.summary}",
            remedies=[WAIT, *finding.remedies],
        )

    def _reserved(self, held: Sequence[Ad]) -> Finding | None:
        scene = self._scene
        idle = [
            slot
            for slot in held
            if slot.string("Activity") == "Idle"
            and holder_of(slot).startswith("DedicatedScheduler@")
        ]
        if not idle:
            return None
        scheduler, keys = holder_of(idle[0]), {slot.string("Name") for slot in idle}
        waiting = [
            decision
            for decision in scene.decisions(scheduler).values()
            if any(seat.key in keys for seats in decision.seats for seat in seats)
        ]
        summary = (
            f"{count(len(idle), 'slot')} that could run it {verb(len(idle), 'runs', 'run')} "
            f"nothing, but {scheduler} has claimed {verb(len(idle), 'it', 'them')}"
        )
        if waiting:
            ids = listed(format_id(decision.gang.id) for decision in waiting)
            starting = all(decision.verdict is Verdict.START for decision in waiting)
            state = "is about to start" if starting else "is still gathering slots"
            return Finding(
                Cause.SLOTS_RESERVED_FOR_GANG,
                f"{summary} for parallel job {ids}, which {state}",
                [f"The idle claims are on {names(idle)}."],
                [Remedy(f"Wait for job {ids}, or remove it and wait UNUSED_CLAIM_TIMEOUT.")],
            )
        timeout = scene.config.number("UNUSED_CLAIM_TIMEOUT")
        details = [
            f"It keeps an unused claim for {f'{timeout:g} s' if timeout else 'ever'} "
            "(UNUSED_CLAIM_TIMEOUT), in case another parallel job comes."
        ]
        releases = scene.snapshot.plans.gangs.releases if scene.snapshot.plans else {}
        first = min((releases[key] for key in keys if key in releases), default=None)
        if first is not None:
            details.append(f"It lets one go in {format_duration(first - scene.snapshot.now)}.")
        remedy = Remedy("Lower UNUSED_CLAIM_TIMEOUT, so that such claims are given back sooner.")
        return Finding(Cause.SLOTS_RESERVED_FOR_GANG, summary, details, [remedy])

    def _next_cycle(self, job: Ad) -> Finding:
        matches = None if self._alone else self._forecast.matches
        return self._awaited if matches is None or id_of(job) in matches else self._outbid

    @cached_property
    def _alone(self) -> bool:
        rivals = (job for job in self._scene.idle if id_of(job) != id_of(self._job))
        return not (any(rivals) or self._forecast.gang_requests)

    @cached_property
    def _awaited(self) -> Finding:
        forecast, takers, job = self._forecast, self.takers, self._job
        known = self._alone or forecast.matches is not None
        victims = [offer for offer in takers if offer.holder]
        details = forecast.timing(job.number("EnteredCurrentStatus"))
        if victims:
            details.append(f"It would preempt the job on {count(len(victims), 'slot')} of these.")
        if not known:
            details.append("There are too many other idle jobs to tell whether its turn has come.")
        certain = known and not victims and forecast.requests_stand
        cycle = forecast.cycle_after() if certain else None
        if cycle is not None and not still_match(self._scene, job, takers, cycle):
            cycle = None
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            f"{self._able}, and it waits for the next negotiation cycle",
            details,
            [Remedy("Wait, or ask for a cycle with condor_reschedule.")],
            starts_in=forecast.wait_until(cycle),
        )

    @cached_property
    def _outbid(self) -> Finding:
        scene, job = self._scene, self._job
        winners = [rival for rival in scene.idle if id_of(rival) in (self._forecast.matches or ())]
        winners.sort(key=gangs.turn)
        ahead = listed(format_id(id_of(rival)) for rival in winners) or "other requests"
        bid = scene.bid_of(job)
        details = [
            f"{name} has priority {scene.bids[name].priority:.2f}, and {bid.submitter} has "
            f"{bid.priority:.2f}; lower is served first."
            for name in list(dict.fromkeys(map(scene.submitter, winners)))[:3]
            if name != bid.submitter
        ]
        remedies = [Remedy("Wait for its turn.")]
        if any(scene.submitter(rival) == bid.submitter and not is_gang(rival) for rival in winners):
            remedies.append(Remedy("To put it ahead of your other jobs, use condor_prio."))
        summary = f"{self._able}, but will be busy with jobs that are ahead of it: {ahead}"
        return Finding(Cause.POOL_BUSY, summary, details, remedies)


def still_match(scene: Scene, job: Ad, offers: Sequence[Offer], moment: float) -> bool:
    """A policy that reads the clock may have changed its mind by the time of the cycle."""
    candidate = Candidate(job)
    with sources(lambda: moment, lambda: 0.5):
        return all(scene.matcher.fit(candidate, offer.slot) for offer in offers)


def occupants(scene: Scene, job: Ad, slots: Sequence[Ad]) -> list[str]:
    """Who has these slots, and why the job does not preempt them."""
    mine = scene.submitter(job)
    tally = Counter(holder_of(slot) or slot.string("State") for slot in slots)
    holders = {holder_of(slot) for slot in slots}
    lines = []
    for name, number in tally.most_common(3):
        if name not in holders:
            lines.append(f"{count(number, 'slot')} {verb(number, 'is', 'are')} {name}.")
            continue
        own = [slot for slot in slots if holder_of(slot) == name]
        ids = listed(dict.fromkeys(filter(None, (slot.string("JobId") for slot in own))))
        whose = name + (" (you)" if name == mine and not is_gang(job) else "")
        lines.append(f"{whose} holds {count(number, 'slot')}{f', running {ids}' if ids else ''}.")
    if len(tally) > 3:
        rest = sum(number for _, number in tally.most_common()[3:])
        lines.append(f"{count(len(tally) - 3, 'other submitter')} hold {count(rest, 'slot')}.")
    if holders - {mine, ""} and scene.snapshot.knows_pool:
        lines.append("Neither the slots' RANK nor PREEMPTION_REQUIREMENTS lets it preempt those.")
    return lines
