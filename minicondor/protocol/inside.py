"""What is asked about a running job: by mc_chirp, mc_rsh, MPI ranks, mc_tail and mc_ssh_to_job."""

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId
from minicondor.jobs.endings import Exit
from minicondor.records import message

from .claims import Member
from .message import SCHEDD, Request

CONFIG_VARIABLE = "_CONDOR_CHIRP_CONFIG"
"""Names a file that tells those tools where they are. It holds an ad, and no key."""

HOSTS_VARIABLE = "MINICONDOR_HOSTFILE"


def run_folder(spool: str) -> str:
    """Where a gang's nodes leave files for each other. It is emptied before each run."""
    return f"{spool}/.run"


def host_name(node: int) -> str:
    """A loopback address that no interface lists.

    Launchers take it for another machine's, yet it needs no DNS and a program can connect to it.
    """
    high, low = divmod(node, 250)
    return f"127.{1 + high // 256}.{high % 256}.{low + 1}"


@message
class SetDelayed(Request[None]):
    """Attributes for the job's ad, which the starter passes on in its own time."""

    claim_id: str
    changes: Ad


@message
class GetDelayed(Request[Ad]):
    """All that SetDelayed has set in this run."""

    claim_id: str


@message
class FindHost(Request[Member]):
    """For node 0's startd. `spool` is the asker's, and tells its gang from any other."""

    claim_id: str
    spool: str
    host: str


@message
class FindNode(Request[Member | None]):
    """Where a node of a job runs. None if the job has not started."""

    daemon = SCHEDD
    repeatable = True
    job: JobId
    node: int


@message
class NodeFiles:
    slot: str
    pid: int
    scratch: str
    spool: str
    folder: str
    """Where the job's process started."""
    stdout: str
    stderr: str
    shell: tuple[str, ...]
    """The command that starts a shell there."""


@message
class ShowFiles(Request[NodeFiles]):
    claim_id: str


@message
class StartCommand(Request[int]):
    """Run a shell command as part of a job. The answer is its number."""

    claim_id: str
    spool: str
    command: str
    stdin: str
    stdout: str
    stderr: str
    as_login: bool = False
    """Give it only what a login would have of the node's environment."""


@message
class AwaitCommand(Request[Exit | None]):
    """Answered with None if the command still runs after `patience` seconds."""

    claim_id: str
    number: int
    patience: float


@message
class Fence(Request[dict[str, str]]):
    """An MPI barrier, kept by node 0. The answer is what all ranks have put since the last one."""

    claim_id: str
    values: dict[str, str]


@message
class LeaveFences(Request[None]):
    """A rank has ended without finalizing, so no later fence can complete."""

    claim_id: str
    rank: int


@message
class RankSucceeded(Request[None]):
    """For node 0's startd, to tell the gang's mpirun that a rank has exited with 0."""

    claim_id: str
    rank: int
