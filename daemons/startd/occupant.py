"""The attributes by which a slot's ad describes its claim and its job."""

from minicondor.classad import Ad, Stored, parse
from minicondor.config import Config
from minicondor.config.values import remembered
from minicondor.jobs.codes import JobId, format_id
from minicondor.protocol.claims import RequestClaim
from minicondor.scheduling.limits import limits_of
from minicondor.scheduling.matching import as_rank

from .slot_ad import BOOKS

_FROM_JOB = (
    "GlobalJobId",
    "JobUniverse",
    "NiceUser",
    "ImageSize",
    "ExecutableSize",
    "ResidentSetSize",
    "MemoryUsage",
    "DiskUsage",
    "CpusUsage",
)


def of_claim(request: RequestClaim, slot: Ad, client: str) -> dict[str, Stored]:
    user = request.job.string("User")
    shown: dict[str, Stored] = {
        "ClientMachine": client,
        "RemoteScheddName": request.schedd_name,
        "RemoteUser": user,
        "RemoteOwner": user,
    }
    if request.submitter != user:
        shown["AccountingGroup"] = request.submitter
    if request.groups:
        own, negotiating = request.groups
        shown |= {"RemoteGroup": own, "RemoteNegotiatingGroup": negotiating}
        shown["RemoteAutoregroup"] = own != negotiating
    if limits := limits_of(request.job, slot):
        shown["ConcurrencyLimits"] = limits
    return shown


@remembered
def job_attrs(config: Config) -> list[str]:
    """The attributes of its job that the config has a claimed slot show."""
    names = *config.names("STARTD_JOB_ATTRS"), *config.names("STARTD_JOB_EXPRS")
    return [name for name in names if name.lower() not in (*BOOKS, "requirements", "rank")]


def of_successor(request: RequestClaim, slot: Ad) -> dict[str, Stored]:
    return {
        "PreemptingUser": request.job.string("User"),
        "PreemptingAccountingGroup": request.submitter,
        "PreemptingRank": as_rank(slot.eval("Rank", request.job)),
        "PreemptingConcurrencyLimits": limits_of(request.job, slot),
    }


def of_job(job: Ad, job_id: JobId, started: int) -> dict[str, Stored]:
    shown = {name: value for name in _FROM_JOB if (value := job.get(name)) is not None}
    shown["JobId"] = format_id(job_id)
    shown["JobStart"] = started
    return shown


# These are expressions, which stay true without an update every second.


def growing_run_time(seconds_stopped: int) -> Stored:
    return parse(f"time() - JobStart - {seconds_stopped}")


def run_time_at_last_update(seconds_stopped: int, interval: int) -> Stored:
    periodic = f"time() - (time() - DaemonStartTime) % {interval}"
    return parse(f"max({{EnteredCurrentActivity, {periodic}}}) - JobStart - {seconds_stopped}")


def shrinking_retirement(end: int) -> Stored:
    return parse(f"max({{0, {end} - time()}})")
