"""Why a job that takes one slot is idle."""

from collections.abc import Sequence
from functools import cached_property, partial

from minicondor.classad import Ad, sources
from minicondor.durations import format_duration
from minicondor.jobs.codes import format_id, id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import carving, gangs
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.negotiation import Offer, holder_of
from minicondor.scheduling.placement import Verdict

from .answer import Cause, Finding, Remedy
from .blame import Refusal
from .caveats import try_serial
from .forecast import Forecast
from .mismatch import Census
from .occupancy import WAIT, fragmented, occupants, shortfalls
from .quotas import quotas
from .scene import Scene
from .wording import count, listed, names, verb

TOO_LATE = "By then a slot may refuse it, as the match rests on a test of the clock."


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
            self._findings += self._taken() if census.suited else self._unsuited()
        elif not any(scene.matcher.fit(census.job, _claimed(offer)) for offer in self.takers):
            self._findings.append(self._refused_once_claimed())

    def findings(self, job: Ad) -> list[Finding]:
        found = self._findings or [self._next_cycle(job)]
        ahead = self._forecast.own_ahead.get(id_of(job))
        if ahead and found[0].cause is Cause.POOL_BUSY:
            line = f"{ahead} of your idle jobs {verb(ahead, 'comes', 'come')} before it."
            return [found[0]._replace(details=[*found[0].details, line]), *found[1:]]
        return found

    def _unsuited(self) -> list[Finding]:
        scene, job = self._scene, self._census.job
        first, *rest = self._census.findings(partial(try_serial, scene))
        mine, cluster = scene.submitter(job.ad), id_of(job.ad)[0]
        claims = (slot for slot in scene.slots if holder_of(slot.ad) == mine)
        others = (idle for idle in scene.idle if id_of(idle)[0] != cluster)
        if any(scene.matcher.fit(job, claim) for claim in claims) or (
            scene.decoys(job, scene.emptied) and mine in map(scene.submitter, others)
        ):
            note = "It can start only by inheriting a dynamic slot made for another of your jobs."
            first = first._replace(never=False, details=[*first.details, note])
        return [first, *rest]

    def _refused_once_claimed(self) -> Finding:
        census = Census(self._scene, self._job, list(map(_claimed, self.takers)), "slot")
        finding = census.findings(partial(try_serial, self._scene))[0]
        return Finding(
            finding.cause,
            f"a slot checks the match again once it is claimed, and then {finding.summary}",
            remedies=[
                Remedy("Have the test changed, so that a slot's own claim does not fail it.")
            ],
        )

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
        found = [self._reserved(held), fragmented(self._job, divided), self._free_but_unwilling()]
        busy = self._busy(suited, held, divided)
        main, *rest = [finding for finding in found if finding] or [busy]
        details = [*main.details, *(busy.details if main is not busy else ())]
        told = any(finding and finding.cause is Cause.SLOT_POLICY for finding in found)
        details += census.lines(self._refusing(free=False) if told else census.refusals)
        return [main._replace(details=[*details, *census.tally(), *census.table()]), *rest]

    def _busy(self, suited: Sequence[Ad], held: Sequence[Ad], divided: Sequence[Ad]) -> Finding:
        total = len(suited)
        summary = verb(total, "the one slot", f"all {total} slots") + " that could run it "
        summary += verb(total, "is busy", "are busy")
        details = [*occupants(self._scene, self._job, held), *shortfalls(self._job, divided)]
        return Finding(Cause.POOL_BUSY, summary, details, [WAIT])

    def _refusing(self, *, free: bool) -> list[Refusal]:
        unheld = {offer.slot.ad.string("Name") for offer in self._scene.offers if not offer.holder}
        return [
            refusal._replace(slots=slots)
            for refusal in self._census.refusals
            if (slots := [s for s in refusal.slots if (s.string("Name") in unheld) is free])
        ]

    def _free_but_unwilling(self) -> Finding | None:
        """Slots that look available, and will be once what their policy tests has changed."""
        refused = self._refusing(free=True)
        if all(refusal.blame.lasting for refusal in refused):
            return None
        total = sum(len(refusal.slots) for refusal in refused)
        finding = self._census.policy(refused, f"the {count(total, 'free slot')}")
        suited = len(self._census.suited)
        busy = verb(suited, "1 slot, which is busy", f"{suited} slots, all busy")
        return finding._replace(
            summary=f"it matches {busy}, and {finding.summary}",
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
        scene = self._scene
        if decoys := scene.decoys(self._census.job, (offer.slot for offer in scene.offers)):
            details.append(
                f"Every cycle may waste it on {names(decoys)}: a partitionable slot matches, but "
                "not the dynamic slot made for the job. Request what your requirements test."
            )
        certain = known and not (victims or decoys) and forecast.requests_stand
        certain &= self._alone or not scene.slots_interact
        cycle = forecast.cycle_after() if certain else None
        if cycle is not None and not still_match(job, takers, cycle):
            details.append(TOO_LATE)
            cycle = None
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            f"{self._able}, and it waits for the next negotiation cycle",
            details,
            [forecast.remedy],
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


def _claimed(offer: Offer) -> Candidate:
    slot = offer.slot.ad
    if carving.is_partitionable(slot):
        return offer.slot
    states = "State", f"Slot{slot.integer('SlotID')}_State"
    return Candidate(Ad({name: "Claimed" for name in states if name in slot}, slot))


def still_match(job: Ad, offers: Sequence[Offer], moment: float) -> bool:
    """A policy that reads the clock may have changed its mind by the time of the cycle."""
    candidate, matcher = Candidate(job), Matcher(still=True)
    with sources(lambda: moment, lambda: 0.5):
        return all(matcher.fit(candidate, offer.slot) for offer in offers)
