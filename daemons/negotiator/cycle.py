"""One cycle's steps: survey the collector, ask each schedd for requests, plan, and grant."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.config.schedd_name import schedds
from minicondor.events.records import Matched, Rejected, ScheddTimedOut
from minicondor.jobs.codes import JobId, id_of
from minicondor.protocol.message import COLLECTOR
from minicondor.protocol.negotiation import GetRequests, Grant, Match, Requests
from minicondor.protocol.updates import SlotChanges
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.moments import Moment
from minicondor.scheduling.cycle import CyclePlan, GroupStanding, plan_cycle
from minicondor.scheduling.limits import limits_of
from minicondor.scheduling.matching import Matcher
from minicondor.scheduling.negotiation import CycleView, expected_usage, matcher_for
from minicondor.scheduling.policy import negotiator_policy
from minicondor.scheduling.slot_table import KnownSlot, SlotTable, Usage
from minicondor.states import require

from ..slot_mirror import SlotMirror
from .accountant import Accountant


class CyclePhase(Enum):
    BETWEEN_CYCLES = auto()
    SURVEYING = auto()
    """It waits for the collector's SlotChanges."""
    COLLECTING = auto()
    """It waits for the schedds' Requests."""


@dataclass(slots=True)
class _Outstanding:
    """A match that may not have reached the startd, or whose claim has not reached us."""

    schedd: str
    slot: KnownSlot
    """As it will be once claimed."""
    expires: Moment


@dataclass(slots=True)
class CycleState:
    matcher: Matcher
    step: CyclePhase = CyclePhase.BETWEEN_CYCLES
    mirror: SlotMirror = field(default_factory=SlotMirror)
    slots: SlotTable = field(default_factory=SlotTable)
    is_stale: bool = False
    """The slots were chosen by an earlier NEGOTIATOR_SLOT_CONSTRAINT."""
    outstanding: dict[str, _Outstanding] = field(default_factory=dict)
    significant: tuple[str, ...] = ()
    idle: dict[str, dict[str, int]] = field(default_factory=dict)
    """By schedd and submitter, the idle jobs as the cycle began."""
    bystanders: list[str] = field(default_factory=list)
    advertised: dict[str, int] = field(default_factory=dict)
    answers: dict[str, Requests] = field(default_factory=dict)
    groups: Mapping[str, GroupStanding] = field(default_factory=dict)
    """As the last cycle found them."""

    def __reduce__(self) -> tuple[object, ...]:
        """Leave the slots out of an export between cycles, as the next survey brings them all."""
        is_between = self.step is CyclePhase.BETWEEN_CYCLES
        kept = replace(self, mirror=SlotMirror(), slots=SlotTable()) if is_between else self
        return CycleState, tuple(getattr(kept, each.name) for each in fields(kept))


