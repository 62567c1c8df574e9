"""What an answer says of the negotiator's rhythm, for a job that waits only for a cycle."""

import math

from minicondor.classad import Ad
from minicondor.durations import format_duration
from minicondor.jobs.codes import HoldCode, JobId, JobStatus
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.job_policy import has_system_policy, needs_watching, periodic

from .answer import Finding, Remedy
from .clock import clock_stopped_at
from .pool_view import PoolView


def starts_in(view: PoolView, job: JobId) -> float | None:
    snapshot = view.snapshot
    start = snapshot.future.start_of(job) if snapshot.future else None
    return None if start is None else round(max(start - snapshot.now, 0), 3)


def next_cycle(view: PoolView) -> float | None:
    future = view.snapshot.future
    return future.next_cycle() if future else None


def cycle_due(view: PoolView) -> float:
    """When the next cycle comes. With no copy of the pool to ask, when the periodic one does."""
    return next_cycle(view) or _last_cycle(view) + view.negotiator.interval


def hurrying(view: PoolView) -> Remedy:
    """Advise a RESCHEDULE, if that would bring the cycle sooner."""
    snapshot, policy, last = view.snapshot, view.negotiator, _last_cycle(view)
    allowed = snapshot.plans.count.earliest_reschedule if snapshot.plans else 0
    soonest = max(policy.earliest_cycle(last, last), allowed, snapshot.now)
    if last and snapshot.now < cycle_due(view) <= soonest + 1:
        return Remedy("Wait: condor_reschedule would bring the cycle no sooner.")
    pause = math.ceil(allowed - snapshot.now)
    when = f" in {format_duration(pause)}, once the schedd will pass it on" if pause > 0 else ""
    return Remedy(f"Wait, or ask for a cycle with condor_reschedule{when}.")


def rhythm(view: PoolView, since: float) -> list[str]:
    """Sentences on when cycles run, for a job that has been idle from `since`."""
    snapshot, last = view.snapshot, _last_cycle(view)
    interval, delay = view.negotiator.interval, view.negotiator.cycle_delay

    def time_since(moment: float) -> str:
        return format_duration(round(max(snapshot.now - moment, 0)))

    if snapshot.knows_pool:
        rest = f", and none within {delay:g} s of the last (NEGOTIATOR_CYCLE_DELAY)"
        lines = [
            f"The negotiator runs a cycle every {interval:g} s (NEGOTIATOR_INTERVAL)"
            f"{rest if delay else ''}."
        ]
    else:
        lines = [
            "The negotiator runs a cycle every NEGOTIATOR_INTERVAL (by default 60 s, and 300 s "
            "in old releases), and sooner only if a RESCHEDULE from the schedd reaches it."
        ]
    if last:
        lines.append(f"The last began {time_since(last)} ago.")
    if since and not snapshot.schedd and snapshot.now - since > 2 * max(interval, delay):
        lines.append(
            f"It has been idle for {time_since(since)}. If the slots were free all that "
            "time, suspect what was not seen, such as a limit or a group's quota."
        )
    dropped = snapshot.plans and snapshot.plans.count.last_dropped_reschedule
    if dropped and dropped >= max(since, last):
        lines.append(
            f"The schedd dropped its RESCHEDULE {time_since(dropped)} ago: "
            f"it had sent one less than {view.schedd.reschedule_gap:g} s before "
            "(SCHEDD_MIN_RESCHEDULE_GAP), and had not been negotiated with since."
        )
    return lines


def with_own_policy(finding: Finding, view: PoolView, job: Ad) -> Finding:
    """The finding, amended if periodic_hold or periodic_remove is true before the job can start."""
    config = view.schedd.config
    if finding.starts_in is not None or not (needs_watching(job) or has_system_policy(config)):
        return finding
    is_next = finding.cause is Cause.WAITING_FOR_CYCLE
    moment = (next_cycle(view) if is_next else None) or view.snapshot.now
    with clock_stopped_at(moment):
        ruling = periodic(job, JobStatus.IDLE, config)
    if ruling is None:
        return finding
    action = ruling.action.name.lower()
    return finding._replace(
        summary=f"{finding.summary}, but a periodic policy may {action} it first",
        details=[f"The reason will be: {ruling.reason}.", *finding.details],
        remedies=[
            Remedy(f"Change periodic_{action}, so that it leaves an idle job time to start.")
            if ruling.code == HoldCode.JOB_POLICY
            else Remedy(f"Ask whoever runs the pool about SYSTEM_PERIODIC_{action.upper()}."),
            *finding.remedies,
        ],
    )


def _last_cycle(view: PoolView) -> float:
    return (view.snapshot.negotiator or Ad()).number("LastNegotiationCycleTime0")
