"""The figures of what a running job uses: its memory, and those that are not measured."""

from minicondor.classad import Ad, Expr, parse

_UNMEASURED = ("DiskUsage", "CpusUsage", "RemoteUserCpu")


def note_memory(job: Ad, resident_kib: int) -> None:
    for name in "ResidentSetSize", "ImageSize":
        job[name] = max(resident_kib, job.integer(name))
    job["MemoryUsage"] = parse("((ResidentSetSize + 1023) / 1024)")


def unmeasured(policy: Expr | None) -> str | None:
    """A warning, if the policy waits for a figure to change that will not."""
    read = policy.references() if policy else ()
    name = next((name for name in _UNMEASURED if name.lower() in read), None)
    return name and f"minicondor does not measure {name} while a job runs"
