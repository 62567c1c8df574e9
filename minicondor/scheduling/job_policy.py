"""What a job's own on_exit_* and periodic_* expressions ask for."""

from dataclasses import dataclass

from minicondor.classad import Ad, is_true, unparse
from minicondor.jobs.codes import JobStatus
from minicondor.protocol.queue import Action

_PERIODIC = (
    ("PeriodicHold", Action.HOLD, {JobStatus.IDLE, JobStatus.RUNNING}),
    ("PeriodicRelease", Action.RELEASE, {JobStatus.HELD}),
    ("PeriodicRemove", Action.REMOVE, set(JobStatus) - {JobStatus.REMOVED}),
)


@dataclass(frozen=True, slots=True)
class Ruling:
    action: Action
    reason: str
    subcode: int = 0


def needs_watching(job: Ad) -> bool:
    """Whether the passing of time could change anything for this job."""
    names = ("LeaveJobInQueue", *(name for name, _, _ in _PERIODIC))
    return any(job.get(name, False) is not False for name in names)


def periodic(job: Ad, status: JobStatus) -> Ruling | None:
    for name, action, statuses in _PERIODIC:
        if status in statuses and is_true(job.eval(name)):
            return _ruling(job, name, action)
    return None


def hold_on_exit(job: Ad) -> Ruling | None:
    return _ruling(job, "OnExitHold", Action.HOLD) if is_true(job.eval("OnExitHold")) else None


def reason_to_rerun(job: Ad) -> str | None:
    return None if job.boolean("OnExitRemove", True) else _explain(job, "OnExitRemove", "FALSE")


def _ruling(job: Ad, name: str, action: Action) -> Ruling:
    reason = job.string(f"{name}Reason") or _explain(job, name, "TRUE")
    return Ruling(action, reason, job.integer(f"{name}SubCode"))


def _explain(job: Ad, name: str, value: str) -> str:
    text = unparse(job[name], old=True)
    return f"The job attribute {name} expression '{text}' evaluated to {value}"
