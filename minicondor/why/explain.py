"""From a snapshot and a job to an answer."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from minicondor.classad import Ad, Expr, unparse
from minicondor.config.user_maps import maps_of
from minicondor.durations import format_duration
from minicondor.jobs.codes import IN_A_RUN, SUSPENDED, HoldCode, JobStatus, format_id, id_of
from minicondor.jobs.factories import is_factory
from minicondor.jobs.universes import is_gang, traits_of
from minicondor.plurals import count
from minicondor.scheduling.causes import Cause
from minicondor.streams import printable

from . import dags, deferred
from .answer import Answer, Finding, Remedy
from .clock import clock_stopped_at
from .limits import limits
from .local import local_finding
from .missing_slots import MissingSlots
from .next_cycle import NextCycle
from .pool_view import PoolView
from .serial import SerialCase
from .site_rules import as_allowed
from .snapshot import Snapshot
from .timing import with_own_policy
from .uncounted import with_uncounted
from .wording import listed

_ALWAYS_READ = (
    *("jobstatus", "user", "accountinggroup", "concurrencylimits", "requirements"),
    "lastrejmatchreason",
)
_HELD_ON_REQUEST = (HoldCode.USER_REQUEST, HoldCode.SUBMITTED_ON_HOLD)


def explain(snapshot: Snapshot, job: Ad) -> Answer:
    """`job` is one of the snapshot's."""
    return next(explain_each(snapshot, [job]))


def explain_each(
    snapshot: Snapshot, jobs: Iterable[Ad], *, submitted: bool = True
) -> Iterator[Answer]:
    explainer = _Explainer(snapshot, submitted)
    for job in jobs:
        # Stopping the clock keeps the parts of one answer consistent.
        with clock_stopped_at(snapshot.now), maps_of(lambda: snapshot.config):
            answer = explainer.answer(job)
        yield answer


