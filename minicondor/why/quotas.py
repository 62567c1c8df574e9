"""What holds a job back although slots may be free: a missing negotiator, and limits on numbers."""

import re
from collections.abc import Iterator

from minicondor.classad import Ad
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import offers
from minicondor.scheduling.limits import units
from minicondor.scheduling.negotiation import holder_of

from .answer import Cause, Finding, Remedy
from .occupancy import WAIT
from .scene import Scene
from .wording import count, listed


def quotas(scene: Scene, job: Ad, claims: int = 1) -> Iterator[Finding]:
    """For a job that needs this many more claims."""
    snapshot = scene.snapshot
    if not snapshot.knows_pool:
        yield from _last_rejection(job)
        return
    if snapshot.negotiator is None:
        yield Finding(
            Cause.NO_NEGOTIATOR,
            "the pool has no negotiator, so nothing matches jobs to slots",
            ["The collector has no ad from a negotiator: it is switched off, or has died."],
            [Remedy("Start it: condor_on -daemon negotiator. It must be in DAEMON_LIST.")],
        )
    most = scene.config.integer("MAX_JOBS_RUNNING")
    if snapshot.running >= most and not is_gang(job):
        yield Finding(
            Cause.MAX_JOBS_RUNNING,
            f"the schedd is running {count(snapshot.running, 'job')}, "
            f"and MAX_JOBS_RUNNING is {most}",
            remedies=[
                *[WAIT] * bool(most),
                Remedy("Raise MAX_JOBS_RUNNING and run condor_reconfig."),
            ],
            never=most == 0,
        )
    yield from _limits(scene, job, claims)
    bid = (
        scene.bid_of(job) if any(a.number("Ceiling", -1) >= 0 for a in snapshot.accounts) else None
    )
    if bid and bid.in_use >= bid.ceiling:
        yield Finding(
            Cause.SUBMITTER_CEILING,
            f"{bid.submitter} holds slots of weight {bid.in_use:g}, "
            f"and has a ceiling of {bid.ceiling:g}",
            remedies=[Remedy(f"Raise it: condor_userprio -setceiling {bid.submitter} N")],
        )


def _limits(scene: Scene, job: Ad, claims: int) -> Iterator[Finding]:
    wanted = units(job.string("ConcurrencyLimits"))
    if not wanted:
        return
    limits = offers.limits_for(scene.config, scene.census)
    for name, each in wanted.items():
        most, used, needed = limits.maximum(name), limits.in_use[name], each * claims
        if used + needed <= most:
            continue
        holders = [
            slot.string("JobId") or slot.string("Name")
            for slot in scene.snapshot.slots
            if name in units(slot.string("ConcurrencyLimits"))
        ]
        knob = f"{name.upper()}_LIMIT"
        details = [f"It is in use by {listed(dict.fromkeys(holders))}."] * bool(holders)
        details.append(
            f"The job's concurrency_limits name it, and {knob} sets it."
            if scene.config.get(knob)
            else f"{knob} is not set, so it has the default (CONCURRENCY_LIMIT_DEFAULT)."
        )
        remedies = [Remedy(f"Raise {knob} for the negotiator and run condor_reconfig.")]
        whole = each * (job.integer("MaxHosts") if is_gang(job) else 1)
        if whole <= most:
            remedies.insert(0, Remedy("Wait for a job that uses it to end."))
        elif is_gang(job):
            details.append(f"Every node counts, so the job needs {whole:g} in all.")
        inherits = whole > most and is_gang(job) and _may_inherit(scene, job, name)
        if inherits:
            details.append("It can start only on claims that are made for another parallel job.")
        yield Finding(
            Cause.CONCURRENCY_LIMIT,
            f"the concurrency limit {name} allows {most:g}, with {used:g} in use, "
            f"and it needs {needed:g}{' more' * bool(used)}",
            details,
            remedies,
            never=whole > most and not inherits,
        )


def _may_inherit(scene: Scene, gang: Ad, limit: str) -> bool:
    """A gang can run on claims that were made for another, and so not counted against its limit."""
    snapshot, procs = scene.snapshot, set(map(id_of, scene.procs(gang)))
    return (
        not snapshot.all_rivals
        or any(is_gang(job) and id_of(job) not in procs for job in snapshot.jobs)
        or len(procs) > 1
        or any(
            holder_of(slot) == scene.scheduler(gang)
            and limit not in units(slot.string("ConcurrencyLimits"))
            for slot in snapshot.slots
        )
    )


def _last_rejection(job: Ad) -> Iterator[Finding]:
    """A listing has no limits in it, but HTCondor notes in a job that one was reached."""
    if match := re.match(r"concurrency limit (\S+) reached", job.string("LastRejMatchReason")):
        yield Finding(
            Cause.CONCURRENCY_LIMIT,
            f"the negotiator last passed it over because the concurrency limit {match[1]} was "
            "reached",
            remedies=[Remedy(f"Wait for a job that uses it, or raise {match[1].upper()}_LIMIT.")],
        )
