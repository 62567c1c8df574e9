"""What a job's on_exit_* and periodic_* expressions, and the pool's SYSTEM_PERIODIC_*, ask for."""

import re

from minicondor.classad import Ad, evaluate, is_true, parse, unparse
from minicondor.config import Config
from minicondor.config.values import remembered
from minicondor.jobs.actions import Action
from minicondor.jobs.codes import HoldCode, JobStatus
from minicondor.jobs.universes import traits_of
from minicondor.records import frozen

_PARTS = ("REASON", "SUBCODE")
_PERIODIC = (
    ("PeriodicHold", Action.HOLD, {JobStatus.IDLE, JobStatus.RUNNING}),
    ("PeriodicRelease", Action.RELEASE, {JobStatus.HELD}),
    ("PeriodicRemove", Action.REMOVE, set(JobStatus) - {JobStatus.REMOVED}),
    ("PeriodicVacate", Action.VACATE, {JobStatus.RUNNING}),
)
_DURATIONS = {
    "AllowedJobDuration": ("job", "JobCurrentStartDate", HoldCode.JOB_DURATION_EXCEEDED),
    "AllowedExecuteDuration": (
        "execute",
        # A checkpoint starts this clock again.
        "ifThenElse((JobLastCheckpointTime ?: 0) > JobCurrentStartExecutingDate,"
        " JobLastCheckpointTime, JobCurrentStartExecutingDate)",
        HoldCode.EXECUTE_DURATION_EXCEEDED,
    ),
}
_WALL_CLOCK = parse("EarlierWallClockTime + time() - JobCurrentStartDate")
_NEVER_TRUE = frozenset([None, False])
_WATCHED = tuple(map(str.lower, ("LeaveJobInQueue", *_DURATIONS, *(row[0] for row in _PERIODIC))))


@frozen
class Ruling:
    action: Action
    reason: str
    code: int
    subcode: int


def needs_watching(job: Ad) -> bool:
    """Whether the passing of time could change anything for this job."""
    return not _NEVER_TRUE.issuperset(map(job.find, _WATCHED))


@remembered
def has_system_policy(config: Config) -> bool:
    return any(_system_knobs(config, name) for name, _, _ in _PERIODIC)


@remembered
def _system_knobs(config: Config, name: str) -> list[str]:
    """Those that are set of SYSTEM_PERIODIC_HOLD_<name>, in order, and SYSTEM_PERIODIC_HOLD."""
    plain = _system_knob(name)
    knobs = *(f"{plain}_{tag}" for tag in config.names(f"{plain}_NAMES")), plain
    return [knob for knob in knobs if config.expr(knob)]


def periodic(job: Ad, status: JobStatus, config: Config) -> Ruling | None:
    if status is JobStatus.RUNNING:
        if traits_of(job).has_allowed_durations and (overrun := _overrun(job)):
            return overrun
        # The queue adds a run's time when it is over, but policy sees it grow.
        earlier = job.number("RemoteWallClockTime")
        job = Ad({"EarlierWallClockTime": earlier, "RemoteWallClockTime": _WALL_CLOCK}, job)
    for name, action, statuses in _PERIODIC:
        if status not in statuses:
            continue
        if action is Action.RELEASE and job.integer("HoldReasonCode") == HoldCode.USER_REQUEST:
            continue
        if is_true(job.eval(name)):
            return _ruling(job, name, action)
        for knob in _system_knobs(config, name):
            if is_true(evaluate(config.expr(knob) or False, job)):
                told = Ad({part: config.expr(f"{knob}_{part}") or False for part in _PARTS}, job)
                test = f"{_system_knob(name)} expression '{config.text(knob)}'"
                reason = told.string("REASON") or f"The system macro {test} evaluated to TRUE"
                return Ruling(action, reason, HoldCode.SYSTEM_POLICY, told.integer("SUBCODE"))
    return None


def _overrun(job: Ad) -> Ruling | None:
    for name, (word, since, code) in _DURATIONS.items():
        if name in job and is_true(evaluate(parse(f"time() - {since} >= {name}"), job)):
            minutes, seconds = divmod(job.integer(name), 60)
            hours, minutes = divmod(minutes, 60)
            clock = f"{hours // 24}+{hours % 24:02}:{minutes:02}:{seconds:02}"
            shown = re.sub(r"^[0+]*:?", "", clock)
            reason = f"The job exceeded allowed {word} duration of {shown}"
            return Ruling(Action.HOLD, reason, code, 0)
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
