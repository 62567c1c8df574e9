"""Jobs that are idle again, of which nobody hears until the schedd next counts its jobs."""

from minicondor.classad import Ad
from minicondor.durations import format_duration
from minicondor.jobs.codes import format_id, id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import timer_bounds
from minicondor.scheduling.causes import Cause

from . import timing
from .answer import Finding, Remedy
from .pool_view import PoolView
from .wording import listed

_RESCHEDULE = Remedy("Run condor_reschedule: the schedd then counts its jobs and asks for a cycle.")


def with_uncounted(finding: Finding, view: PoolView, job: Ad, *, has_takers: bool) -> Finding:
    """A job's main finding, amended if that job or a rival is uncounted.

    The finding takes every idle job for counted, so here the copy of the pool has the last word.
    """
    plans = view.snapshot.plans
    if not (plans and plans.count.uncounted):
        return finding
    starts_in = finding.starts_in
    if starts_in is None and has_takers:
        starts_in = timing.starts_in(view, id_of(view.procs(job)[0]))
    if id_of(job) in plans.count.uncounted:
        return _own(finding, view, job, plans.count.next_count - view.snapshot.now, starts_in)
    if starts_in is None or finding.cause is Cause.WAITING_FOR_CYCLE:
        return finding._replace(starts_in=starts_in)
    rivals = listed(map(format_id, plans.count.uncounted))
    return Finding(
        Cause.WAITING_FOR_CYCLE,
        "there is room for it, and it waits only to be scheduled",
        [f"Jobs that are idle again do not compete until the schedd has counted them: {rivals}."],
        starts_in=starts_in,
    )


def _own(
    finding: Finding, view: PoolView, job: Ad, count_in: float, starts_in: float | None
) -> Finding:
    who = "the dedicated scheduler" if is_gang(job) else "the negotiator"
    unseen = (
        f"it is idle again after a run, and {who} does not see it until the schedd next counts "
        f"its jobs, in {format_duration(round(max(count_in, 0)))}"
    )
    rule = f"Unless asked, the schedd counts every {view.schedd.interval:g} s (SCHEDD_INTERVAL)."
    is_count_near = count_in <= timer_bounds.until_count(view.schedd)
    if starts_in is None and finding.cause is not Cause.WAITING_FOR_CYCLE:
        return finding._replace(
            details=[*finding.details, f"Also, {unseen}.", rule],
            remedies=[*finding.remedies, *([] if is_count_near else [_RESCHEDULE])],
        )
    details = [rule, *timing.rhythm(view, job.number("EnteredCurrentStatus"))]
    if starts_in is None:
        details.append("Other jobs may take the slots meanwhile.")
    remedy = Remedy("Wait: the count is about to come.") if is_count_near else _RESCHEDULE
    return Finding(Cause.WAITING_FOR_CYCLE, unseen, details, [remedy], starts_in=starts_in)
