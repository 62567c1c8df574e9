"""From a snapshot and a job to an answer."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from minicondor.classad import Ad, Expr, sources, unparse
from minicondor.durations import format_duration
from minicondor.jobs.codes import SUSPENDED, JobStatus, format_id, id_of
from minicondor.jobs.universes import is_gang, traits_of
from minicondor.scheduling.causes import Cause

from .answer import Answer, Finding, Remedy
from .gang_wait import GangCase
from .limits import limits
from .next_cycle import NextCycle
from .occupancy import WAIT, WAIT_FOR_CHANGE
from .pool_view import PoolView
from .serial import SerialCase
from .snapshot import Snapshot
from .wording import count, listed, printable

_TRANSFERRING = 6
_ALWAYS_READ = ["jobstatus", "user", "accountinggroup", "concurrencylimits", "requirements"]
_ALWAYS_READ += ["lastrejmatchreason"]
_HELD_ON_REQUEST = (1, 15)


def explain(snapshot: Snapshot, job: Ad) -> Answer:
    """`job` is one of the snapshot's."""
    return next(explain_each(snapshot, [job]))


def explain_each(
    snapshot: Snapshot, jobs: Iterable[Ad], *, submitted: bool = True
) -> Iterator[Answer]:
    explainer = _Explainer(snapshot, submitted)
    for job in jobs:
        # Stopping the clock keeps the parts of one answer consistent.
        with sources(lambda: snapshot.now, lambda: 0.5):
            answer = explainer.answer(job)
        yield answer


class _Explainer:
    def __init__(self, snapshot: Snapshot, submitted: bool) -> None:
        self._submitted = submitted
        self._snapshot = snapshot
        self._view = PoolView(snapshot)
        self._cycle = NextCycle(self._view)
        self._cases: dict[tuple[object, ...], SerialCase] = {}
        self._absent = self._absent_machines()

    def answer(self, job: Ad) -> Answer:
        name = format_id(id_of(job))
        if settled := _not_waiting(job, self._snapshot):
            return Answer(name, [settled], printable(f"Job {name} {settled.summary}."), [], [])
        found, takers = self._blockers(job)
        if self._submitted and len(self._view.procs(job)) == 1:
            found = [
                f._replace(remedies=[_with_command(r, name) for r in f.remedies]) for f in found
            ]
        if not self._submitted:
            found = [_unsubmitted(finding) for finding in found]
        if self._absent:
            found = [finding._replace(never=False) for finding in found]
        found.sort(key=lambda finding: not finding.never)
        if found and found[0].never:
            found = [_without_waiting(finding) for finding in found]
        held = next((p for p in self._view.procs(job) if _status(p) == JobStatus.HELD), None)
        if held:
            found = [_held(held), *(f for f in found if f.cause is not Cause.WAITING_FOR_CYCLE)]
        elif not found:
            found = [Finding(Cause.FINISHED, "part of its cluster is leaving the queue")]
        main, *others = found
        details = list(main.details)
        for other in others:
            details += [f"Also, {other.summary}.", *other.details]
        if takers and not any(finding.never for finding in found):
            details.append(_takers(job, main, takers))
        details += [*_past(job), *self._absent, *self._snapshot.unseen]
        summary = printable(_headline(name, main) if self._submitted else _prediction(job, main))
        return Answer(name, found, summary, list(map(printable, details)), takers)

    def _blockers(self, job: Ad) -> tuple[list[Finding], Sequence[str]]:
        view = self._view
        if not view.emptied:
            summary = "the pool has no slots: no startd is reporting to the collector"
            remedy = Remedy("Start one: condor_on -daemon startd. It must be in DAEMON_LIST.")
            return [Finding(Cause.NO_SLOTS, summary, remedies=[remedy]), *limits(view, job)], []
        if is_gang(job):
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

    def _absent_machines(self) -> list[str]:
        """A line on startds that are away. One of them may have the slot that the job needs."""
        expected = self._snapshot.config.integer("MINICONDOR_NODES")
        present = len({slot.string("Machine") for slot in self._snapshot.slots})
        if 0 < present < expected:
            return [f"Only {present} of the pool's {count(expected, 'startd')} are reporting."]
        return []


def _status(job: Ad) -> int:
    return job.integer("JobStatus")


def _not_waiting(job: Ad, snapshot: Snapshot) -> Finding | None:
    status = _status(job)
    if status in (JobStatus.RUNNING, _TRANSFERRING, SUSPENDED):
        where = job.string("AllRemoteHosts") or job.string("RemoteHost")
        doing = "suspended" if status == SUSPENDED else "running"
        return Finding(Cause.RUNNING, f"is {doing}" + (f" on {where}" if where else ""))
    if status in (JobStatus.COMPLETED, JobStatus.REMOVED):
        fate = "has completed" if status == JobStatus.COMPLETED else "has been removed"
        return Finding(Cause.FINISHED, fate)
    traits = traits_of(job)
    # Our own schedd gives such a job a slot, like any other.
    if not traits.takes_slot and status == JobStatus.IDLE and not snapshot.schedd:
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


def _with_command(remedy: Remedy, job: str) -> Remedy:
    if not remedy.edits or "Requirements" in remedy.edits:
        return remedy
    words = [
        word for name, value in remedy.edits.items() for word in (name, unparse(value, old=True))
    ]
    return remedy._replace(text=f"{remedy.text} Or: condor_qedit {shlex.join([job, *words])}")


def _without_waiting(finding: Finding) -> Finding:
    return finding._replace(
        remedies=[r for r in finding.remedies if r not in (WAIT, WAIT_FOR_CHANGE)]
    )


def _unsubmitted(finding: Finding) -> Finding:
    """Drop the advice to hurry the cycle, which cannot help a job that is not queued."""
    return finding._replace(remedies=()) if finding.cause is Cause.WAITING_FOR_CYCLE else finding


def _headline(name: str, main: Finding) -> str:
    if main.cause is Cause.HELD:
        state = "is held"
    elif main.never:
        state = "will never start as things stand"
    elif main.starts_in is not None:
        state = f"starts in {format_duration(main.starts_in)}"
    else:
        state = "cannot start yet"
    return f"Job {name} {state}: {main.summary}."


def _prediction(job: Ad, main: Finding) -> str:
    states = {Cause.HELD: "be held", Cause.WAITING_FOR_CYCLE: "run"}
    state = "never start as things stand" if main.never else states.get(main.cause, "have to wait")
    subject = f"proc {proc}" if (proc := id_of(job)[1]) else "the job"
    return f"If submitted, {subject} would {state}: {main.summary}."
