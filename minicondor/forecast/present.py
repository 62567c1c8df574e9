"""How a site stood when it was captured."""

from minicondor.capture.copy import Standing
from minicondor.capture.jobs import CapturedJob, schedd_of
from minicondor.capture.site import CapturedSite
from minicondor.classad import Ad
from minicondor.jobs.codes import JobStatus, format_id
from minicondor.jobs.universes import Universe, is_gang
from minicondor.scheduling import carving

UNSEEN = "unseen"
"""Stands for the schedd of a job that is known only from its slot."""


def present(site: CapturedSite) -> Standing:
    jobs = [job for job in site.jobs if job.wants_slot]
    running = [job for job in jobs if job.status is JobStatus.RUNNING]
    claimed = [slot for slot in site.slots if slot.string("State") == "Claimed"]
    hosts = {host for job in running for host in job.hosts()}
    # A slot's ad may be some minutes old, and show a job that has ended.
    known = {(job.schedd, format_id(job.id)) for job in site.jobs}
    known |= {("", job) for _, job in known}
    others = [slot for slot in claimed if slot.string("Name") not in hosts]
    others = [slot for slot in others if not carving.is_partitionable(slot)]
    unseen = [
        _stand_in(slot, UNSEEN, number, Ad(), site.now)
        for number, slot in enumerate(others)
        if slot.string("Activity") != "Idle"
        and not {(schedd, slot.string("JobId")) for schedd in (schedd_of(slot), "")} & known
    ]
    gang = next((job.ad for job in reversed(jobs) if is_gang(job.ad)), Ad())
    gang = Ad({"JobUniverse": int(Universe.PARALLEL)}, gang)
    reserved = [
        _stand_in(slot, slot.string("DedicatedScheduler").partition("@")[2], 0, gang, site.now)
        for slot in others
        if slot.string("Activity") == "Idle" and "DedicatedScheduler" in slot
    ]
    return Standing(
        [*running, *unseen],
        [job for job in jobs if job.status is JobStatus.IDLE],
        {slot.string("Name"): slot.number("EnteredCurrentState") or site.now for slot in claimed},
        reserved,
        [slot for slot in site.slots if slot.boolean("Draining")],
    )


def _stand_in(slot: Ad, schedd: str, number: int, pattern: Ad, now: float) -> CapturedJob:
    """A job that takes the whole slot, for the user who has claimed it."""
    name, user = slot.string("Name"), slot.string("RemoteUser") or UNSEEN
    ad = pattern.copy()
    ad.update(Owner=user.partition("@")[0], User=user, Requirements=True)
    ad.update(dict.fromkeys(("RemoteHost", "RemoteHosts"), name))
    for resource in {"Cpus", "Memory", "Disk", *slot.string("MachineResources").split()}:
        if resource in slot:
            ad[f"Request{resource}"] = slot.integer(resource)
    if group := slot.string("AccountingGroup").partition("@")[0]:
        ad["AccountingGroup"] = group
    if limits := slot.string("ConcurrencyLimits"):
        ad["ConcurrencyLimits"] = limits
    started = min(slot.number("JobStart") or slot.number("EnteredCurrentActivity") or now, now)
    return CapturedJob(name, schedd, (number, 0), ad, JobStatus.RUNNING, started, started)
