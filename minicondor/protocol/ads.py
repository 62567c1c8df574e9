"""What daemons and tools tell and ask the collector."""

from collections.abc import Sequence

from minicondor.classad import Ad, Expr
from minicondor.records import message

from .message import COLLECTOR, Request

MACHINE = "Machine"
SCHEDULER = "Scheduler"
SUBMITTER = "Submitter"
NEGOTIATOR_AD = "Negotiator"
COLLECTOR_AD = "Collector"


@message
class QueryAds(Request[Sequence[Ad]]):
    """The ads of one MyType (None: of every type), in no promised order."""

    daemon = COLLECTOR
    repeatable = True
    my_type: str | None
    constraint: Expr | None = None
    attributes: tuple[str, ...] | None = None
    """The answer holds these and whatever they refer to. None asks for all."""
    limit: int | None = None


@message
class QueryProspects(Request[tuple[bool, ...]]):
    """For each job, given as its procs, whether the pool as it is could run it if it were empty."""

    daemon = COLLECTOR
    jobs: tuple[tuple[Ad, ...], ...]
