"""Rules for how a job is treated: hold, retries, signals, lease, accounting and notification."""

import re

from minicondor.config import functions
from minicondor.config.expressions import expression, operand
from minicondor.config.source import split_list
from minicondor.errors import UserError
from minicondor.jobs.codes import HoldCode, JobStatus
from minicondor.jobs.universes import Universe

from .draft import Draft

_NOTIFICATIONS = ("never", "always", "complete", "error", "start")
_SIGNALS = {
    "kill_sig": "KillSig",
    "remove_kill_sig": "RemoveKillSig",
    "hold_kill_sig": "HoldKillSig",
}
_SHORTEST_LEASE = 20
HOLD: dict[str, str | int] = {
    "HoldReason": "submitted on hold at user's request",
    "HoldReasonCode": int(HoldCode.SUBMITTED_ON_HOLD),
}


def status(job: Draft) -> None:
    job["JobStatus"] = int(JobStatus.HELD if job.boolean("hold") else JobStatus.IDLE)


def priority(job: Draft) -> None:
    job.put("JobPrio", job.integer("priority", "prio", "JobPrio"))
    job.default("JobPrio", 0)


def retries(job: Draft) -> None:
    job.put("OnExitHold", job.expr("on_exit_hold", "OnExitHold"))
    remove = job.expr("on_exit_remove", "OnExitRemove")
    most = job.integer("max_retries", "JobMaxRetries")
    success = job.integer("success_exit_code", "JobSuccessExitCode")
    is_on_success = job.get("WhenToTransferOutput") == "ON_SUCCESS"
    if is_on_success and success is None and not job.text("MY.JobSuccessExitCode"):
        job.text("when_to_transfer_output")  # So that the warning names its line.
        job.warn("as on HTCondor 23, it acts as ON_EXIT until you add `success_exit_code = 0`")
    until = job.text("retry_until")
    if most is None and success is None and until is None:
        job.put("OnExitRemove", remove)
        return
    job["JobMaxRetries"] = job.config.integer("DEFAULT_JOB_MAX_RETRIES") if most is None else most
    job.put("JobSuccessExitCode", success)
    job.default("OnExitHold", False)
    reasons = [
        "NumJobCompletions > JobMaxRetries",
        f"ExitCode =?= {0 if success is None else 'JobSuccessExitCode'}",
    ]
    if until:
        condition = expression(until)
        code = None if condition.references() else functions.number(until)
        reasons.append(operand(condition, "||") if code is None else f"ExitCode =?= {int(code)}")
    if remove:
        reasons.append(operand(remove, "||"))
    job["OnExitRemove"] = expression(" || ".join(reasons))


def signals(job: Draft) -> None:
    for command, attribute in _SIGNALS.items():
        if text := job.text(command, attribute):
            job[attribute] = _signal_name(text)
            if command != "kill_sig" and not job.traits.runs_beside_schedd:
                job.warn("minicondor accepts it but sends kill_sig instead")
    if job.get("JobUniverse") != Universe.VANILLA:
        job.default("KillSig", "SIGTERM")


def _signal_name(text: str) -> str:
    from signal import Signals

    for signal in Signals:
        if text.upper() in (signal.name, str(signal.value)):
            return signal.name
    raise UserError("it must be a signal's number or full name, such as SIGTERM")


def lease(job: Draft) -> None:
    duration = job.expr("job_lease_duration", "JobLeaseDuration")
    reconnects = job.traits.reconnects
    if duration is None and reconnects and not job.cluster:
        duration = job.config.expr("JOB_DEFAULT_LEASE_DURATION")
    job.put("JobLeaseDuration", duration)
    seconds = job.get("JobLeaseDuration")
    if isinstance(seconds, int) and seconds and seconds < _SHORTEST_LEASE:
        job.warn(f"it is raised to the shortest lease, {_SHORTEST_LEASE} seconds")
        job["JobLeaseDuration"] = _SHORTEST_LEASE


def allowed_durations(job: Draft) -> None:
    if job.traits.has_allowed_durations:
        return
    for command in "allowed_job_duration", "allowed_execute_duration":
        if job.text(command):
            job.warn(
                f"as on HTCondor, it does not limit a {job.traits.name} job; "
                "use periodic_hold with a test of the time"
            )


def accounting(job: Draft) -> None:
    group = _account_name(job, "accounting_group", "AccountingGroup")
    user = _account_name(job, "accounting_group_user", "AcctGroupUser")
    if job.boolean("nice_user", "NiceUser"):
        job["MaxJobRetirementTime"] = 0
        if group not in (None, "nice-user"):
            job.warn("accounting_group takes its place, so the job keeps its priority")
        group = group or "nice-user"
    if group or user:
        job["AcctGroupUser"] = user = user or job.submitter.user
        job["AccountingGroup"] = f"{group}.{user}" if group else user
        job.put("AcctGroup", group)


def _account_name(job: Draft, *names: str) -> str | None:
    name = job.text(*names)
    if name and len(name.split()) > 1:
        raise UserError("it must be one word")
    return name


def concurrency_limits(job: Draft) -> None:
    computed = job.expr("concurrency_limits_expr")
    listed = job.text("concurrency_limits")
    if listed and computed:
        raise UserError("give either concurrency_limits or concurrency_limits_expr")
    limits = sorted(split_list((listed or "").lower()))
    for limit in limits:
        if not re.fullmatch(r"[a-z_]\w*(\.[a-z_]\w*)?(:.*)?", limit):
            raise UserError(f"{limit!r} is not a limit: write NAME, or NAME:WEIGHT")
    if limits or computed:
        job["ConcurrencyLimits"] = computed or ",".join(limits)


def notification(job: Draft) -> None:
    text = job.text("notification", "JobNotification")
    when = (text or job.config.text("JOB_DEFAULT_NOTIFICATION") or "never").lower()
    if when not in _NOTIFICATIONS:
        raise UserError("notification must be Never, Always, Complete, Error or Start")
    if when == "start":
        job.is_newer()
    if text or not job.cluster:
        job["JobNotification"] = _NOTIFICATIONS.index(when)
    if when != "never":
        job.warn("minicondor sends no mail")
