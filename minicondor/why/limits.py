"""What holds a job back although slots may be free: a missing negotiator, and limits on numbers."""

import re
from collections.abc import Iterator, Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import is_gang
from minicondor.plurals import count
from minicondor.scheduling.causes import Cause, Rejection
from minicondor.scheduling.limits import units

from . import inheritance, timing
from .answer import Finding, Remedy
from .next_cycle import Deal
from .occupancy import WAIT, own_last_run
from .pool_view import PoolView
from .quota import at_quota, last_quota, suspected_quota
from .wording import listed

_MORE_CYCLES = Remedy("Wait, or ask for cycles with condor_reschedule.")


def limits(view: PoolView, job: Ad, missing: Sequence[int] | None = None) -> Iterator[Finding]:
    """What holds a job back. `missing` is how many claims each proc lacks; by default, all."""
    if not view.snapshot.knows_pool:
        if finding := _last_limit(job) or suspected_quota(view, job) or last_quota(job):
            yield finding
        return
    if view.snapshot.negotiator is None:
        yield Finding(
            Cause.NO_NEGOTIATOR,
            "the pool has no negotiator, so nothing matches jobs to slots",
            ["The collector has no ad from a negotiator: it is switched off, or has died."],
            [Remedy("Start it: condor_on -daemon negotiator. It must be in DAEMON_LIST.")],
        )
    needs = limit_needs(view.procs(job), missing)
    in_all = ",".join(f"{name}:{amount:.15f}" for name, amount in needs.items() if amount)
    request = view.request(Ad({"ConcurrencyLimits": in_all}, job))
    for rejection in view.negotiation.limits_reached(request):
        yield _limit_finding(view, job, rejection)
    quota = view.negotiation.quota_reached(view.submitter(job))
    # A group at its quota may still preempt, unless that quota is nothing.
    if quota and not (quota.in_use and any(offer.holder for offer in view.takers(job))):
        yield at_quota(view, job, quota)


def limit_needs(procs: Sequence[Ad], claims: Sequence[int] | None = None) -> dict[str, float]:
    """How much of each concurrency limit a job takes, by default with a claim for every node."""
    if claims is None:
        claims = [proc.integer("MaxHosts") if is_gang(proc) else 1 for proc in procs]
    needs: dict[str, float] = {}
    for proc, number in zip(procs, claims, strict=True):
        for name, each in units(proc.string("ConcurrencyLimits")).items():
            needs[name] = needs.get(name, 0) + each * number
    return needs


def _limit_finding(view: PoolView, job: Ad, rejection: Rejection) -> Finding:
    if rejection.cause is Cause.CONCURRENCY_LIMIT:
        return _concurrency_limit(view, job, rejection)
    if rejection.cause is Cause.GROUP_QUOTA:
        return at_quota(view, job, rejection)
    if rejection.cause is Cause.COSTLY_MATCHING:
        more = "Further cycles follow, a second or NEGOTIATOR_CYCLE_DELAY apart,"
        return costly_matching(view.submitter(job), "cycle", more)
    if rejection.cause is Cause.SUBMITTER_CEILING:
        submitter = view.submitter(job)
        return Finding(
            Cause.SUBMITTER_CEILING,
            f"{submitter} holds slots of weight {rejection.in_use:g}, "
            f"and has a ceiling of {rejection.allowed:g}",
            remedies=[Remedy(f"Raise it: condor_userprio -setceiling {submitter} N")],
            never=not (rejection.allowed or rejection.in_use),
        )
    raising = Remedy("Raise MAX_JOBS_RUNNING and run condor_reconfig.")
    return Finding(
        Cause.MAX_JOBS_RUNNING,
        f"the schedd is running {count(rejection.in_use, 'job')}, "
        f"and MAX_JOBS_RUNNING is {rejection.allowed}",
        remedies=[WAIT, raising] if rejection.allowed else [raising],
        never=rejection.allowed == 0,
    )


def costly_matching(submitter: str, step: str, further_steps: str) -> Finding:
    return Finding(
        Cause.COSTLY_MATCHING,
        f"matching the jobs of {submitter} takes more work than one {step} allows",
        [f"{further_steps} until it is done."],
        [Remedy("Simplify the requirements and rank of those jobs, or the slots' START.")],
    )


