"""What `deferral_time` and `cron_*` have to do with a job's wait."""

from datetime import datetime

from minicondor.classad import Ad, Expr, parse
from minicondor.durations import format_duration
from minicondor.errors import UserError
from minicondor.jobs.codes import format_id, id_of
from minicondor.jobs.cron import has_schedule, next_time
from minicondor.jobs.deferral import IN_WINDOW, deferral_of
from minicondor.scheduling.causes import Cause

from .answer import Finding, Remedy
from .clock import clock_stopped_at


def without_window(job: Ad) -> Ad:
    """The job with no test of the time in its Requirements; itself, if submit has put none."""
    requirements = job.get("Requirements")
    if "DeferralPrepTime" not in job or not isinstance(requirements, Expr):
        return job
    text = requirements.text.replace(f" && {parse(IN_WINDOW).text}", "")
    return job if text == requirements.text else Ad({"Requirements": parse(text)}, job)


def outside_window(job: Ad, now: float) -> Finding | None:
    """Why no slot can match an idle job now, if the time is the reason."""
    if without_window(job) is job:
        return None
    times = deferral_of(job)
    if times is None:
        return _unscheduled(job, now) if has_schedule(job) else None
    name = format_id(id_of(job))
    if now < times.matches_from:
        lead = format_duration(times.start - times.matches_from)
        detail = f"No slot matches it until {lead} before (deferral_prep_time and SCHEDD_INTERVAL)."
        return Finding(Cause.DEFERRED, _due(job, times.start, now), [detail], [Remedy("Wait.")])
    if now < times.last_start:
        return None
    if has_schedule(job):
        summary = "it has missed a time of its cron schedule, and will be given the next"
        return Finding(Cause.DEFERRED, summary, remedies=[Remedy("Wait.")])
    window = format_duration(max(times.last_start - times.start, 0))
    summary = (
        f"its deferral_time, {_clock(times.start)}, has passed, "
        f"and so has its deferral_window of {window}"
    )
    longer = int(now) - times.start + 86400
    remedy = Remedy(f"Let it start late, within a day: condor_qedit {name} DeferralWindow {longer}")
    return Finding(Cause.DEFERRAL_MISSED, summary, remedies=[remedy], never=True)


def yet_to_come(job: Ad, now: float) -> list[Finding]:
    """For an idle job that can be matched already, and will then wait on its slot."""
    times = deferral_of(job)
    if times is None or times.start <= now:
        return []
    return [Finding(Cause.DEFERRED, _due(job, times.start, now))]


def waiting_on_slot(job: Ad, now: float) -> Finding | None:
    """For a job whose status is running."""
    began = job.integer("JobCurrentStartDate")
    if "DeferralTime" not in job or job.integer("JobCurrentStartExecutingDate") >= began:
        return None
    with clock_stopped_at(began):  # The starter reads an expression once, as the run begins.
        start = job.integer("DeferralTime")
    if start <= now:
        return None
    where = job.string("RemoteHost") or "its machine"
    summary = f"counts as running, but waits on {where}: {_due(job, start, now)}"
    return Finding(Cause.DEFERRED, summary, starts_in=round(start - now, 3))


def _unscheduled(job: Ad, now: float) -> Finding:
    """For a cron job that the schedd has not given a time, such as one that is only being tried."""
    try:
        return Finding(Cause.DEFERRED, _due(job, next_time(job, now), now))
    except UserError as error:
        remedy = Remedy("Correct the cron_* commands, and submit it again.")
        summary = f"the schedd holds a job whose cron schedule is invalid: {error}"
        return Finding(Cause.DEFERRAL_MISSED, summary, remedies=[remedy], never=True)


def _due(job: Ad, start: int, now: float) -> str:
    what = "the next time of its cron schedule" if has_schedule(job) else "its deferral_time"
    return f"{what} is {_clock(start)}, in {format_duration(round(start - now))}"


def _clock(seconds: int) -> str:
    try:
        return str(datetime.fromtimestamp(seconds))
    except (OverflowError, OSError, ValueError):  # Such as a time in milliseconds.
        return str(seconds)