class Cycles:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        state: CycleState,
        accountant: Accountant,
        on_end: Callable[[dict[str, int], bool], None],
    ) -> None:
        """`on_end` gets a finished cycle's figures, by HTCondor's names for them."""
        self._runtime = runtime
        self._config = config
        self._state = state
        self._accountant = accountant
        self._on_end = on_end
        self._timeout = Alarm(runtime, "schedds' time is up", self._time_is_up)
        runtime.serve({SlotChanges: self._surveyed, Requests: self._answered})

    def begin(self) -> None:
        state = self._state
        if state.is_stale:
            state.mirror, state.slots, state.is_stale = SlotMirror(), SlotTable(), False
        state.step = CyclePhase.SURVEYING
        self._runtime.tell(COLLECTOR, state.mirror.survey(self._runtime.name))

    def reconfigure(self) -> None:
        state = self._state
        state.matcher = matcher_for(negotiator_policy(self._config))
        state.is_stale = True

    def link_lost(self, daemon: str) -> bool:
        """Give up the cycle if it was waiting for this daemon, and say whether it was."""
        state = self._state
        # A schedd that has restarted knows nothing of the matches that it was granted.
        state.outstanding = {k: m for k, m in state.outstanding.items() if m.schedd != daemon}
        awaited = {CyclePhase.SURVEYING: (COLLECTOR,), CyclePhase.COLLECTING: tuple(state.idle)}
        if daemon not in awaited.get(state.step, ()):
            return False
        state.step = CyclePhase.BETWEEN_CYCLES
        self._timeout.cancel()
        return True

    def check(self) -> None:
        state, recounted = self._state, Usage()
        for slot in state.slots.slots.values():
            recounted.count(slot)
        usage = state.slots.usage
        require(usage.held == recounted.held, "each submitter is charged for the slots they hold")
        require(usage.limits == recounted.limits, "each limit is charged for its claims")
        require(state.mirror.names.keys() >= state.slots.slots.keys(), "every slot is mirrored")

    def _surveyed(self, changes: SlotChanges) -> None:
        state, policy = self._state, negotiator_policy(self._config)
        for name, entry in state.mirror.take(changes):
            if entry and policy.sees(entry.ad):
                state.slots.put(name, KnownSlot(entry.ad, entry.claim_ids))
            else:
                state.slots.remove(name)
        self._forget_settled_matches()
        self._accountant.observe(self._held())
        state.idle, state.bystanders, state.advertised = {}, [], {}
        for schedd, submitter, idle, running in sorted(changes.submitters):
            state.advertised[submitter] = state.advertised.get(submitter, 0) + idle + running
            if idle:
                state.idle.setdefault(schedd, {})[submitter] = idle
            else:
                state.bystanders.append(submitter)
        if state.idle:
            self._ask()
        elif policy.groups.are_used:
            self._plan()
        else:
            self._end(CyclePlan())

    def _forget_settled_matches(self) -> None:
        """Forget a match once its slot no longer offers the claim id, or it has timed out."""
        state, now = self._state, self._runtime.now()
        state.outstanding = {
            claim_id: match
            for claim_id, match in state.outstanding.items()
            if match.expires > now
            and (slot := state.slots.slots.get(match.slot.ad.string("Name")))
            and claim_id in slot.claim_ids
        }

    def _outstanding_slots(self) -> dict[str, KnownSlot]:
        return {claim_id: match.slot for claim_id, match in self._state.outstanding.items()}

    def _held(self) -> dict[str, tuple[int, float]]:
        return expected_usage(self._state.slots, self._outstanding_slots()).held

    def _ask(self) -> None:
        state = self._state
        state.step, state.answers = CyclePhase.COLLECTING, {}
        for schedd, submitters in state.idle.items():
            self._runtime.tell(schedd, GetRequests(tuple(submitters), state.significant))
        if len(schedds(self._config)) > 1:
            self._timeout.set(negotiator_policy(self._config).schedd_timeout)

    def _time_is_up(self) -> None:
        """Plan with the answers so far, so that a schedd that hangs does not stop the others."""
        state = self._state
        for schedd in [schedd for schedd in state.idle if schedd not in state.answers]:
            self._runtime.emit(ScheddTimedOut(schedd))
            del state.idle[schedd]
        self._plan()

    def _answered(self, answer: Requests) -> None:
        state = self._state
        if state.step is not CyclePhase.COLLECTING or answer.schedd not in state.idle:
            return
        state.answers[answer.schedd] = answer
        if len(state.answers) == len(state.idle):
            self._timeout.cancel()
            self._plan()

    def _plan(self) -> None:
        state, view = self._state, self._view()
        state.matcher.forget_old_jobs(len(view.requests))
        plan = plan_cycle(negotiator_policy(self._config), view, state.matcher)
        if plan.significant.issubset(state.significant):
            self._carry_out(plan, view)
        else:
            state.significant = tuple(sorted(plan.significant.union(state.significant)))
            self._ask()

    def _view(self) -> CycleView:
        state = self._state
        answers = [state.answers[schedd] for schedd in state.idle]
        return CycleView(
            self._runtime.now(),
            state.slots,
            self._accountant.accounts,
            [name for submitters in state.idle.values() for name in submitters],
            [request for answer in answers for request in answer.requests],
            {answer.schedd: (answer.running, answer.max_running) for answer in answers},
            self._outstanding_slots(),
            state.bystanders,
            state.advertised,
        )

    def _carry_out(self, plan: CyclePlan, view: CycleView) -> None:
        rejected: dict[str, list[tuple[JobId, str]]] = {}
        for request, rejection in plan.rejections:
            self._runtime.emit(Rejected(request, rejection), view)
            if reason := rejection.last_rej_match_reason:
                rejected.setdefault(request.schedd, []).append((id_of(request.job), reason))
        expires = view.now + negotiator_policy(self._config).match_timeout
        grants: dict[str, list[Match]] = {}
        for match in sorted(plan.matches, key=lambda match: match.submitter):
            grants.setdefault(match.schedd, []).append(match)
            outstanding = _Outstanding(match.schedd, _once_claimed(match), expires)
            self._state.outstanding[match.claim_id] = outstanding
            self._runtime.emit(
                Matched(id_of(match.job), match.slot.string("Name"), match.submitter)
            )
        for schedd in grants | rejected:
            matches, rejections = tuple(grants.get(schedd, ())), tuple(rejected.get(schedd, ()))
            self._runtime.tell(schedd, Grant(matches, schedd in plan.satisfied, rejections))
        if grants:
            held = self._held().items()
            self._accountant.observe({name: (n, plan.in_use[name]) for name, (n, _) in held})
        self._end(plan)

    def _end(self, plan: CyclePlan) -> None:
        state = self._state
        state.step, state.answers, state.groups = CyclePhase.BETWEEN_CYCLES, {}, plan.groups
        self._on_end(
            {
                "Matches": len(plan.matches),
                "Rejections": len(plan.rejections),
                "NumJobsConsidered": len(plan.matches) + len(plan.rejections),
                "NumIdleJobs": sum(sum(counts.values()) for counts in state.idle.values()),
                "NumSchedulers": len(state.idle),
                "ActiveSubmitterCount": sum(map(len, state.idle.values())),
                "TotalSlots": len(state.slots.slots),
                "TrimmedSlots": plan.offered,
                "CandidateSlots": plan.offered,
            },
            plan.is_unfinished,
        )


def _once_claimed(match: Match) -> KnownSlot:
    limits = limits_of(match.job, match.slot)
    claim = {"PreemptingAccountingGroup": match.submitter, "PreemptingConcurrencyLimits": limits}
    return KnownSlot(Ad(claim, match.slot))
