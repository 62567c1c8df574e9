"""What keeps a serial job from the slots that would take it if they were empty.

`mc_why` puts these into words. `minicondor sim` takes only the first, at every cycle.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.scheduling import carving
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.slot_table import SlotTable

from .occupancy import fragmented, has_room, is_reserved


class Obstacle(NamedTuple):
    cause: Cause
    slots: Sequence[Ad]


class Obstacles:
    def __init__(self, table: SlotTable) -> None:
        self._slots = slots = table.slots
        self.free = [name for name, slot in slots.items() if not slot.holder]
        self._reserved = [
            slot.ad for slot in slots.values() if slot.holder and is_reserved(slot.holder, slot.ad)
        ]

    def of(self, job: Ad, suits: Callable[[str], bool]) -> Iterator[Obstacle]:
        """Those that matter most come first. With none, the slots are simply busy.

        `suits` says whether the slot of that name would take the job if it were empty. One must.
        SLOT_POLICY has all the free slots that would not. It is an obstacle only if the job accepts
        one whose refusal may end, which is costly to find out and so is left to the caller.
        """
        slots = self._slots
        if all(slots[name].ad.boolean("Draining") for name in filter(suits, slots)):
            yield Obstacle(Cause.SLOTS_DRAINING, [slots[name].ad for name in filter(suits, slots)])
            return
        if reserved := [ad for ad in self._reserved if suits(carving.parent_name(ad))]:
            yield Obstacle(Cause.SLOTS_RESERVED_FOR_GANG, reserved)
        suited = {name: slots[name].ad for name in self.free if suits(name)}
        if closed := [ad for ad in suited.values() if ad.boolean("Draining") and has_room(job, ad)]:
            yield Obstacle(Cause.SLOTS_DRAINING, closed)
            suited = {name: ad for name, ad in suited.items() if not ad.boolean("Draining")}
        divided = list(filter(carving.is_partitionable, suited.values()))
        if fragmented(job, divided):
            yield Obstacle(Cause.FRAGMENTED_SLOTS, divided)
        if unsuited := [slots[name].ad for name in self.free if not suits(name)]:
            yield Obstacle(Cause.SLOT_POLICY, unsuited)
