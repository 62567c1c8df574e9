"""Between a schedd and a startd.

A claim is requested, granted and ended. In between it runs jobs, one at a time, each of which is
staged and then started. Staging is apart from starting so that a gang starts whole or not at all.
A schedd that has restarted sends Stage again, and the startd repeats all that it has reported of
that run.
"""

import math

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId
from minicondor.jobs.endings import Ending
from minicondor.jobs.usage import Usage
from minicondor.records import message


def sinful(port: int, daemon: str) -> str:
    """A daemon's address as ads and event logs show it."""
    return f"<127.0.0.1:{port}?sock={daemon}>"


def with_alias(address: str, host: str) -> str:
    """An address that also names its host, which scripts pick out of event logs."""
    return address.replace("?", f"?alias={host}&", 1)


def daemon_at(address: str) -> str:
    """The name of a daemon. No host or port in an ad is used, so no ad can send us elsewhere."""
    return address.partition("sock=")[2].removesuffix(">")


def startd_of(slot: Ad) -> str:
    return daemon_at(slot.string("StartdIpAddr"))


# From the schedd


@message
class RequestClaim:
    """Answered with ClaimGranted or ClaimDenied. It spends the claim id either way.

    If the slot has a claim, the answer waits until that one is preempted.
    """

    claim_id: str
    job: Ad
    submitter: str
    schedd: str
    """The daemon that the claim belongs to."""
    schedd_name: str
    """The name in that daemon's ads."""
    groups: tuple[str, str] | None = None
    evicts: tuple[str, ...] = ()
    """These two are the Match's."""


@message
class ReleaseClaim:
    """End a claim, withdraw a request, or void an unspent id. Answered with ClaimEnded."""

    claim_id: str
    schedd: str


@message
class DisownClaim:
    """The schedd does not know this claim, so it is to end."""

    claim_id: str


@message
class Member:
    """Where a node of a gang runs."""

    startd: str
    claim_id: str
    cores: int


@message
class Membership:
    """A node's place in its gang."""

    node: int
    size: int
    head_startd: str
    head_claim_id: str
    """With `head_startd`, where node 0 runs and MPI ranks meet."""
    members: tuple[Member, ...] = ()
    """Every node, in order. Only node 0 is told."""


@message
class Stage:
    """Make a scratch folder and fetch the inputs."""

    claim_id: str
    schedd: str
    job: Ad
    spool: str
    gang: Membership | None
    has_started: bool = False
    """An earlier schedd saw the run start, so it is to be taken over and never started."""
    needs_start: bool = True
    """If not, the job starts as soon as it is staged."""


@message
class Start:
    claim_id: str


@message
class Abandon:
    """The job has been removed, so its files need not be copied. A Vacate stops its process."""

    claim_id: str


@message
class Pause:
    """Suspend the job at its user's wish, whatever CONTINUE says, or let it go on."""

    claim_id: str
    paused: bool


@message
class Vacate:
    """Ask the job to stop, and kill it if it does not."""

    claim_id: str
    keep_output: bool = False
    fast: bool = False


# From the startd. By the time of ClaimDenied and ClaimEnded, the collector has the slot's new ad,
# unless STARTD_UPDATE_DELAY holds that back.


@message
class SlotsAvailable:
    """A datagram from a startd whose slots have come free by no act of the schedd."""


@message
class ClaimGranted:
    claim_id: str
    slot: Ad


@message
class ClaimDenied:
    claim_id: str
    reason: str


@message
class ClaimEnded:
    claim_id: str


@message
class IsClaimHeld:
    """About a claim whose link broke. If it is not, the schedd answers with DisownClaim."""

    claim_id: str
    startd: str


@message
class StageDenied:
    claim_id: str
    reason: str


@message
class Staged:
    claim_id: str
    scratch: str


@message
class Started:
    """It stands for Staged too, which a node that starts at once does not send."""

    claim_id: str
    scratch: str


@message
class Progress:
    claim_id: str
    suspended: bool
    usage: Usage
    """Its memory and disk are the most that the node has been seen to use."""


@message
class Checkpointed:
    """A job that checkpoints itself has done so, and its files are saved."""

    claim_id: str
    number: int
    at: float


@message
class SendingOutput:
    claim_id: str


@message
class Ended:
    """The node's processes and its scratch folder are gone."""

    claim_id: str
    ending: Ending
    reusable_for: float = math.inf
    """The seconds for which the claim may still take another job."""


@message
class Chirped:
    """Attributes that the job has set with `mc_chirp set_job_attr_delayed`."""

    job: JobId
    changes: Ad
