"""The events of a cluster that is materialized late. In a log they are those of its proc -1."""

from minicondor.classad import Ad

from . import log_writer
from .codes import EventCode, HoldCode
from .log_writer import Event


def submitted(cluster: Ad, schedd_address: str) -> Event:
    _, *notes = log_writer.submitted(cluster, schedd_address).lines
    title = f"Cluster submitted from host: {schedd_address}"
    return Event(EventCode.CLUSTER_SUBMIT, [title, *notes])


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
