"""Turns a captured job's ad back into the one submitted, less what scheduling does not read."""

import re
from collections.abc import Iterable
from functools import lru_cache

from minicondor.classad import Ad, Expr, parse
from minicondor.jobs.codes import JobStatus
from minicondor.jobs.universes import Universe

from .jobs import CapturedJob

_SCHEDULED_BY = """
    Owner User AccountingGroup AcctGroup AcctGroupUser NiceUser QDate JobUniverse JobPrio Rank
    ConcurrencyLimits MinHosts MaxHosts Scheduler WantParallelSchedulingGroups
    MaxJobRetirementTime JobMaxVacateTime ImageSize DiskUsage
"""
_OF_ITS_RUNS = (
    r"(last|cumulative|committed|jobcurrent|exit|activation|machineattr|assigned|match_).*"
    r"|(all)?remote(hosts?|slotid|pool|wallclocktime|usercpu|syscpu)|.*provisioned"
    r"|num(job|shadow|system|holds|restarts|ckpts).*|(hold|release|remove|vacate)reason.*"
    r"|clusterid|procid|globaljobid|jobstartdate|joblaststartdate|jobruncount|completiondate"
    r"|shadowbday|servertime|totalsuspensions|currenthosts|startdipaddr"
)
_OF_ITS_OWN_POLICY = r"(periodic|onexit|allowed(job|execute)duration).*|leavejobinqueue"
"""What these did to the job shows in its length already."""
_OF_ITS_FILES = r"userlog|dagmannodeslog|whentotransferoutput|env|environment"
_MEASURED = ("MemoryUsage", "ResidentSetSize", "ProportionalSetSizeKb")
_FITS = parse("TARGET.Cpus >= RequestCpus && TARGET.Memory >= RequestMemory")
_DEFAULTS = Ad(
    {
        "JobUniverse": int(Universe.VANILLA),
        "Requirements": _FITS,
        **dict.fromkeys(("RequestCpus", "RequestMemory", "RequestDisk", "MinHosts", "MaxHosts"), 1),
    }
)
_FRESH = Ad(
    {
        "JobStatus": int(JobStatus.IDLE),
        "NumJobStarts": 0,
        "ShouldTransferFiles": "NO",
        "SimRunTime": float("inf"),
    }
)


def names_read(slots: Iterable[Ad], config_text: str) -> frozenset[str]:
    """The lower-case names that the daemons, the slots or the config may read in a job."""
    expressions = {value for slot in slots for value in slot.table.values() if type(value) is Expr}
    names = {name for expression in expressions for name in expression.references()}
    return frozenset(names.union(re.findall(r"\w+", f"{_SCHEDULED_BY} {config_text}".lower())))


def keys_read(ad: Ad, names: frozenset[str]) -> tuple[str, ...]:
    """Those of a job's attributes that are among `names`, or are its requests and requirements."""
    return _keys_read(tuple(ad.table), names)


@lru_cache(1024)
def _keys_read(keys: tuple[str, ...], names: frozenset[str]) -> tuple[str, ...]:
    return tuple(key for key in keys if key in names or key.startswith(("request", "require")))


def as_submitted(job: CapturedJob, names: frozenset[str]) -> Ad:
    """`names` is from `names_read`. The job runs until the pool is told to end it."""
    captured = job.ad
    ad = captured.project(keys_read(captured, names))
    for key in _stale(tuple(ad.table)):
        del ad[key]
    if job.started is not None and captured.integer("NumJobStarts") <= 1:
        _forget_usage(ad, captured)
    ad = _DEFAULTS.overlaid(ad.table | _FRESH.table, ad)
    ad["QDate"] = ad["EnteredCurrentStatus"] = int(job.queued)
    return ad


@lru_cache(1024)
def _stale(keys: tuple[str, ...]) -> list[str]:
    pattern = f"{_OF_ITS_RUNS}|{_OF_ITS_OWN_POLICY}|{_OF_ITS_FILES}"
    return [key for key in keys if re.fullmatch(pattern, key)]


def _forget_usage(ad: Ad, captured: Ad) -> None:
    """A job's default requests follow its usage, which was not known when it was first matched."""
    if "ExecutableSize" in captured:
        size = captured.integer("ExecutableSize")
        ad.update(ImageSize=size, DiskUsage=size + 1024 * captured.integer("TransferInputSizeMB"))
        for name in _MEASURED:
            ad.pop(name, None)
