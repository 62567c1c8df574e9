"""The figures that HTCondor keeps up to date while a job runs, and minicondor does not."""

from minicondor.classad import Expr

_USAGE = ("MemoryUsage", "ResidentSetSize", "DiskUsage", "CpusUsage", "RemoteUserCpu")


def unmeasured(policy: Expr | None) -> str | None:
    """A warning, if the policy waits for one of them to change."""
    read = policy.references() if policy else ()
    name = next((name for name in _USAGE if name.lower() in read), None)
    return name and f"minicondor does not measure {name} while a job runs"
