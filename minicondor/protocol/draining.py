"""Emptying a machine: what tools and the defrag daemon ask of a startd."""

from minicondor.classad import Expr
from minicondor.records import message

from .message import Request

GRACEFUL, QUICK, FAST, PEACEFUL = "graceful", "quick", "fast", "peaceful"
"""What running jobs get: their retirement time, a soft kill, a hard kill, or all the time that
they need."""
STAY, RESUME, EXIT = "stay", "resume", "exit"
"""What the startd does once the machine is empty."""
SHUTTING_DOWN = "shutting down"


@message
class Drain(Request[bool]):
    """Start no more jobs. The answer says whether any are still running."""

    speed: str
    reason: str
    then: str = STAY
    check: Expr | None = None
    """Unless this is true of every slot, the request is refused."""
    start: Expr | None = None
    """Jobs that satisfy this may start meanwhile. They are evicted when the others have gone."""


@message
class CancelDrain(Request[None]):
    request_id: str = ""
    reason: str = ""
    """If either is given, only a drain that has it is cancelled."""


@message
class DefragOrder:
    """From the defrag daemon. The only answer is DrainRefused."""

    order: Drain | CancelDrain
    sender: str


@message
class DrainRefused:
    """The defrag daemon then tries its next choice."""


@message
class VacateSlots(Request[None]):
    """End every claim, or only that on the slot of this name."""

    fast: bool
    slot: str = ""
