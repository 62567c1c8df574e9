"""The state machine of one claim on one slot, from its grant to its end.

Its states are the slot's, in `slot_states`. Each public method is an event, and yields the
instructions that follow from it. The caller carries out each before it takes the next.

Policy is looked at when something changes, and every POLLING_INTERVAL only if it reads the clock
or has something to do.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from minicondor.classad import Ad, Reads, Stored
from minicondor.events.records import ClaimEnding, DaemonEvent, Evicting
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.endings import Failure
from minicondor.jobs.usage import Usage, note_disk_and_cpu, note_memory
from minicondor.protocol.claims import RequestClaim
from minicondor.runtime.moments import Moment

from . import occupant
from .drain_costs import JobOutlook
from .policy import Policy
from .slot import Slot
from .slot_states import PREEMPTING, Phase, Situation, decide


class Do(Enum):
    PUBLISH = auto()
    """The slot's ad has changed."""
    SUSPEND_JOB = auto()
    RESUME_JOB = auto()
    CLOSE = auto()
    """The claim is over and its job is gone."""


class VacateJob(NamedTuple):
    """Signal the job, and call `vacate_time_is_up` if it is still there after `patience`."""

    fast: bool
    patience: float
    keep_output: bool = False


class ReviewIn(NamedTuple):
    seconds: float


@dataclass(slots=True)
class Retirement:
    """The terms on which a claim leaves a machine that is being drained."""

    last_end: Moment
    """When the longest retirement on the machine ends. No job is signalled early before that."""
    is_peaceful: bool = False
    is_cut_short: bool = False


Instructions = Iterator[Do | VacateJob | ReviewIn | DaemonEvent]

_LONGEST_REVIEW = 2.0**31
_COUNTING = (Phase.BUSY, Phase.RETIRING)
"""The phases in which a job's run time grows."""