def after_cycle(view: PoolView, deal: Deal, job: Ad, rejection: Rejection) -> Finding:
    """The finding for a job that nothing holds back now, and that the next cycle will pass over."""
    if rejection.cause is Cause.FAIR_SHARE:
        return _beyond_share(view, job)
    if rejection.cause is Cause.WAITING_FOR_CYCLE:
        return Finding(
            Cause.WAITING_FOR_CYCLE,
            "there is room for it, but the next cycle matches that partitionable slot to another "
            "job, so it waits for a later one",
            ["A cycle matches a partitionable slot only once."],
            [_MORE_CYCLES],
        )
    finding = _limit_finding(view, job, rejection)
    if rejection.cause is Cause.GROUP_QUOTA and not view.negotiator.fills_pool:
        finding = _until_next_count(view, job, finding)
    if not (deal.elsewhere or deal.matches.keys() - map(id_of, view.procs(job))):
        return finding
    summary = f"the next cycle serves other jobs first, and then {finding.summary}"
    if view.slots_watch_each_other():
        doubt = "A slot may refuse one of those once its neighbour is claimed, which leaves room."
        finding = finding._replace(details=[*finding.details, doubt])
    return finding._replace(summary=summary)


def _until_next_count(view: PoolView, job: Ad, at_its_quota: Finding) -> Finding:
    """The finding, with a time if the job gets a slot although no other job ends."""
    starts_in = timing.starts_in(view, id_of(job))
    if starts_in is None:
        return at_its_quota
    detail = (
        "Groups are allocated slots for the jobs that the schedd last counted, even ended ones. "
        f"It counts every {view.schedd.interval:g} s (SCHEDD_INTERVAL)."
    )
    remedy = Remedy("Wait, or have the schedd count its jobs now with condor_reschedule.")
    details = [*at_its_quota.details, detail]
    return at_its_quota._replace(details=details, remedies=[remedy], starts_in=starts_in)


def _beyond_share(view: PoolView, job: Ad) -> Finding:
    submitter = view.submitter(job)
    return Finding(
        Cause.FAIR_SHARE,
        f"a free slot would take it, but {submitter} will have had their share of the next cycle",
        ["Shares are rounded down, so a cycle can leave slots free. A later one deals them."],
        [_MORE_CYCLES],
    )


def _concurrency_limit(view: PoolView, job: Ad, rejection: Rejection) -> Finding:
    name, most, used = rejection.limit, rejection.allowed, rejection.in_use
    claimed = [s for s in view.snapshot.slots if name in units(s.string("ConcurrencyLimits"))]
    holders = [slot.string("JobId") or slot.string("Name") for slot in claimed]
    knob, source = f"{name.upper()}_LIMIT", view.negotiator.limit_knob(name)
    details = [f"It is in use by {listed(dict.fromkeys(holders))}."] if holders else []
    details += own_last_run(job, claimed)
    details.append(
        f"The job's concurrency_limits name it, and {knob} sets it."
        if source == knob
        else f"{knob} is not set, so it has the default ({source})."
    )
    remedies = [Remedy(f"Raise {knob} for the negotiator and run condor_reconfig.")]
    # A limit that depends on the slot is not among these, and some slot may come without it.
    needs = limit_needs(view.procs(job))
    whole = needs.get(name, rejection.needed)
    if whole <= most:
        remedies.insert(0, Remedy("Wait for a job that uses it to end."))
    elif is_gang(job):
        details.append(f"Every node counts, so the job needs {whole:g} in all.")
    is_beyond = whole > most and name in needs
    way_past = inheritance.way_past_limit(view, job, name) if is_beyond else None
    if way_past:
        details.append(way_past)
    return Finding(
        Cause.CONCURRENCY_LIMIT,
        f"the concurrency limit {name} allows {most:g}, with {used:g} in use, "
        f"and it needs {rejection.needed:g}{' more' if used else ''}",
        details,
        remedies,
        never=is_beyond and not way_past,
    )


def _last_limit(job: Ad) -> Finding | None:
    """The limit that the job's LastRejMatchReason names. A listing shows limits no other way."""
    match = re.match(r"concurrency limit (\S+) reached", job.string("LastRejMatchReason"))
    if match is None:
        return None
    return Finding(
        Cause.CONCURRENCY_LIMIT,
        f"the negotiator last passed it over because the concurrency limit {match[1]} was reached",
        remedies=[Remedy(f"Wait for a job that uses it, or raise {match[1].upper()}_LIMIT.")],
    )