class _Explainer:
    def __init__(self, snapshot: Snapshot, submitted: bool) -> None:
        self._submitted = submitted
        self._missing = MissingSlots(snapshot)
        self._snapshot = snapshot._replace(slots=self._missing.seen)
        self._view = PoolView(self._snapshot)
        self._cycle = NextCycle(self._view)
        self._cases: dict[tuple[object, ...], SerialCase] = {}
        self._is_uniform: dict[tuple[int, tuple[str, ...]], bool] = {}

    def answer(self, job: Ad) -> Answer:
        name = format_id(id_of(job))
        if dags.is_running_dag(job):
            return dags.dag_answer(job, self._snapshot.jobs, self.answer)
        if dags.is_failed_dag(job):
            return dags.failed_answer(job)
        if settled := _not_waiting(job, self._snapshot):
            return Answer(name, [settled], printable(f"Job {name} {settled.summary}."), [], [])
        found, takers = self._findings(job)
        main, *others = found
        details = list(main.details)
        for other in others:
            details += [f"Also, {other.summary}.", *other.details]
        if main.cause is Cause.WAITING_FOR_CYCLE and not self._submitted:
            details.append("A submit asks for a cycle, so it seldom waits for the periodic one.")
        if takers and not any(finding.never for finding in found):
            details.append(_takers(job, main, takers))
        details += [*_past(job), *self._missing.lines, *self._snapshot.unseen]
        state = _state(name, main) if self._submitted else _prediction(job, main)
        summary = printable(_hedged(state, main, job, self._snapshot))
        return Answer(name, found, summary, list(map(printable, details)), takers)

    def _findings(self, job: Ad) -> tuple[list[Finding], Sequence[str]]:
        """What keeps a job waiting, the main thing first, and the slots that would take it now."""
        found, takers = self._blockers(deferred.without_window(job))
        if timed := deferred.outside_window(job, self._snapshot.now):
            found, takers = [timed, *(finding for finding in found if finding.never)], []
        elif found:
            found += deferred.yet_to_come(job, self._snapshot.now)
        found = [finding._replace(remedies=self._advice(job, finding)) for finding in found]
        if self._missing.may_return and not traits_of(job).runs_beside_schedd:
            found = [finding._replace(never=False) for finding in found]
        found.sort(key=lambda finding: not finding.never)
        if found and found[0].never:
            found = [_without_waiting(finding) for finding in found]
        held = next((p for p in self._view.procs(job) if _status(p) == JobStatus.HELD), None)
        if held:
            found = [_held(held), *(finding for finding in found if finding.never)]
        elif not found:
            found = [Finding(Cause.FINISHED, "part of its cluster is leaving the queue")]
        elif not found[0].never:
            found[0] = with_uncounted(found[0], self._view, job, has_takers=bool(takers))
            found[0] = with_own_policy(found[0], self._view, job)
        return found, takers

    def _advice(self, job: Ad, finding: Finding) -> list[Remedy]:
        """Those of a finding's remedies that this user can follow, with their commands."""
        view = self._view
        remedies = [as_allowed(each, job, view.schedd.config) for each in finding.remedies]
        if not self._submitted:
            # Hurrying the cycle cannot help a job that is not queued.
            return [] if finding.cause is Cause.WAITING_FOR_CYCLE else remedies
        if len(view.procs(job)) > 1:
            return remedies
        return [self._with_command(remedy, job) for remedy in remedies]

    def _with_command(self, remedy: Remedy, job: Ad) -> Remedy:
        if not remedy.edits or "Requirements" in remedy.edits:
            return remedy
        words = [self._target(job, tuple(map(str.lower, remedy.edits)))]
        for name, value in remedy.edits.items():
            words += [name, unparse(value, old=True)]
        return remedy._replace(text=f"{remedy.text} Or: condor_qedit {shlex.join(words)}")

    def _target(self, job: Ad, edited: tuple[str, ...]) -> str:
        """What to name in condor_qedit: the whole cluster, if its procs all need the same edit."""
        cluster = id_of(job)[0]
        if (cluster, edited) not in self._is_uniform:
            procs = self._view.clusters.get(cluster) or [job]
            names = (*edited, "jobstatus", "requirements", *self._view.matcher.job_attributes)
            kinds = {proc.signature(names) for proc in procs}
            total = job.integer("TotalSubmitProcs") or id_of(procs[-1])[1] + 1
            is_all = len(procs) == total or not self._snapshot.all_rivals or is_factory(job)
            self._is_uniform[cluster, edited] = len(procs) > 1 and len(kinds) == 1 and is_all
        return str(cluster) if self._is_uniform[cluster, edited] else format_id(id_of(job))

    def _blockers(self, job: Ad) -> tuple[list[Finding], Sequence[str]]:
        view = self._view
        if traits_of(job).runs_beside_schedd:
            return [local_finding(view, job)], []
        if not view.emptied:
            return [self._missing.no_slots(), *limits(view, job)], []
        if is_gang(job):
            from .gang_wait import GangCase

            gang = GangCase(view, self._cycle, job)
            return gang.findings(), gang.takers()
        case = self._serial(job)
        return list(case.findings(job)), case.names

    def _serial(self, job: Ad) -> SerialCase:
        """The case for a job. Jobs that agree on all that matching has read share one."""

        def key() -> tuple[object, ...]:
            read = self._view.matcher.job_attributes
            requirements = job.get("Requirements")
            named = sorted(requirements.references()) if isinstance(requirements, Expr) else ()
            return read, *job.signature((*_ALWAYS_READ, *read, *named))

        case = self._cases.get(key())
        if case is None:
            case = SerialCase(self._view, self._cycle, job)
            self._cases[key()] = case
        return case


def _status(job: Ad) -> int:
    return job.integer("JobStatus")


