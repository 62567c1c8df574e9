"""All the rules that make a job's ad, in their order. A later one overrides an earlier one."""

from functools import lru_cache

from minicondor.classad import UNDEFINED
from minicondor.version import CONDOR_VERSION, condor_platform

from . import (
    commands,
    deferral,
    on_evict,
    paths,
    policy,
    program,
    requirements,
    resources,
    transfer,
    universe,
)
from .draft import Draft, Rule

_COUNTERS = (
    "CommittedSlotTime CommittedSuspensionTime CommittedTime CumulativeSlotTime "
    "CumulativeSuspensionTime CurrentHosts ExitStatus JobSubmitMethod LastSuspensionTime NumCkpts "
    "NumJobCompletions NumJobStarts NumRestarts NumSystemHolds TotalSuspensions"
)
_CLOCKS = (
    "CumulativeRemoteSysCpu CumulativeRemoteUserCpu RemoteSysCpu RemoteUserCpu RemoteWallClockTime"
)


def _start(job: Draft) -> None:
    if job.cluster:
        return
    job["MyType"], job["TargetType"] = "Job", "Machine"
    job["Owner"] = job.submitter.user
    job["QDate"] = job["EnteredCurrentStatus"] = int(job.constants["submit_time"])
    job["CondorVersion"] = CONDOR_VERSION
    job["CondorPlatform"] = condor_platform(job.constants["arch"], job.constants["opsys"])
    job.put("JobSubmitFile", job.constants["submit_file"] or None)
    job["ExitBySignal"] = job["LeaveJobInQueue"] = False
    for name in _COUNTERS.split():
        job[name] = 0
    for name in _CLOCKS.split():
        job[name] = 0.0
    for listed in job.config.names("SUBMIT_ATTRS") + job.config.names("SUBMIT_EXPRS"):
        name = listed.removeprefix("+")
        job.put(name, job.config.expr(name))


def _custom(command: str) -> Rule:
    attribute = command[3:]
    is_inert = commands.is_inert(attribute)

    def rule(job: Draft) -> None:
        job[attribute] = job.expr(command) or UNDEFINED
        if is_inert and job.get(attribute) not in (False, UNDEFINED):
            job.warn(commands.not_acted_on(attribute))

    return rule


_FIXED: tuple[Rule, ...] = (
    _start,
    universe.universe,
    universe.node_count,
    paths.folder,
    program.executable,
    program.arguments,
    program.imported_environment,
    program.environment,
    transfer.mode,
    paths.stream("In", "input", "stdin"),
    paths.stream("Out", "output", "stdout"),
    paths.stream("Err", "error", "stderr"),
    paths.event_log,
    transfer.inputs,
    transfer.outputs,
    transfer.sizes,
    *map(resources.standard, ("Cpus", "Memory", "Disk", "GPUs")),
    *map(on_evict.larger_request, ("Disk", "Memory")),
    on_evict.checks,
    resources.gpu_properties,
    resources.cuda_version,
    policy.status,
    policy.priority,
    policy.retries,
    policy.signals,
    policy.lease,
    policy.allowed_durations,
    policy.accounting,
    policy.concurrency_limits,
    policy.notification,
    deferral.deferral,
    requirements.rank,
)


@lru_cache(64)  # The nodes of a DAG mostly have the same names.
def rules_for(*names: str) -> tuple[Rule, ...]:
    """The rules for a job, given the names of its commands, macros and queue variables."""
    custom = [name for name in names if name.lower().startswith("my.")]
    tags = resources.custom_tags(names, "request_")
    forced = resources.custom_tags(names, "my.request")
    return (
        *_FIXED,
        *commands.rules({name.lower() for name in names}),
        *map(resources.custom, tags),
        *map(_custom, custom),
        transfer.url_schemes,
        requirements.requirements([*tags, *forced]),
    )
