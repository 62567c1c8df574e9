"""Whether the schedd may start a scheduler- or local-universe job, which takes no slot.

Such a job is matched with the *host ad*, in which the schedd describes the machine it runs on.
"""

from collections.abc import Mapping

from minicondor.classad import Ad, Expr, evaluate, is_true
from minicondor.jobs.universes import TRAITS, Traits, traits_of

from .causes import Cause, Rejection
from .policy import ScheddPolicy

PER_OWNER = "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER"
UNIVERSES = tuple(row for row in TRAITS.values() if row.runs_beside_schedd)


def start_knob(traits: Traits) -> str:
    return f"START_{traits.name.upper()}_UNIVERSE"


def total(traits: Traits, status: str) -> str:
    """The attribute that counts a universe's "Idle" or "Running" jobs."""
    return f"Total{traits.name.title()}Jobs{status}"


def host_ad(policy: ScheddPolicy, totals: Mapping[str, int]) -> Ad:
    """As on HTCondor, it has one core, however many the machine has."""
    config = policy.config
    ad = Ad({name: config.text(name) for name in ("Arch", "OpSys", "OpSysAndVer")})
    ad.update(Name=policy.name, Machine=config.text("FULL_HOSTNAME"), Cpus=1)
    ad.update(Memory=config.integer("MEMORY"), Disk=config.integer("DISK"))
    ad.update({total(row, status): 0 for row in UNIVERSES for status in ("Idle", "Running")})
    ad.update(totals)
    return ad


def suits(host: Ad, job: Ad) -> bool:
    return job.boolean("Requirements", "Requirements" not in job, host)


def is_closed(policy: ScheddPolicy, host: Ad, traits: Traits) -> bool:
    """Whether a universe's START knob refuses every job, whatever its ad holds."""
    start = _start(policy, traits)
    reads_job = start is not None and any(name not in host for name in start.references())
    return not (reads_job or _allows(start, host, Ad()))


def refusal(policy: ScheddPolicy, host: Ad, job: Ad, owner_runs: int) -> Rejection | None:
    """`owner_runs` is how many scheduler-universe jobs of the job's owner are running."""
    traits = traits_of(job)
    if not suits(host, job):
        return Rejection(Cause.JOB_REQUIREMENTS)
    if not _allows(_start(policy, traits), host, job):
        running = host.integer(total(traits, "Running"))
        return Rejection(Cause.SCHEDD_POLICY, in_use=running, limit=start_knob(traits))
    most = policy.config.integer(PER_OWNER)
    if not traits.has_starter and 0 <= most <= owner_runs:
        return Rejection(Cause.SCHEDD_POLICY, most, owner_runs, limit=PER_OWNER)
    return None


def _start(policy: ScheddPolicy, traits: Traits) -> Expr | None:
    return policy.config.expr(start_knob(traits))


def _allows(start: Expr | None, host: Ad, job: Ad) -> bool:
    return start is None or is_true(evaluate(start, host, job))
