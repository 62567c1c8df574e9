"""How daemons keep the collector, and through it each other, up to date.

A daemon numbers its changes. Datagrams carry one change each and may be lost, so the collector
watches for gaps in the numbers and then asks for everything again.
"""

from minicondor.classad import Ad
from minicondor.records import message

from .message import COLLECTOR, Request


@message
class Entry:
    ad: Ad
    claim_ids: tuple[str, ...] = ()
    """A slot's unspent claim ids. Only daemons see them."""


@message
class Update(Request[None]):
    """Every change numbered after `since`, up to `sequence`. With no changes, a keep-alive."""

    daemon = COLLECTOR
    source: str
    incarnation: str
    since: int
    sequence: int
    changes: tuple[tuple[str, str, Entry | None], ...]
    """MyType, Name, and the new entry or None for one that is gone."""


@message
class Register(Request[None]):
    """Replace all that the collector has from this source."""

    daemon = COLLECTOR
    everything: Update


@message
class AwaitGap(Request[None]):
    """Answered when an update was lost. A source's ads go when it hangs up on this."""

    daemon = COLLECTOR
    source: str


@message
class SlotChanges:
    version: tuple[str, int]
    changed: tuple[Entry, ...]
    names: tuple[str, ...] | None
    """Every slot's name, if some slot has gone."""


@message
class QuerySlotChanges(Request[SlotChanges]):
    daemon = COLLECTOR
    since: tuple[str, int]
    """The version of an earlier answer."""
