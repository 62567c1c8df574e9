"""What a starter measures of a running job, and how the job's ad shows it."""

from minicondor.classad import Ad, parse
from minicondor.records import message


@message
class Usage:
    resident_kib: int = 0
    disk_kib: int = 0
    """The size of the scratch folder, or 0 for a job that does not run in it."""
    user_cpu: float = 0.0
    system_cpu: float = 0.0
    cpus: float | None = None
    """The cores that it has kept busy, on average, since it started."""


def note_memory(job: Ad, resident_kib: int) -> None:
    for name in "ResidentSetSize", "ImageSize":
        job[name] = job[f"{name}_RAW"] = max(resident_kib, job.integer(name))
    job["MemoryUsage"] = parse("((ResidentSetSize + 1023) / 1024)")


def note_disk_and_cpu(job: Ad, usage: Usage) -> None:
    """Unlike memory, these are of the present run alone."""
    if usage.disk_kib:
        # HTCondor rounds the first of these up, and we do not.
        job["DiskUsage"] = job["DiskUsage_RAW"] = usage.disk_kib
    if usage.cpus is not None:
        job["CpusUsage"] = round(usage.cpus, 3)
        job["RemoteUserCpu"] = float(int(usage.user_cpu))
        job["RemoteSysCpu"] = float(int(usage.system_cpu))
