"""What a running job's ad says of its usage: memory is measured, and CPU and disk are not."""

from minicondor.classad import Ad, Expr, parse

_UNMEASURED = ("DiskUsage", "CpusUsage", "RemoteUserCpu")


def note_memory(job: Ad, resident_kib: int) -> None:
    for name in "ResidentSetSize", "ImageSize":
        job[name] = max(resident_kib, job.integer(name))
    job["MemoryUsage"] = parse("((ResidentSetSize + 1023) / 1024)")


def unmeasured(policy: Expr | None) -> str | None:
    """A warning, if the policy reads a usage attribute that minicondor does not measure."""
    read = policy.references() if policy else ()
    name = next((name for name in _UNMEASURED if name.lower() in read), None)
    return f"minicondor does not measure {name} while a job runs" if name else None
