"""Late materialization: a cluster whose jobs enter the queue a few at a time, and its events."""

from minicondor.classad import Ad

from .codes import EventCode, HoldCode
from .log_writer import Event
from .universes import is_gang

MOST_JOBS = 1_000_000
"""In one such cluster. Submit describes every job, and the schedd keeps those descriptions."""


def is_factory(cluster: Ad) -> bool:
    asks = "JobMaterializeLimit" in cluster or "JobMaterializeMaxIdle" in cluster
    return asks and not is_gang(cluster)


def submitted(schedd_address: str) -> Event:
    return Event(EventCode.CLUSTER_SUBMIT, [f"Cluster submitted from host: {schedd_address}"])


def paused(reason: str) -> Event:
    codes = ["\tPauseCode 1", f"\tHoldCode {HoldCode.USER_REQUEST:d}"]
    return Event(EventCode.FACTORY_PAUSED, ["Job Materialization Paused", f"\t{reason}", *codes])


def resumed(reason: str) -> Event:
    return Event(EventCode.FACTORY_RESUMED, ["Job Materialization Resumed", f"\t{reason}"])


def removed(cluster: Ad) -> Event:
    made, total = cluster.integer("JobMaterializeNextProcId"), cluster.integer("TotalSubmitProcs")
    # HTCondor counts the rows of the `queue` statement. The schedd here knows only the jobs.
    progress = f"\tMaterialized {made} jobs from {made} items."
    state = "Complete" if made >= total else "Incomplete"
    return Event(EventCode.CLUSTER_REMOVE, ["Cluster removed", f"{progress}\t{state}"])
