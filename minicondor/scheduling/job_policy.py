"""What a job's on_exit_* and periodic_* expressions, and the pool's SYSTEM_PERIODIC_*, ask for."""

from dataclasses import dataclass

from minicondor.classad import Ad, evaluate, is_true, unparse
from minicondor.config import Config
from minicondor.config.values import remembered
from minicondor.jobs.codes import HoldCode, JobStatus
from minicondor.protocol.queue import Action

_PARTS = ("REASON", "SUBCODE")
_PERIODIC = (
    ("PeriodicHold", Action.HOLD, {JobStatus.IDLE, JobStatus.RUNNING}),
    ("PeriodicRelease", Action.RELEASE, {JobStatus.HELD}),
    ("PeriodicRemove", Action.REMOVE, set(JobStatus) - {JobStatus.REMOVED}),
)
_WATCHED = ("leavejobinqueue", *(name.lower() for name, _, _ in _PERIODIC))


@dataclass(frozen=True, slots=True)
class Ruling:
    action: Action
    reason: str
    code: int
    subcode: int


def needs_watching(job: Ad) -> bool:
    """Whether the passing of time could change anything for this job."""
    return not {job.find(key) for key in _WATCHED} <= {None, False}


@remembered
def has_system_policy(config: Config) -> bool:
    return any(config.expr(_system_knob(name)) for name, _, _ in _PERIODIC)


def periodic(job: Ad, status: JobStatus, config: Config) -> Ruling | None:
    for name, action, statuses in _PERIODIC:
        if status not in statuses:
            continue
        if is_true(job.eval(name)):
            return _ruling(job, name, action)
        knob = _system_knob(name)
        if (expr := config.expr(knob)) and is_true(evaluate(expr, job)):
            told = Ad({part: config.expr(f"{knob}_{part}") or False for part in _PARTS}, job)
            fired = f"The system macro {knob} expression '{config.text(knob)}' evaluated to TRUE"
            reason = told.string("REASON") or fired
            return Ruling(action, reason, HoldCode.SYSTEM_POLICY, told.integer("SUBCODE"))
    return None


def _system_knob(attribute: str) -> str:
    return f"SYSTEM_PERIODIC_{attribute.removeprefix('Periodic').upper()}"


def hold_on_exit(job: Ad) -> Ruling | None:
    return _ruling(job, "OnExitHold", Action.HOLD) if is_true(job.eval("OnExitHold")) else None


def reason_to_rerun(job: Ad) -> str | None:
    return None if job.boolean("OnExitRemove", True) else _explain(job, "OnExitRemove", "FALSE")


def _ruling(job: Ad, name: str, action: Action) -> Ruling:
    reason = job.string(f"{name}Reason") or _explain(job, name, "TRUE")
    return Ruling(action, reason, HoldCode.JOB_POLICY, job.integer(f"{name}SubCode"))


def _explain(job: Ad, name: str, value: str) -> str:
    text = unparse(job[name], old=True)
    return f"The job attribute {name} expression '{text}' evaluated to {value}"
