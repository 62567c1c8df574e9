"""Snapshots of a real HTCondor pool, through its own commands. They only read."""

from collections.abc import Mapping
from functools import partial

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, constraint_for, id_of
from minicondor.jobs.universes import TRAITS, traits_of

from .answer import Answer
from .dags import with_nodes
from .explain import explain
from .listings import as_ours, name_schedulers
from .real_commands import RealCommands
from .real_config import real_config
from .snapshot import MOST_RIVALS, WAITING, Snapshot, pick

_RUNNING_ON_A_SLOT = " && ".join(
    ["JobStatus == 2", *(f"JobUniverse != {n}" for n, row in TRAITS.items() if not row.takes_slot)]
)
_UNSEEN = (
    "Not seen: other schedds' jobs, other pools that the job may flock to, and the "
    "exact time of the next cycle. Slots are as they last reported to the collector."
)


def why(environ: Mapping[str, str], now: float, job: JobId) -> Answer:
    commands = RealCommands(environ)
    asked = find(commands, job)
    return explain(real_snapshot(commands, asked, now), pick(asked, job))


def find(commands: RealCommands, job: JobId | None) -> list[Ad]:
    """The job, or the first that waits of a cluster or of the queue, with the rest of its gang."""
    named = constraint_for(job) if job else "true"
    if job and job[1] != WHOLE_CLUSTER:
        found = _jobs(commands, named, 1)
    else:
        found = _jobs(commands, f"{named} && ({WAITING})", 1) or _jobs(commands, named, 1)
    if found and traits_of(found[0]).procs_are_one_job:
        return _jobs(commands, f"ClusterId == {id_of(found[0])[0]}", MOST_RIVALS)
    return found


def real_snapshot(commands: RealCommands, asked: list[Ad], now: float) -> Snapshot:
    asked = with_nodes(asked, partial(_jobs, commands))
    idle = _jobs(commands, "JobStatus == 1", MOST_RIVALS)
    jobs = {id_of(job): job for job in (*idle, *asked)}
    running = commands.text(*_queue(commands, _RUNNING_ON_A_SLOT), "-af", "ClusterId").split()
    slots = commands.ads("condor_status", *commands.at_pool)
    name_schedulers(list(jobs.values()), slots)
    negotiator = next(iter(commands.ads("condor_status", *commands.at_pool, "-negotiator")), None)
    config, silent = real_config(commands, negotiator.string("Name") if negotiator else None)
    unseen = [_UNSEEN]
    unseen += [f"The {name} did not tell its config, so this host's was read." for name in silent]
    accounts = []
    if negotiator:
        command = "condor_userprio", *commands.at_pool, "-allusers", "-modular"
        try:
            accounts = commands.ads(*command, optional=True)
        except UserError as error:
            unseen.append(f"User priorities were not seen: {error}.")
    return Snapshot(
        now,
        [jobs[job] for job in sorted(jobs)],
        as_ours(slots, config),
        config,
        knows_pool=True,
        negotiator=negotiator,
        accounts=accounts,
        running=len(running),
        all_rivals=len(idle) < MOST_RIVALS,
        unseen=unseen,
        hedge="as far as the pool shows",
    )


def _queue(commands: RealCommands, constraint: str) -> list[str]:
    where = commands.at_schedd or commands.at_pool
    return ["condor_q", *where, "-allusers", "-constraint", constraint]


def _jobs(commands: RealCommands, constraint: str, most: int) -> list[Ad]:
    return commands.ads(*_queue(commands, constraint), "-limit", str(most))
