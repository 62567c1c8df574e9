"""How a job's process is started."""

from collections.abc import Mapping, Sequence

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.checkpoints import checkpoints_itself
from minicondor.jobs.universes import traits_of
from minicondor.jobs.words import job_arguments
from minicondor.protocol.claims import Stage
from minicondor.records import frozen

from .container import container_of
from .environment import environment
from .transfer import Transfer

_SHELL = ("/bin/sh",)


@frozen
class Launch:
    command: Sequence[str]
    environment: Mapping[str, str]
    folder: str
    stdin: str
    stdout: str
    stderr: str
    channel_variable: str | None = None
    """Give the process a socket to us, and its descriptor's number in this variable."""
    appends: bool = False
    """Keep what `stdout` and `stderr` already hold."""
    shell: Sequence[str] = _SHELL
    """What starts a shell where the job runs: on the host, or in a container like its own."""


def launch_of(config: Config, stage: Stage, slot: Ad, scratch: str) -> Launch:
    """Raises UserError if the job's arguments or environment cannot be read."""
    transfer = Transfer(stage.job, slot, scratch, stage.spool)
    command = [transfer.executable, *job_arguments(stage.job)]
    variables = environment(config, stage, slot, scratch, transfer.folder)
    channel = None
    shell: Sequence[str] = _SHELL
    if stage.gang and traits_of(stage.job).nodes_are_ranks:
        variables.update(PMI_RANK=str(stage.gang.node), PMI_SIZE=str(stage.gang.size))
        channel = "PMI_FD"
    if container := container_of(config, stage.job, slot, transfer, scratch):
        action, inside = ("exec", command) if stage.job.string("Cmd") else ("run", command[1:])
        command, variables = container.command(action, inside), container.environment(variables)
        shell = container.command("exec", shell)
    stdin, stdout, stderr = map(transfer.stream, ("In", "Out", "Err"))
    appends = checkpoints_itself(stage.job)
    return Launch(
        command, variables, transfer.folder, stdin, stdout, stderr, channel, appends, shell
    )
