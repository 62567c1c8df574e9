"""The ads that a machine's scripts have printed, and which slots each is for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from minicondor.classad import Ad, Stored

_CHOOSING = ("slotmergeconstraint", "slotname", "name", "slottypeid", "slotid")
"""The attributes by which an ad says which slots it is for. The first that it has counts."""


class Report(NamedTuple):
    ad: Ad
    slot_ids: Sequence[str] = ()
    """If there are any, the only slots that it can be for."""

    def is_for(self, slot: Ad) -> bool:
        if self.slot_ids and str(slot.integer("SlotID")) not in self.slot_ids:
            return False
        match next((name for name in _CHOOSING if name in self.ad), None):
            case None:
                return True
            case "slotmergeconstraint":
                return self.ad.boolean("SlotMergeConstraint", target=slot)
            case "slotname" | "name" as name:
                return slot.string("Name").startswith(self.ad.string(name))
            case name:
                return self.ad.integer(name) == slot.integer(name)


def reported(reports: Iterable[Report], slot: Ad) -> dict[str, Stored]:
    return {
        name: value
        for report in reports
        if report.is_for(slot)
        for name, value in report.ad.items()
        if name.lower() not in _CHOOSING
    }
