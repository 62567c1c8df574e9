"""Findings on the quota of a job's accounting group."""

from minicondor.classad import Ad
from minicondor.jobs.codes import id_of
from minicondor.plurals import count
from minicondor.scheduling.causes import Cause, Rejection
from minicondor.scheduling.groups import ROOT

from .answer import Finding, Remedy
from .pool_view import PoolView
from .wording import verb

_WAIT = Remedy("Wait for a job of the group to end.")
_LOOK = Remedy("To see the quotas, run condor_userprio -quotas.")


def at_quota(view: PoolView, job: Ad, rejection: Rejection) -> Finding:
    own = view.negotiator.groups.of(view.submitter(job))
    group = next(each for each in own.lineage() if each.name == rejection.limit)
    held, most = f"holds slots of weight {rejection.in_use:g}", f"{rejection.allowed:.4g}"
    if group.name == ROOT:
        return Finding(
            Cause.GROUP_QUOTA,
            f"it is in no accounting group. Such jobs may have what the groups' quotas leave, "
            f"which is {most}, and they hold {rejection.in_use:g}",
            remedies=[Remedy("Wait, or name a group of GROUP_NAMES in accounting_group.")],
        )
    whose = "its group" if group is own else f"its group {own.name} is under one that is full:"
    details = [f"{group.quota_knob} is {group.configured:g}."]
    if not group.is_static:
        quota = view.negotiation.quotas.subtree[group]
        details[0] += f" That comes to {quota:.4g}, and a fraction of a slot is rounded down."
    raising = f"Raise {group.quota_knob} for the negotiator"
    if group.accepts_surplus:
        summary = f"{whose} {group.name} {held}, and its quota with any surplus comes to {most}"
    else:
        summary = f"{whose} {group.name} {held}, and has a quota of {most}"
        details.append("The group takes no surplus, so it stays at its quota beside free slots.")
        raising += f", or set GROUP_ACCEPT_SURPLUS_{group.name} = true,"
    is_capped = view.negotiation.quota_reached(view.submitter(job)) is not None
    never = is_capped and rejection.allowed < 1 and not rejection.in_use
    remedies = [_WAIT] if rejection.in_use else []
    remedies.append(Remedy(f"{raising} and run condor_reconfig."))
    return Finding(Cause.GROUP_QUOTA, summary, details, remedies, never=never)


def suspected_quota(view: PoolView, job: Ad) -> Finding | None:
    """Listings show no quota, but they can show that a group's job was refused a free slot."""
    # The negotiator notes a refusal on the first job of an autocluster, which may run by now.
    procs = view.clusters.get(id_of(job)[0]) or [job]
    refused_at = max(proc.number("LastRejMatchTime") for proc in procs)
    if not refused_at or refused_at < job.number("EnteredCurrentStatus"):
        return None
    submitter = view.submitter(job).lower()
    groups = [slot.string("RemoteGroup") for slot in view.snapshot.slots]
    own = [name for name in groups if name and submitter.startswith(f"{name.lower()}.")]
    if not own:
        return None
    free = [offer.ad for offer in view.takers(job) if not offer.holder]
    if not any(slot.number("EnteredCurrentState") < refused_at for slot in free):
        return None
    group = max(own, key=len)
    return Finding(
        Cause.GROUP_QUOTA,
        f"the negotiator passed it over although {count(len(free), 'slot')} that would take it "
        f"{verb(len(free), 'was', 'were')} free, so its group {group}, which holds "
        f"{count(own.count(group), 'slot')}, has most likely reached its quota",
        remedies=[_WAIT, _LOOK],
    )


def last_quota(job: Ad) -> Finding | None:
    """A finding, if the job's LastRejMatchReason blames a quota."""
    blamed = Rejection(Cause.GROUP_QUOTA).last_rej_match_reason
    if job.string("LastRejMatchReason").strip() != blamed:
        return None
    summary = "the negotiator last passed it over because its group had reached its quota"
    return Finding(Cause.GROUP_QUOTA, summary, remedies=[_WAIT, _LOOK])