@dataclass(eq=False, slots=True)
class Claim:
    request: RequestClaim
    slot: Slot
    shown: dict[str, Stored]
    """The attributes of the slot's ad that hold for the whole claim."""
    job: Ad
    """The one that runs, or else the last that the claim was meant for."""
    granted_at: Moment
    job_attrs: Sequence[str] = ()
    """Those of the job that the slot's ad shows."""
    update_interval: float = 0.0
    """The collector sees the job's run time grow in steps of this, or with 0 steadily."""
    running: JobId | None = None
    successor: RequestClaim | None = None
    """A better claim that waits for the slot."""
    successor_shown: dict[str, Stored] = field(default_factory=dict)
    evicted: bool = False
    """PREEMPT has been true, which cannot be taken back."""
    hold: Failure | None = None
    """Why the evicted job is to be held, if it is."""
    paused: bool = False
    """Its user has suspended the job."""
    rank: float = 0.0
    started: int = 0
    ran: float = 0.0
    """The job's run time up to `since`, which is when the slot last changed its phase."""
    since: Moment = 0.0
    retires_at: int | None = None
    retirement: Retirement | None = None
    is_backfill: bool = False
    """It was granted during the present drain."""

    # What the slot's ad shows

    @property
    def is_contested(self) -> bool:
        return self.successor is not None

    @property
    def _is_leaving(self) -> bool:
        return bool(self.successor or self.evicted or self.retirement)

    def outlook(self, policy: Policy, now: float) -> JobOutlook:
        """In whole seconds, so that jobs with the same retirement time cost exactly the same."""
        ran = int(self._run_time(now))
        left = max(policy.retirement(Reads(), less_vacating=False) - ran, 0)
        return JobOutlook(self.slot.fixed.integer("Cpus"), ran, left, policy.vacate_time())

    def attributes(self) -> dict[str, Stored]:
        shown = {name: self.job[name] for name in self.job_attrs if name in self.job}
        shown |= {**self.shown, **self.successor_shown, "CurrentRank": self.rank}
        if self.running:
            shown |= occupant.of_job(self.job, self.running, self.started)
            shown["TotalJobRunTime"] = int(self.ran)
            if self.slot.phase in _COUNTING:
                shown["TotalJobRunTime"] = occupant.growing_run_time(self._seconds_stopped)
            if self.retires_at is not None:
                shown["RetirementTimeRemaining"] = occupant.shrinking_retirement(self.retires_at)
        return shown

    def as_last_sent(self) -> dict[str, Stored]:
        if not (self.update_interval and self.running and self.slot.phase in _COUNTING):
            return {}
        times = self._seconds_stopped, math.ceil(self.update_interval)
        return {"TotalJobRunTime": occupant.run_time_at_last_update(*times)}

    @property
    def _seconds_stopped(self) -> int:
        return int(self.since - self.started - self.ran)

    def reusable_for(self, policy: Policy, now: float) -> float:
        """For how long the claim may take another job, once the one that it has is gone."""
        if self._is_leaving or self.slot.phase in PREEMPTING:
            return 0
        return self.granted_at + policy.worklife() - now

    # Events

    def granted(self, policy: Policy, now: float) -> Instructions:
        self.slot.occupant = self
        return self._move(Phase.CLAIMED, policy, now)

    def activated(self, job: Ad, policy: Policy, now: float) -> Instructions:
        """A job is being staged. `policy` is already that for the new job."""
        self.job, self.running, self.paused = job, id_of(job), False
        self.started, self.ran = int(now), 0.0
        yield from self._move(Phase.BUSY, policy, now)
        yield from self._plan_review(policy, now)

    def backdated(self, granted: float, started: float, policy: Policy, now: float) -> Instructions:
        self.granted_at, self.slot.entered_state = granted, int(granted)
        self.started = self.slot.entered_activity = int(started)
        self.ran, self.since = now - self.started, now
        return self.changed(policy, now)

    def job_measured(self, usage: Usage) -> None:
        """Call `changed` next, with the policy for the job as it now is."""
        self.job = self.job.copy()
        note_disk_and_cpu(self.job, usage)
        if usage.resident_kib:
            note_memory(self.job, usage.resident_kib)

    def job_gone(self, policy: Policy, now: float) -> Instructions:
        self.running, self.slot.rendered = None, None
        if self.slot.phase in PREEMPTING:
            yield Do.CLOSE
        elif self._is_leaving:
            yield from self.review(policy, now)
        else:
            yield from self._move(Phase.CLAIMED, policy, now)
            yield from self._plan_review(policy, now)

    def vacate(self, policy: Policy, now: float, *, keep_output: bool, fast: bool) -> Instructions:
        """The schedd wants the job stopped, and keeps the claim."""
        if self.running:
            if self.slot.phase is Phase.SUSPENDED:
                yield from self._enter(Phase.BUSY, policy, now)
            yield VacateJob(fast, policy.vacate_time(), keep_output)

    def pause(self, paused: bool, policy: Policy, now: float) -> Instructions:
        self.paused = paused
        able = _COUNTING if paused else (Phase.SUSPENDED,)
        if self.running and self.slot.phase in able:
            yield from self._enter(Phase.SUSPENDED if paused else Phase.BUSY, policy, now)
            yield from self.review(policy, now)

    def outranked(self, by: RequestClaim | None, policy: Policy, now: float) -> Instructions:
        """A better claim waits for the slot or, with None, has stopped waiting."""
        self.successor_shown = occupant.of_successor(by, self.slot.ad) if by else {}
        self.successor = by
        return self.changed(policy, now)

    def changed(self, policy: Policy, now: float) -> Instructions:
        """Something that the slot's ad shows has changed."""
        yield from self._show(policy, now)
        yield from self.review(policy, now)

    def end(self, reason: str, policy: Policy, now: float, *, fast: bool = False) -> Instructions:
        if self.slot.phase not in PREEMPTING:
            yield ClaimEnding(self.slot.name, reason)
            yield from self._enter(Phase.KILLING if fast else Phase.VACATING, policy, now)
            if not self.running:
                yield Do.CLOSE
        elif fast and self.slot.phase is Phase.VACATING:
            yield from self._enter(Phase.KILLING, policy, now)

    def vacate_time_is_up(self, policy: Policy, now: float) -> Instructions:
        if self.slot.phase is Phase.VACATING:
            yield from self._enter(Phase.KILLING, policy, now)
        else:
            yield VacateJob(fast=True, patience=math.inf)

    def review(self, policy: Policy, now: float) -> Instructions:
        """Apply the policy."""
        if self.running:
            phase, evicted = self._decide(policy, now, Reads())
            if evicted and not self.evicted:
                self.evicted, self.hold = True, policy.hold()
                yield Evicting(self.slot.name, "PREEMPT is true")
            if phase is not self.slot.phase:
                yield from self._enter(phase, policy, now)
        elif reason := self._reason_to_end(policy):
            yield from self.end(reason, policy, now)
            return
        yield from self._plan_review(policy, now)

    # Transitions

    def _reason_to_end(self, policy: Policy) -> str | None:
        """For a claim that has no job."""
        if self.successor:
            return "a better claim wants the slot"
        if self.evicted:
            return "PREEMPT is true"
        if self.retirement:
            return "the machine is draining"
        return "START is false" if policy.refuses_job(Reads()) else None

    def _decide(self, policy: Policy, now: float, reads: Reads) -> tuple[Phase, bool]:
        def holds(knob: str) -> bool:
            return not (knob == "CONTINUE" and self.paused) and policy.holds(knob, reads)

        retired = self._retirement_left(policy, now, reads) <= 0
        outranked = self.is_contested or self.retirement is not None
        return decide(Situation(self.slot.phase, self.evicted, outranked, retired), holds)

    def _retirement_left(self, policy: Policy, now: float, reads: Reads) -> float:
        """The seconds until the job is to be signalled, if it has to leave."""
        left = policy.retirement(reads, less_vacating=True) - self._run_time(now)
        terms = self.retirement
        if terms is None or self.successor or self.evicted:
            return left
        if terms.is_peaceful or terms.is_cut_short:
            return math.inf if terms.is_peaceful else 0
        promised = policy.retirement(reads, less_vacating=False) - self._run_time(now)
        return min(promised, max(left, terms.last_end - policy.vacate_time() - now))

    def _run_time(self, now: float) -> float:
        return round(self.ran + now - self.since, 3) if self.slot.phase in _COUNTING else self.ran

    def _plan_review(self, policy: Policy, now: float) -> Instructions:
        reads = Reads()
        if self.running:
            pending = self._decide(policy, now, reads) != (self.slot.phase, self.evicted)
        else:
            pending = policy.refuses_job(reads)
        if pending or reads.volatile:
            yield ReviewIn(policy.poll_interval())
        if self.slot.phase is Phase.RETIRING:
            left = self._retirement_left(policy, now, reads)
            yield ReviewIn(min(max(left, 0.001), _LONGEST_REVIEW))

    def _enter(self, phase: Phase, policy: Policy, now: float) -> Instructions:
        """Move the slot, and do to the job what the new phase means for it."""
        if self.running and self.slot.phase is Phase.SUSPENDED:
            yield Do.RESUME_JOB
        yield from self._move(phase, policy, now)
        if self.running and phase is Phase.SUSPENDED:
            yield Do.SUSPEND_JOB
        elif self.running and phase in PREEMPTING:
            yield VacateJob(phase is Phase.KILLING, policy.vacate_time())

    def _move(self, phase: Phase, policy: Policy, now: float) -> Instructions:
        self.ran, self.since = self._run_time(now), now
        yield self.slot.enter(phase, now, self.running)
        yield from self._show(policy, now)

    def _show(self, policy: Policy, now: float) -> Instructions:
        before, self.slot.rendered = (self.rank, self.retires_at), None
        self.rank, self.retires_at = policy.rank(), None
        if self.running and self.slot.phase in _COUNTING:
            left = policy.retirement(Reads(), less_vacating=False) - self._run_time(now)
            self.retires_at = int(now + left) if left > 0 else None
        # The policy may have had the ad rendered, with the old rank and either time or none.
        if self.retires_at or before != (self.rank, None):
            self.slot.rendered = None
        yield Do.PUBLISH
