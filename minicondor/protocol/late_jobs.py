"""What tools ask of the schedd about jobs that are not ready: those yet to be made, or spooled."""

from minicondor.classad import Ad
from minicondor.records import message

from .message import SCHEDD, Request
from .queue import Selection


@message
class QueryFactories(Request[tuple[Ad, ...]]):
    """The ads of the clusters that are materialized late, in order. An id must name a cluster."""

    daemon = SCHEDD
    repeatable = True
    selection: Selection
    attributes: tuple[str, ...] | None = None
    limit: int | None = None


@message
class InputsSpooled(Request[None]):
    """These jobs' inputs are in their spool folders, so they need be held no longer."""

    daemon = SCHEDD
    repeatable = True
    selection: Selection
