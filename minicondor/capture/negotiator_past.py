"""What the negotiator knew at a moment: when its last cycle was, and each user's priority."""

from collections import defaultdict
from collections.abc import Iterator

from minicondor.classad import Ad
from minicondor.protocol.admin import ChangeAccount
from minicondor.protocol.backdating import BackdateCycle
from minicondor.scheduling.fair_share import BEST_PRIORITY
from minicondor.scheduling.policy import NegotiatorPolicy

from .jobs import CapturedJob
from .site import CapturedSite

_CYCLE_DATES = ("DaemonStartTime", *(f"LastNegotiationCycleEnd{age}" for age in range(3)))
_MOST_HALF_LIVES = 2
"""Further back than this, today's priority says too little of the one before."""


def last_cycle(site: CapturedSite, policy: NegotiatorPolicy, moment: float) -> BackdateCycle:
    """From the last cycle that the capture shows, it goes on as the timers and submits would."""
    known = [date for date in _cycle_dates(site) if 0 < date <= moment]
    if not known:
        return BackdateCycle(moment - policy.earliest_cycle(0, 0), is_asked=moment == site.now)
    period = max(policy.interval, policy.earliest_cycle(0, 0))
    last = max(known)
    for submitted in (job.queued for job in site.jobs if job.queued < moment):
        if submitted > last:
            last += (submitted - last) // period * period
            due = max(submitted, policy.earliest_cycle(last, last))
            if due > moment:
                return BackdateCycle(last, is_asked=True)
            last = due
    return BackdateCycle(last + (moment - last) // period * period)


def _cycle_dates(site: CapturedSite) -> Iterator[float]:
    """HTCondor's negotiator sends its ad only every five minutes, but each cycle charges users."""
    yield from map(site.negotiator.number, _CYCLE_DATES)
    if "NextNegotiationCycleTime" not in site.negotiator:
        yield from (ad.number("LastUsageTime") for ad in site.accounts)


def accounts(
    site: CapturedSite, policy: NegotiatorPolicy, moment: float
) -> Iterator[ChangeAccount]:
    """Factors and ceilings are taken to have been as they are now."""
    runs: defaultdict[str, list[CapturedJob]] = defaultdict(list)
    for job in site.jobs if moment < site.now else ():
        if job.started is not None and job.wants_slot:
            runs[job.owner].append(job)
    for ad in site.accounts:
        name, factor = ad.string("Name"), min(max(ad.number("PriorityFactor"), 1), 1e30)
        own = runs[name.rpartition("@")[0]]
        priority = _priority(ad, factor, own, policy.half_life, moment, site.now)
        priority = min(priority, 1e30) if priority > BEST_PRIORITY else BEST_PRIORITY
        ceiling, floor = ad.integer("Ceiling", -1), ad.integer("Floor")
        yield ChangeAccount(name, factor, priority, ceiling=ceiling, floor=floor)


def _priority(
    account: Ad, factor: float, runs: list[CapturedJob], half_life: float, moment: float, now: float
) -> float:
    """A user's real priority at `moment`: today's, less what their jobs have added since."""

    def remembered(date: float) -> float:
        fraction: float = 0.5 ** ((now - max(date, moment)) / half_life)
        return fraction

    if moment < now and account.number("BeginUsageTime") >= moment:
        return BEST_PRIORITY
    if now - moment > _MOST_HALF_LIVES * half_life:
        return sum(job.cores for job in runs if (job.started or now) <= moment < (job.ended or now))
    added = (
        job.cores * (remembered(job.ended or now) - remembered(job.started or now)) for job in runs
    )
    return (account.number("Priority") / factor - sum(added)) / remembered(moment)