def _not_waiting(job: Ad, snapshot: Snapshot) -> Finding | None:
    status = _status(job)
    if status == JobStatus.RUNNING and (waiting := deferred.waiting_on_slot(job, snapshot.now)):
        return waiting
    if status in IN_A_RUN:
        where = job.string("AllRemoteHosts") or job.string("RemoteHost")
        doing = "suspended" if status == SUSPENDED else "running"
        return Finding(Cause.RUNNING, f"is {doing}" + (f" on {where}" if where else ""))
    if status in (JobStatus.COMPLETED, JobStatus.REMOVED):
        fate = "has completed" if status == JobStatus.COMPLETED else "has been removed"
        return Finding(Cause.FINISHED, fate)
    traits = traits_of(job)
    is_grid = not (traits.takes_slot or traits.runs_beside_schedd)
    # Our own schedd gives such a job a slot, like any other.
    if is_grid and status == JobStatus.IDLE and not snapshot.schedd:
        summary = f"is in the {traits.name} universe, where the schedd starts jobs without a slot"
        return Finding(Cause.NEEDS_NO_SLOT, summary)
    return None


def _held(job: Ad) -> Finding:
    name = format_id(id_of(job))
    details = []
    if "HoldReasonCode" in job:
        code, subcode = job.integer("HoldReasonCode"), job.integer("HoldReasonSubCode")
        details.append(f"Job {name} has HoldReasonCode {code} and HoldReasonSubCode {subcode}.")
    reason = job.string("HoldReason").rstrip(". \n") or "no reason is recorded"
    asked = job.integer("HoldReasonCode") in _HELD_ON_REQUEST
    first = "Release it" if asked else "Put right what the reason names, and then"
    remedy = Remedy(f"{first}: condor_release {name}")
    if job.integer("HoldReasonCode") == HoldCode.SPOOLING_INPUT:
        remedy = Remedy(f"Wait. If its submit was interrupted: condor_rm {name}, and submit again.")
    return Finding(Cause.HELD, reason, details, [remedy])


def _takers(job: Ad, main: Finding, takers: Sequence[str]) -> str:
    what = "one of its nodes" if is_gang(job) else "it"
    unless = "" if main.cause is Cause.WAITING_FOR_CYCLE or is_gang(job) else "Otherwise, "
    return f"{unless}{count(len(takers), 'slot')} would take {what} now: {listed(takers)}."


def _past(job: Ad) -> list[str]:
    lines = []
    if starts := job.integer("NumJobStarts"):
        lines.append(
            f"It has started before, and come back to the queue: NumJobStarts is {starts}."
        )
    reason = job.string("LastRejMatchReason").strip()
    if reason and reason != "no match found":
        lines.append(f"The negotiator's last word on it (LastRejMatchReason): {reason[:200]}.")
    return lines


def _without_waiting(finding: Finding) -> Finding:
    return finding._replace(remedies=[each for each in finding.remedies if not each.is_to_wait])


def _state(name: str, main: Finding) -> str:
    if main.cause is Cause.HELD:
        return f"Job {name} is held"
    if main.never:
        return f"Job {name} will never start as things stand"
    if main.starts_in is not None:
        return f"Job {name} starts in {format_duration(main.starts_in)}"
    return f"Job {name} cannot start yet"


def _prediction(job: Ad, main: Finding) -> str:
    states = {Cause.HELD: "be held", Cause.WAITING_FOR_CYCLE: "run", Cause.NEEDS_NO_SLOT: "run"}
    state = "never start as things stand" if main.never else states.get(main.cause, "have to wait")
    subject = f"proc {proc}" if (proc := id_of(job)[1]) else "the job"
    return f"If submitted, {subject} would {state}"


def _hedged(state: str, main: Finding, job: Ad, snapshot: Snapshot) -> str:
    """The first sentence. For another pool than ours, it admits that not all was seen."""
    hedge, knows_quotas = snapshot.hedge, snapshot.knows_pool
    if not hedge or main.cause is Cause.HELD:
        return f"{state}: {main.summary}."
    doubt = ""
    if main.cause is Cause.WAITING_FOR_CYCLE:
        group = "" if knows_quotas else job.string("AcctGroup")
        suspect = f"a quota of its group {group}" if group else "something that was not seen"
        doubt = f", unless {suspect} holds it back"
    return f"{state}, {hedge}: {main.summary}{doubt}."
