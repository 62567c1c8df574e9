"""Why a job that takes one slot is idle."""

from collections.abc import Sequence
from functools import cached_property, partial

from minicondor.classad import Ad, Expr
from minicondor.durations import format_duration
from minicondor.jobs.codes import format_id, id_of
from minicondor.jobs.universes import is_gang
from minicondor.plurals import count
from minicondor.scheduling import carving
from minicondor.scheduling.autoclusters import turn
from minicondor.scheduling.causes import Cause, Verdict
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.prospects import claim_fit
from minicondor.scheduling.slot_table import KnownSlot, holder_of

from . import inheritance, timing
from .answer import Finding, Remedy
from .blame import SlotRefusal
from .caveats import try_serial
from .clock import clock_stopped_at
from .limits import after_cycle, limits
from .mismatch import Suitability
from .next_cycle import NextCycle
from .obstacles import Obstacle, Obstacles
from .occupancy import WAIT, draining, fragmented, occupants, shortfalls
from .pool_view import PoolView
from .starvation import with_starvation
from .wording import listed, names, verb

TOO_LATE = "By then a slot may refuse it, as the match rests on a test of the clock."


class SerialCase:
    """The findings for a job, which are shared by all jobs that match as it does."""

    def __init__(self, view: PoolView, cycle: NextCycle, job: Ad) -> None:
        job = view.as_matched(job)
        self._view, self._cycle, self._job = view, cycle, job
        self._suitability = suitability = Suitability(view, job, view.emptied, "slot")
        self.takers = view.takers(job)
        self.names = [offer.ad.string("Name") for offer in self.takers]
        self._able = f"{count(len(self.takers), 'slot')} would take it"
        self._findings = list(limits(view, job))
        if not self.takers:
            self._findings += self._taken() if suitability.suited else self._unsuited()
        elif not any(
            claim_fit(view.matcher, suitability.job, _claimed(offer)) for offer in self.takers
        ):
            self._findings.append(self._refused_once_claimed())
        if any(finding.never for finding in self._findings):
            from .pool_change import with_pool_change

            self._findings = with_pool_change(view, [job], self._findings)

    def findings(self, job: Ad) -> list[Finding]:
        found = self._findings or [self._next_cycle(job)]
        ahead = self._cycle.own_ahead.get(id_of(job))
        if ahead and found[0].cause is Cause.POOL_BUSY:
            line = f"{ahead} of your idle jobs {verb(ahead, 'comes', 'come')} before it."
            return [found[0]._replace(details=[*found[0].details, line]), *found[1:]]
        return found

    def _unsuited(self) -> list[Finding]:
        view, job = self._view, self._suitability.job
        first, *rest = self._suitability.findings(partial(try_serial, view))
        mine, cluster = view.submitter(job.ad), id_of(job.ad)[0]
        claims = [slot for slot in view.slots if holder_of(slot.ad) == mine]
        parts = [claim for claim in claims if carving.is_dynamic(claim.ad)]
        others = (idle for idle in view.idle if id_of(idle)[0] != cluster)
        if (
            any(view.matcher.fit(job, claim) for claim in claims)
            or (self._suitability.false_matches and mine in map(view.submitter, others))
            or (first.never and inheritance.may_match(view, job.ad, parts))
            or (first.never and inheritance.may_inherit(view, job.ad))
        ):
            first = first._replace(never=False, details=[*first.details, inheritance.NOTE])
        elif first.never and inheritance.may_suit_leftovers(view, job.ad):
            details = [*first.details, inheritance.NOTE_ON_LEFTOVERS]
            first = first._replace(never=False, details=details)
        return [first, *rest]

    def _refused_once_claimed(self) -> Finding:
        suitability = Suitability(self._view, self._job, list(map(_claimed, self.takers)), "slot")
        finding = suitability.findings(partial(try_serial, self._view))[0]
        return Finding(
            finding.cause,
            f"a slot checks the match again once it is claimed, and then {finding.summary}",
            remedies=[
                Remedy("Have the test changed, so that a slot's own claim does not fail it.")
            ],
        )

    def _taken(self) -> list[Finding]:
        """The findings for a job that some slots suit, none of which is to be had."""
        view, suitability = self._view, self._suitability
        suited = [view.by_name[slot.string("Name")] for slot in suitability.suited]
        divided = [slot for slot in suited if carving.is_partitionable(slot)]
        held = [slot for slot in suited if not carving.is_partitionable(slot)]
        held += [part for slot in divided for part in view.parts.get(slot.string("Name"), ())]
        suits = {slot.string("Name") for slot in suited}.__contains__
        obstacles = Obstacles(view.cycle_view.slots).of(self._job, suits)
        found = list(filter(None, map(self._finding_for, obstacles)))
        busy = self._busy(suited, held, divided)
        main, *rest = found or [busy]
        told = {finding.cause for finding in found}
        if Cause.SLOTS_DRAINING not in told and (drained := draining(suited)):
            rest.append(drained)
        details = [*main.details, *(busy.details if main is not busy else ())]
        refused = self._refusing(free=False) if Cause.SLOT_POLICY in told else suitability.refusals
        details += suitability.lines(refused)
        main = main._replace(details=[*details, *suitability.tally(), *suitability.table()])
        if main.cause in (Cause.POOL_BUSY, Cause.FRAGMENTED_SLOTS) and len(divided) == len(suited):
            main = with_starvation(main, view, self._job, divided)
        return [main, *rest]

    def _finding_for(self, obstacle: Obstacle) -> Finding | None:
        match obstacle.cause:
            case Cause.SLOTS_DRAINING:
                return draining(obstacle.slots)
            case Cause.SLOTS_RESERVED_FOR_GANG:
                return self._reserved(obstacle.slots)
            case Cause.FRAGMENTED_SLOTS:
                return fragmented(self._job, obstacle.slots)
        return self._free_but_unwilling()

    def _busy(self, suited: Sequence[Ad], held: Sequence[Ad], divided: Sequence[Ad]) -> Finding:
        total = len(suited)
        summary = verb(total, "the one slot", f"all {total} slots") + " that could run it "
        summary += verb(total, "is busy", "are busy")
        details = [*occupants(self._view, self._job, held), *shortfalls(self._job, divided)]
        return Finding(Cause.POOL_BUSY, summary, details, [WAIT])

    def _refusing(self, *, free: bool) -> list[SlotRefusal]:
        """The refusals of the free slots alone, or of the others alone."""
        unheld = {
            offer.ad.string("Name") for offer in self._view.negotiation.offers if not offer.holder
        }
        return [
            refusal._replace(slots=slots)
            for refusal in self._suitability.refusals
            if (slots := [s for s in refusal.slots if (s.string("Name") in unheld) is free])
        ]

    def _free_but_unwilling(self) -> Finding | None:
        """A finding, if free slots refuse the job by a test that may come out otherwise."""
        refused = self._refusing(free=True)
        if all(refusal.blame.lasting for refusal in refused):
            return None
        total = sum(len(refusal.slots) for refusal in refused)
        finding = self._suitability.policy(refused, f"the {count(total, 'free slot')}")
        suited = len(self._suitability.suited)
        busy = verb(suited, "1 slot, which is busy", f"{suited} slots, all busy")
        return finding._replace(
            summary=f"it matches {busy}, and {finding.summary}",
            remedies=[WAIT, *finding.remedies],
        )

    def _reserved(self, idle: Sequence[Ad]) -> Finding:
        view, knob = self._view, self._view.schedd.unused_claim_knob
        scheduler, keys = holder_of(idle[0]), {slot.string("Name") for slot in idle}
        waiting = [
            decision
            for decision in view.decisions(scheduler).values()
            if any(slot.key in keys for slots in decision.slots for slot in slots)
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
                [Remedy(f"Wait for job {ids}, or remove it and wait {knob}.")],
            )
        timeout = view.schedd.unused_claim_timeout
        details = [
            f"It keeps an unused claim for {f'{timeout:g} s' if timeout else 'ever'} "
            f"({knob}), in case another parallel job comes."
        ]
        releases = view.snapshot.plans.gangs.releases if view.snapshot.plans else {}
        first = min((releases[key] for key in keys if key in releases), default=None)
        if first is not None:
            details.append(f"It lets one go in {format_duration(first - view.snapshot.now)}.")
        remedy = Remedy(
            f"{'Lower' if timeout else 'Set'} {knob}, to have such claims given back sooner."
        )
        return Finding(Cause.SLOTS_RESERVED_FOR_GANG, summary, details, [remedy])

    def _next_cycle(self, job: Ad) -> Finding:
        if self._alone:
            return self._timed(job)
        deal = self._cycle.deal
        if deal is None:
            return self._awaited
        if id_of(job) in deal.matches or self._starts_before_gangs_ask(job):
            return self._timed(job)
        rejection = deal.rejections.get(id_of(job))
        if rejection and rejection.cause is not Cause.NO_MATCH:
            return after_cycle(self._view, deal, job, rejection)
        return self._outbid

    def _starts_before_gangs_ask(self, job: Ad) -> bool:
        """The plan has the requests of the next pass, but that may come only after the cycle."""
        is_pass_to_come = not self._cycle.requests_stand
        return is_pass_to_come and timing.starts_in(self._view, id_of(job)) is not None

    def _timed(self, job: Ad) -> Finding:
        finding = self._awaited._replace(starts_in=timing.starts_in(self._view, id_of(job)))
        if finding.starts_in is None and too_late(self._view, job, self.takers):
            return finding._replace(details=[*finding.details, TOO_LATE])
        return finding

    @cached_property
    def _alone(self) -> bool:
        """Whether no other job wants a slot, so that no cycle need be planned."""
        if isinstance(self._job.get("ConcurrencyLimits"), Expr):
            return False  # Only a cycle shows which limits it has on which slot.
        if self._view.negotiator.groups.are_used:
            return False  # Nor can anything else tell what its group is allocated.
        if self._view.snapshot.other_schedds:
            return False
        rivals = (job for job in self._view.idle if id_of(job) != id_of(self._job))
        return not (any(rivals) or self._cycle.gang_requests)

    @cached_property
    def _awaited(self) -> Finding:
        """The finding for a job that waits only for the next cycle."""
        view, takers, job = self._view, self.takers, self._job
        known = self._alone or self._cycle.deal is not None
        victims = [offer for offer in takers if offer.holder]
        details = timing.rhythm(view, job.number("EnteredCurrentStatus"))
        if victims:
            details.append(f"It would preempt the job on {count(len(victims), 'slot')} of these.")
        if not known:
            details.append("There are too many other idle jobs to tell whether its turn has come.")
        if wasted := view.try_on(self._suitability.job, view.negotiation.offers).false_matches:
            details.append(
                f"Every cycle may waste it on {names(wasted)}: a partitionable slot matches, but "
                "not the dynamic slot made for the job. Request what the slot's START tests."
            )
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            f"{self._able}, and it waits for the next negotiation cycle",
            details,
            [timing.hurrying(view)],
        )

    @cached_property
    def _outbid(self) -> Finding:
        """The finding for a job whose slots the next cycle gives to others."""
        view, job = self._view, self._job
        deal = self._cycle.deal
        assert deal is not None
        wanted = set(self.names)
        winners = [
            rival
            for rival in sorted(view.idle, key=turn)
            if any(m.slot.string("Name") in wanted for m in deal.matches.get(id_of(rival), ()))
        ]
        elsewhere = [match for match in deal.elsewhere if match.slot.string("Name") in wanted]
        schedds = {other.daemon: other.name for other in view.snapshot.other_schedds}
        ids = [format_id(id_of(rival)) for rival in winners]
        ids += dict.fromkeys(f"jobs of the schedd {schedds[m.schedd]}" for m in elsewhere)
        ahead = listed(ids) or "other requests"
        served = [*map(view.submitter, winners), *(match.submitter for match in elsewhere)]
        submitter, priority = view.submitter(job), view.negotiation.priority
        details = [
            f"{name} has priority {priority(name):.2f}, and {submitter} has "
            f"{priority(submitter):.2f}; lower is served first."
            for name in list(dict.fromkeys(served))[:3]
            if name != submitter
        ]
        remedies = [Remedy("Wait for its turn.")]
        if any(view.submitter(rival) == submitter and not is_gang(rival) for rival in winners):
            remedies.append(Remedy("To put it ahead of your other jobs, use condor_prio."))
        summary = f"{self._able}, but will be busy with jobs that are ahead of it: {ahead}"
        return Finding(Cause.POOL_BUSY, summary, details, remedies)


def _claimed(offer: KnownSlot) -> Candidate:
    """A slot as it will be when the startd checks the match again."""
    slot = offer.ad
    if carving.is_partitionable(slot):
        return offer
    states = "State", f"Slot{slot.integer('SlotID')}_State"
    return Candidate(Ad({name: "Claimed" for name in states if name in slot}, slot))


def too_late(view: PoolView, job: Ad, slots: Sequence[Candidate]) -> bool:
    """Whether a policy that reads the clock will have changed its mind by the next cycle."""
    moment = timing.next_cycle(view)
    if moment is None:
        return False
    candidate, matcher = Candidate(job), Matcher(clock_stopped=True)
    with clock_stopped_at(moment):
        return not all(matcher.fit(candidate, slot) for slot in slots)
