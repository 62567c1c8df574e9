"""Grants claims, routes the schedd's messages to them, and carries out their instructions.

The startd is the arbiter: whatever the negotiator thought, a claim id works once, and a slot takes
only a job that it accepts now.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.config.values import remembered
from minicondor.events.records import DaemonEvent, Preempting, RequestDenied
from minicondor.jobs.usage import Usage
from minicondor.protocol import claims as messages
from minicondor.protocol.backdating import BackdateRun
from minicondor.protocol.message import Refused
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.executor import Work
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.carving import dynamic_slot
from minicondor.scheduling.matching import Candidate, Matcher, as_rank
from minicondor.scheduling.prospects import claim_fit
from minicondor.states import require

from ..advertiser import Advertiser
from . import occupant
from .claim import Claim, Do, Instructions, Retirement, ReviewIn, VacateJob
from .drain_costs import JobOutlook
from .leases import Lease, Leases
from .machine import Machine
from .policy import Policy
from .slot import Slot
from .slot_states import Phase
from .starter import GONE, Report, Starter
from .starters import Starters


@dataclass(slots=True)
class ClaimsState:
    """Each of these is by claim id."""

    claims: dict[str, Claim] = field(default_factory=dict)
    preempting: dict[str, Claim] = field(default_factory=dict)
    """For each request that waits, the claim that has to end first."""
    leases: dict[str, Lease] = field(default_factory=dict)
    starters: dict[str, Starter] = field(default_factory=dict)
    joining: dict[str, tuple[messages.RequestClaim, list[Claim]]] = field(default_factory=dict)
    """Each request for a partitionable slot that waits for some of its dynamic ones to go."""


class Claims:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        state: ClaimsState,
        machine: Machine,
        advertiser: Advertiser,
        on_change: Callable[[], None],
    ) -> None:
        """`on_change` is called when a claim has begun, taken a job or ended."""
        self._on_change = on_change
        self._runtime = runtime
        self._config = config
        self._state = state
        self._machine = machine
        self._advertiser = advertiser
        self._starters = Starters(runtime, config, state.starters, self)
        self._leases = Leases(runtime, state.leases, self._lease_ran_out)
        self._next_review: Alarms[str] = Alarms(runtime, "review", self._review)
        self._kill: Alarms[str] = Alarms(runtime, "kill", self._vacate_time_is_up)
        runtime.serve(
            {
                messages.RequestClaim: self._request,
                messages.ReleaseClaim: self._release,
                messages.DisownClaim: self._disown,
                messages.Stage: self._stage,
                messages.Start: lambda message: self._starters.start(message.claim_id),
                messages.Pause: self._pause,
                messages.Vacate: self._vacate,
                BackdateRun: self._backdate,
            }
        )

    def all(self) -> list[Claim]:
        return list(self._state.claims.values())

    def outlooks(self) -> list[JobOutlook]:
        now = self._runtime.now()
        return [claim.outlook(self._policy(claim), now) for claim in self.all() if claim.running]

    def retire(self, claim: Claim, terms: Retirement | None) -> None:
        """Have a claim leave on these terms or, with None, stay."""
        if terms != claim.retirement:
            claim.retirement = terms
            self._review(claim.request.claim_id)

    def evict(self, claim: Claim, reason: str, *, fast: bool) -> None:
        self._carry_out(
            claim, claim.end(reason, self._policy(claim), self._runtime.now(), fast=fast)
        )

    def review_all(self) -> None:
        for claim_id in list(self._state.claims):
            self._review(claim_id)

    def schedd_lost(self, schedd: str) -> None:
        for claim_id, (request, _) in list(self._state.joining.items()):
            if request.schedd == schedd:
                del self._state.joining[claim_id]
        for claim_id, holder in list(self._state.preempting.items()):
            if holder.successor and holder.successor.schedd == schedd:
                self._withdraw(claim_id)
        for claim_id, claim in list(self._state.claims.items()):
            if claim.request.schedd == schedd:
                self._leases.cut_off(claim_id, self._policy(claim).lease())
                if claim_id not in self._state.starters:
                    self._end(claim, "the schedd is gone")

    def check(self) -> None:
        state = self._state
        require(state.leases.keys() == state.claims.keys(), "every claim has a lease")
        require(state.starters.keys() <= state.claims.keys(), "every starter has a claim")
        successors = {c.successor.claim_id: c for c in state.claims.values() if c.successor}
        require(successors == state.preempting, "each waiting request is a claim's successor")
        for _, victims in state.joining.values():
            are_live = all(each.request.claim_id in state.claims for each in victims)
            require(victims and are_live, "a request waits only for claims that have yet to end")
        for claim_id, claim in state.claims.items():
            name, starter = claim.slot.name, state.starters.get(claim_id)
            require(claim.slot.occupant is claim, f"{name} has only one claim")
            has_job = starter is not None and starter.phase is not GONE
            require(has_job == bool(claim.running), f"the claim on {name} knows of its starter")
            require(
                has_job != (claim.slot.phase is Phase.CLAIMED), f"{name} is idle if it has no job"
            )

    # From the schedd

    def _request(self, request: messages.RequestClaim) -> None:
        try:
            if request.evicts:
                self._join(request)
                return
            slot = self._slot_for(request)
        except Refused as refusal:
            self._runtime.emit(RequestDenied(request.submitter, str(refusal)))
            denial = messages.ClaimDenied(request.claim_id, str(refusal))
            self._advertiser.after_update(request.schedd, denial)
            return
        if isinstance(holder := slot.occupant, Claim):
            self._runtime.emit(Preempting(slot.name, request.submitter))
            self._state.preempting[request.claim_id] = holder
            now = self._runtime.now()
            self._carry_out(holder, holder.outranked(request, self._policy(holder), now))
        else:
            self._grant(slot, request)

    def _join(self, request: messages.RequestClaim) -> None:
        """Kill the jobs that are in a request's way, as HTCondor does, and then try it again."""
        slots = list(map(self._machine.spend, request.evicts))
        victims = [slot.occupant for slot in slots if slot and isinstance(slot.occupant, Claim)]
        if len(victims) < len(slots) or any(
            as_rank(victim.slot.ad.eval("Rank", request.job)) < victim.rank for victim in victims
        ):
            self._machine.spend(request.claim_id)
            raise Refused("a dynamic slot that it was to evict has changed hands")
        self._state.joining[request.claim_id] = replace(request, evicts=()), victims.copy()
        for victim in victims:
            self._runtime.emit(Preempting(victim.slot.name, request.submitter))
            self.evict(victim, "a better claim wants its resources", fast=True)

    def _slot_for(self, request: messages.RequestClaim) -> Slot:
        slot = self._machine.spend(request.claim_id)
        if slot is None:
            raise Refused("the claim id is spent")
        job, matcher = Candidate(request.job), _matcher(self._config)
        matcher.forget_old_jobs(waiting=0)
        fit = claim_fit(matcher, job, Candidate(slot.ad))
        if fit is None:
            raise Refused(f"{slot.name} no longer matches the job")
        if slot.occupant and fit.slot_rank < slot.ad.number("CurrentRank"):
            raise Refused(f"{slot.name} prefers the claim that it has")
        if fit.takes is None:
            return slot
        if not claim_fit(matcher, job, Candidate(dynamic_slot(slot.ad, fit.takes))):
            raise Refused(f"the job matches {slot.name}, but not a dynamic slot of its size")
        return self._machine.carve(slot, fit.takes, request.job)

    def _grant(self, slot: Slot, request: messages.RequestClaim) -> None:
        shown = occupant.of_claim(request, slot.ad, self._config.text("FULL_HOSTNAME"))
        now = self._runtime.now()
        claim = self._state.claims[request.claim_id] = Claim(request, slot, shown, request.job, now)
        claim.job_attrs = occupant.job_attrs(self._config)
        if self._config.number("STARTD_UPDATE_DELAY"):
            claim.update_interval = self._config.number("UPDATE_INTERVAL")
        claim.is_backfill = self._machine.is_draining
        self._on_change()
        self._leases.add(request.claim_id, request.schedd)
        self._carry_out(claim, claim.granted(self._policy(claim), now))
        self._runtime.tell(request.schedd, messages.ClaimGranted(request.claim_id, slot.ad))

    def _release(self, message: messages.ReleaseClaim) -> None:
        claim_id = message.claim_id
        if claim := self._state.claims.get(claim_id):
            self._leases.heard(claim_id)
            self._end(claim, "released")
            return
        if claim_id in self._state.preempting:
            self._withdraw(claim_id)
        self._state.joining.pop(claim_id, None)
        self._machine.spend(claim_id)
        self._advertiser.after_update(message.schedd, messages.ClaimEnded(claim_id))

    def _disown(self, message: messages.DisownClaim) -> None:
        if claim := self._state.claims.get(message.claim_id):
            self._end(claim, "the schedd has no use for it")

    def _withdraw(self, claim_id: str) -> None:
        holder = self._state.preempting.pop(claim_id)
        self._carry_out(holder, holder.outranked(None, self._policy(holder), self._runtime.now()))

    def _stage(self, stage: messages.Stage) -> None:
        claim_id, job = stage.claim_id, stage.job
        claim, starter = self._state.claims.get(claim_id), self._starters.get(claim_id)
        if claim is None:
            self._runtime.tell(stage.schedd, messages.ClaimEnded(claim_id))
            return
        self._leases.heard(claim_id)
        if starter and _run_of(job) == _run_of(starter.work.stage.job):
            self._leases.repeat_reports(claim_id)
        elif reason := _reason_to_deny(claim, stage):
            self._runtime.tell(stage.schedd, messages.StageDenied(claim_id, reason))
        else:
            self._leases.begin_run(claim_id)
            self._on_change()
            policy = Policy(self._config, claim.slot, job)
            self._carry_out(claim, claim.activated(job, policy, self._runtime.now()))
            self._starters.stage(Work(stage, claim.slot.ad))

    def _pause(self, message: messages.Pause) -> None:
        if claim := self._state.claims.get(message.claim_id):
            now = self._runtime.now()
            self._carry_out(claim, claim.pause(message.paused, self._policy(claim), now))

    def _vacate(self, message: messages.Vacate) -> None:
        if claim := self._state.claims.get(message.claim_id):
            policy, now = self._policy(claim), self._runtime.now()
            keep_output, fast = message.keep_output, message.fast
            self._carry_out(claim, claim.vacate(policy, now, keep_output=keep_output, fast=fast))

    def _backdate(self, request: BackdateRun) -> None:
        claim, now = self._state.claims.get(request.claim_id), self._runtime.now()
        if claim and claim.running:
            claim.job = claim.job.copy()
            claim.job["JobCurrentStartDate"] = int(request.started)
            times = request.granted, request.started
            self._carry_out(claim, claim.backdated(*times, self._policy(claim), now))

    # From starters

    def report(self, claim_id: str, report: Report | messages.Chirped) -> None:
        if not isinstance(report, messages.Ended):
            self._leases.report(claim_id, report)
            return
        claim, ending = self._state.claims[claim_id], report.ending
        policy, now = self._policy(claim), self._runtime.now()
        if claim.hold and ending.cut_short:
            ending = replace(ending, failure=claim.hold)
        report = messages.Ended(claim_id, ending, claim.reusable_for(policy, now))
        self._leases.report(claim_id, report)
        self._kill.cancel(claim_id)
        self._carry_out(claim, claim.job_gone(policy, now))

    def job_measured(self, claim_id: str, usage: Usage) -> None:
        claim = self._state.claims[claim_id]
        claim.job_measured(usage)
        self._report_progress(claim, suspended=claim.slot.phase is Phase.SUSPENDED)
        self._carry_out(claim, claim.changed(self._policy(claim), self._runtime.now()))

    # From alarms

    def _review(self, claim_id: str) -> None:
        if claim := self._state.claims.get(claim_id):
            self._carry_out(claim, claim.review(self._policy(claim), self._runtime.now()))

    def _vacate_time_is_up(self, claim_id: str) -> None:
        claim = self._state.claims[claim_id]
        self._carry_out(claim, claim.vacate_time_is_up(self._policy(claim), self._runtime.now()))

    def _lease_ran_out(self, claim_id: str) -> None:
        self._end(self._state.claims[claim_id], "its lease ran out")

    # Instructions

    def _policy(self, claim: Claim) -> Policy:
        return Policy(self._config, claim.slot, claim.job)

    def _end(self, claim: Claim, reason: str) -> None:
        self.evict(claim, reason, fast=False)

    def _carry_out(self, claim: Claim, instructions: Instructions) -> None:
        claim_id = claim.request.claim_id
        for instruction in instructions:
            if instruction is Do.PUBLISH:
                self._machine.publish(claim.slot)
            elif isinstance(instruction, DaemonEvent):
                self._runtime.emit(instruction)
            elif instruction is Do.CLOSE:
                self._close(claim)
            elif isinstance(instruction, ReviewIn):
                self._next_review.within(claim_id, instruction.seconds)
            elif isinstance(instruction, VacateJob):
                fast, patience, keep_output = instruction
                self._starters.vacate(claim_id, keep_output=keep_output, fast=fast)
                if math.isfinite(patience):
                    self._kill.within(claim_id, patience)
            elif instruction is Do.SUSPEND_JOB:
                self._starters.suspend(claim_id)
                self._report_progress(claim, suspended=True)
            else:
                self._starters.resume(claim_id)
                self._report_progress(claim, suspended=False)

    def _report_progress(self, claim: Claim, *, suspended: bool) -> None:
        claim_id = claim.request.claim_id
        usage = self._state.starters[claim_id].usage
        self._leases.report(claim_id, messages.Progress(claim_id, suspended, usage))

    def _close(self, claim: Claim) -> None:
        claim_id, schedd = claim.request.claim_id, claim.request.schedd
        del self._state.claims[claim_id]
        self._next_review.cancel(claim_id)
        self._starters.forget(claim_id)
        if successor := claim.successor:
            del self._state.preempting[successor.claim_id]
            self._grant(claim.slot, successor)
        else:
            self._machine.free(claim.slot)
        if self._leases.remove(claim_id):
            self._advertiser.after_update(schedd, messages.ClaimEnded(claim_id))
        else:  # No schedd knows of the claim, so none knows that the slot has come free.
            self._advertiser.after_update(schedd, messages.SlotsAvailable(), is_datagram=True)
        self._on_change()
        for key, (request, victims) in list(self._state.joining.items()):
            if claim in victims:
                victims.remove(claim)
            if not victims:
                del self._state.joining[key]
                self._request(request)


@remembered
def _matcher(config: Config) -> Matcher:
    """Machines that have the same settings share what it remembers."""
    return Matcher()


def _reason_to_deny(claim: Claim, stage: messages.Stage) -> str | None:
    if stage.has_started:
        return "the claim has run another job since"
    if claim.slot.phase is not Phase.CLAIMED:
        return "the claim is in use"
    if not claim.slot.ad.boolean("Requirements", target=stage.job):
        return f"{claim.slot.name} no longer accepts the job"
    return None


def _run_of(job: Ad) -> tuple[object, ...]:
    """What tells one run of a job from every other."""
    return job.signature(("clusterid", "procid", "jobruncount"))
