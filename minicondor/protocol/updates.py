"""How daemons keep the collector, and through it each other, up to date.

A daemon numbers its changes. Datagrams carry one change each and may be lost, so the collector
watches for gaps in the numbers and then asks for everything again. A daemon's ads are dropped when
its link to the collector breaks.
"""

from minicondor.classad import Ad
from minicondor.records import message


@message
class Entry:
    ad: Ad
    claim_ids: tuple[str, ...] = ()
    """A slot's unspent claim ids. Only daemons see them."""


@message
class Update:
    """Every change numbered after `since`, up to `sequence`. With no changes, a keep-alive."""

    source: str
    incarnation: str
    since: int
    sequence: int
    changes: tuple[tuple[str, str, Entry | None], ...]
    """MyType, Name, and the new entry or None for one that is gone."""


@message
class Register:
    """Replace all that the collector has from this source. It answers with Confirmed."""

    everything: Update


@message
class Confirm:
    """An update that goes over the link. The collector answers with Confirmed."""

    update: Update


@message
class Confirmed:
    sequence: int


@message
class GapSeen:
    """From the collector: an update was lost, so register again."""


@message
class Survey:
    """To the collector, which answers with SlotChanges."""

    asker: str
    since: tuple[str, int]
    """The version of an earlier answer."""


@message
class SlotChanges:
    version: tuple[str, int]
    changed: tuple[Entry, ...]
    gone: tuple[str, ...]
    """The slots that their startds have withdrawn."""
    names: tuple[str, ...] | None
    """Every slot's name, if a whole startd has gone."""
    submitters: tuple[tuple[str, str, int, int], ...]
    """For each whose ad shows jobs: the schedd, the name, and the idle and the running jobs."""
