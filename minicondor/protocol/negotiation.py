"""Between the schedd and the negotiator."""

from minicondor.classad import Ad
from minicondor.records import message

from .message import NEGOTIATOR, SCHEDD, Request


@message
class Reschedule(Request[None]):
    """Please run a cycle soon."""

    daemon = NEGOTIATOR
    repeatable = True


@message
class SlotRequest:
    """A wish for `count` slots, each for a job like this one."""

    job: Ad
    count: int


@message
class GetRequests(Request[tuple[SlotRequest, ...]]):
    """A submitter's requests, most urgent first."""

    daemon = SCHEDD
    submitter: str
    significant: tuple[str, ...]
    """Jobs may share a request only if they agree on these attributes."""


@message
class Match:
    job: Ad
    slot: Ad
    """From a partitionable slot, the dynamic one that the job would get, as yet unnamed."""
    claim_id: str


@message
class Grant(Request[None]):
    daemon = SCHEDD
    submitter: str
    matches: tuple[Match, ...]
