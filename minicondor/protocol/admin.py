"""What a pool's administrator, and a running job's chirp, ask of daemons."""

from minicondor.classad import Ad
from minicondor.jobs.codes import JobId
from minicondor.records import message

from .message import COLLECTOR, NEGOTIATOR, SCHEDD, Request


@message
class Reconfig(Request[None]):
    """For any daemon: from now on, go by this config, as `Config.dump` writes it."""

    text: str


@message
class Recount(Request[None]):
    """Count the jobs and ask for a negotiation cycle, as after a submit."""

    daemon = SCHEDD
    repeatable = True


@message
class LogNote(Request[None]):
    """Write a generic event, number 008, to a job's log."""

    daemon = SCHEDD
    job: JobId
    text: str


@message
class Advertise(Request[None]):
    """Ads from outside the pool's daemons, each with MyType and Name. They expire as others do."""

    daemon = COLLECTOR
    repeatable = True
    ads: tuple[Ad, ...]


@message
class Invalidate(Request[int]):
    """Drop the advertised ads of a type for which the query's Requirements hold; say how many."""

    daemon = COLLECTOR
    my_type: str
    query: Ad


@message
class QueryAccounts(Request[tuple[Ad, ...]]):
    """An Accounting ad for each submitter, with HTCondor's attributes.

    Those are Name, Priority (the effective one), PriorityFactor, ResourcesUsed,
    WeightedResourcesUsed, AccumulatedUsage, WeightedAccumulatedUsage, BeginUsageTime,
    LastUsageTime, LastUpdate, Ceiling (-1 for none), Floor, AccountingGroup and IsAccountingGroup.
    If the pool has groups, each has an ad too, with its quotas.
    """

    daemon = NEGOTIATOR
    repeatable = True


@message
class ChangeAccount(Request[None]):
    """Set what is given, making the account if need be. With no submitter, change every account."""

    daemon = NEGOTIATOR
    repeatable = True
    submitter: str | None
    factor: float | None = None
    real_priority: float | None = None
    accumulated_usage: float | None = None
    ceiling: int | None = None
    delete: bool = False
    floor: int | None = None
