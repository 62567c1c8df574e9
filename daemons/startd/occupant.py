"""The attributes by which a slot's ad describes its claim and its job."""

from minicondor.classad import Ad, Stored
from minicondor.config import Config
from minicondor.protocol.claims import RequestClaim
from minicondor.scheduling.matching import as_rank

from ..identity import schedd_name

_FROM_JOB = (
    "GlobalJobId",
    "JobUniverse",
    "NiceUser",
    "ImageSize",
    "ExecutableSize",
    "ResidentSetSize",
    "MemoryUsage",
)


def of_claim(config: Config, request: RequestClaim, slot: Ad, job: Ad) -> dict[str, Stored]:
    user = request.job.string("User")
    shown: dict[str, Stored] = {
        "ClientMachine": config.text("FULL_HOSTNAME"),
        "RemoteScheddName": schedd_name(config),
        "RemoteUser": user,
        "RemoteOwner": user,
        "CurrentRank": as_rank(slot.eval("Rank", job)),
    }
    if request.submitter != user:
        shown["AccountingGroup"] = request.submitter
    if limits := request.job.string("ConcurrencyLimits", "", slot):
        shown["ConcurrencyLimits"] = limits.lower()
    return shown


def of_successor(request: RequestClaim, slot: Ad) -> dict[str, Stored]:
    return {
        "PreemptingUser": request.job.string("User"),
        "PreemptingAccountingGroup": request.submitter,
        "PreemptingRank": as_rank(slot.eval("Rank", request.job)),
        "PreemptingConcurrencyLimits": request.job.string("ConcurrencyLimits", "", slot).lower(),
    }


def of_job(job: Ad, started: int) -> dict[str, Stored]:
    return {
        **{name: job[name] for name in _FROM_JOB if name in job},
        "JobId": f"{job.integer('ClusterId')}.{job.integer('ProcId')}",
        "JobStart": started,
    }


def run_of(job: Ad) -> tuple[object, ...]:
    """What tells one run of a job from every other."""
    return job.signature(("clusterid", "procid", "jobruncount"))
