"""What the schedd, and other nodes of a gang, ask of a startd.

A claim is requested, watched for as long as it lasts, and released. In between it runs jobs, one
at a time, in steps: Stage, Start, AwaitNews. Staging is apart from starting so that a gang
starts whole or not at all. Each step may be asked for again, by a schedd that has restarted.
"""

from minicondor.classad import Ad
from minicondor.jobs.endings import Ending
from minicondor.records import message

from .message import SCHEDD, Request


def sinful(port: int, daemon: str) -> str:
    """A daemon's address as ads and event logs show it."""
    return f"<127.0.0.1:{port}?sock={daemon}>"


def startd_of(slot: Ad) -> str:
    """Daemons are found by name, never by an address in an ad, so no ad can send us elsewhere."""
    return slot.string("StartdIpAddr").partition("sock=")[2].removesuffix(">")


@message
class SlotsAvailable(Request[None]):
    """From a startd whose slots have come free by no act of the schedd."""

    daemon = SCHEDD


@message
class RequestClaim(Request[Ad]):
    """Spends the claim id, even if refused. The answer is the claimed slot's ad.

    If the slot has a claim, the answer waits until that one is preempted.
    """

    claim_id: str
    job: Ad
    submitter: str


@message
class WatchClaim(Request[None]):
    """Answered when the claim is over. Hanging up on this starts the clock on its lease."""

    claim_id: str


@message
class IsClaimHeld(Request[bool]):
    """From a startd whose claim nobody watches."""

    daemon = SCHEDD
    claim_id: str


@message
class ReleaseClaim(Request[None]):
    """End a claim, or void an unspent id. By the answer, the collector knows."""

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
class Stage(Request[str | None]):
    """Make a scratch folder and fetch the inputs. Answers with the folder, or None if it failed."""

    claim_id: str
    job: Ad
    spool: str
    gang: Membership | None


@message
class Start(Request[bool]):
    claim_id: str


@message
class Pause(Request[None]):
    """Suspend the job at its user's wish, whatever CONTINUE says, or let it go on."""

    claim_id: str
    paused: bool


@message
class Vacate(Request[None]):
    """Ask the job to stop, and kill it if it does not."""

    claim_id: str
    keep_output: bool = False
    fast: bool = False


@message
class Progress:
    suspended: bool = False
    resident_kib: int = 0
    """The most memory that the node has been seen to use."""


@message
class AwaitNews(Request[Ending | Progress]):
    """Answered when the job has ended, or there is more to know."""

    claim_id: str
    known: Progress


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
