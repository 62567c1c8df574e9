"""One machine's slots: carving them, their claim ids, their owner, and publishing their ads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Self

from minicondor.classad import UNDEFINED, Ad, Reads, Stored, unparse
from minicondor.config import Config
from minicondor.events.records import MachineReported
from minicondor.protocol.ads import MACHINE
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.scheduling import carving, devices
from minicondor.scheduling.slot_table import claims_on_offer
from minicondor.states import require

from ..advertiser import Advertiser
from .policy import is_owner
from .reports import Report, reported
from .slot import Slot
from .slot_ad import BOOKS, configured_attributes, machine_ad, slot_ads, slot_prefixes
from .slot_states import FREE, Phase

_FIRST_UPDATE = 5
"""What is reported in a startd's first seconds is in time for HTCondor's first update."""


@dataclass(slots=True)
class MachineState:
    ad: Ad
    """What all the slots have in common."""
    listed_shares: tuple[tuple[str, str], ...]
    """As `ListedMachine.shared`."""
    slots: dict[str, Slot] = field(default_factory=dict)
    offered: dict[str, Slot] = field(default_factory=dict)
    """By each unspent claim id, its slot."""
    reports: dict[tuple[str, str], Report] = field(default_factory=dict)
    """By cron job and tag."""
    drain_phase: Phase | None = None
    """That of its free slots, while it is being drained."""

    @classmethod
    def new(cls, runtime: Runtime, role: Role) -> Self:
        state = cls(machine_ad(runtime, role), tuple(role.listed.shared) if role.listed else ())
        for ad in slot_ads(role, state.ad):
            state.add(ad, runtime.now())
        return state

    def add(self, ad: Ad, now: float, parent: Slot | None = None) -> Slot:
        name = ad.string("Name")
        cores = ad.integer("TotalSlotCpus") if carving.is_partitionable(ad) else None
        slot = Slot(name, ad, slot_prefixes(ad), cores, int(now), int(now), parent)
        slot.configured = parent.configured if parent else ()
        self.slots[name] = slot
        return slot


class Machine:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        state: MachineState,
        advertiser: Advertiser,
        on_poll: Callable[[bool], None],
    ) -> None:
        """`on_poll` is called when what the slots' policy reads may have changed.

        Its argument says whether a slot may take jobs now that it did not before.
        """
        self._runtime = runtime
        self._config = config
        self._state = state
        self._advertiser = advertiser
        self._on_poll = on_poll
        self._poll = Alarm(runtime, "poll", self._review)
        self._update = Alarm(runtime, "publish reports", self._publish_reports)

    @property
    def ad(self) -> Ad:
        """What all the slots have in common, with what has been reported of them all."""
        return Ad(reported(self._state.reports.values(), self._state.ad), self._state.ad)

    def start(self) -> None:
        self._state.ad["TotalSlots"] = len(self._state.slots)
        self.configure()
        for slot in self._state.slots.values():
            self._runtime.emit(slot.as_event())
        for slot in self._state.slots.values():
            self._review_owner(slot)

    def configure(self) -> None:
        """Take the policy and the attributes from the config. The slots' sizes stay as they are."""
        self._set_attributes()
        for slot in self._state.slots.values():
            self.publish(slot)

    def take_report(self, job: str, tag: str, report: Report, stamp: str = "LastUpdate") -> None:
        """Put what a cron job has printed in the slots' ads, with the time under `stamp`."""
        now, earlier = self._runtime.now(), self._state.reports.get((job, tag))
        before = earlier.ad if earlier else Ad()
        changed = [
            f"{name} = {unparse(report.ad.get(name, UNDEFINED), old=True)}"
            for name in {**before, **report.ad}
            if name != stamp and before.get(name) != report.ad.get(name)
        ]
        if changed:
            self._runtime.emit(MachineReported(job, changed))
        report.ad[stamp] = int(now)
        self._state.reports[job, tag] = report
        self._set_attributes()
        # The startd goes by a report at once, but the collector may hear only at the next update.
        when = self._config.text("STARTD_CRON_AUTOPUBLISH").lower()
        age = now - self._state.ad.integer("DaemonStartTime")
        if when == "always" or (changed and (when == "if_changed" or age < _FIRST_UPDATE)):
            self._publish_reports()
        else:
            self._update.within(-age % self._config.number("UPDATE_INTERVAL"))

    def drop_reports(self, job: str) -> None:
        reports = self._state.reports
        self._state.reports = {key: each for key, each in reports.items() if key[0] != job}
        self.configure()

    def _publish_reports(self) -> None:
        for slot in self._state.slots.values():
            self.publish(slot)
        self._on_poll(True)

    def _set_attributes(self) -> None:
        slots, reports = self._state.slots.values(), self._state.reports.values()
        wanted = {slot: configured_attributes(self._config, slot.fixed) for slot in slots}
        for slot, attributes in wanted.items():
            for name in slot.configured:
                slot.fixed.pop(name, None)
            # What is left in the ad is the startd's own books, which no script can change.
            books = {*slot.fixed.table, *BOOKS} if reports else ()
            told = {
                n: v for n, v in reported(reports, slot.fixed).items() if n.lower() not in books
            }
            slot.fixed.update(attributes | told)
            slot.configured, slot.rendered = (*attributes, *told), None
        self._poll.within(0)

    def slots(self) -> list[Slot]:
        return list(self._state.slots.values())

    @property
    def is_draining(self) -> bool:
        return self._state.drain_phase is not None

    def show_drain(
        self,
        phase: Phase | None,
        shown: Mapping[Slot, Mapping[str, Stored]],
    ) -> None:
        self._state.drain_phase = phase
        for slot, attributes in shown.items():
            if slot.of_drain != attributes:
                slot.of_drain, slot.rendered = attributes, None
                self.publish(slot)
        self._review()

    def spend(self, claim_id: str) -> Slot | None:
        """Use up a claim id, and return the slot that it was good for."""
        slot = self._state.offered.pop(claim_id, None)
        if slot:
            slot.claim_ids.remove(claim_id)
            self.publish(slot)
        return slot

    def carve(self, parent: Slot, takes: Mapping[str, int], job: Ad) -> Slot:
        slots = self._state.slots
        ad = carving.dynamic_slot(parent.fixed.own_copy(), takes)
        ad.parent = parent.fixed.parent
        stem, at, host = parent.name.partition("@")
        number = next(n for n in count(1) if f"{stem}_{n}{at}{host}" not in slots)
        ad.update(Name=f"{stem}_{number}{at}{host}", DSlotId=number)
        for name, amount in takes.items():
            if ad.pop(f"Assigned{name}", None):
                free = self._unassigned(parent, name)
                free.sort(key=lambda each: not devices.suits(parent.ad, name, each, job))
                devices.offer(ad, name, free[:amount])
                if amount:
                    ad[f"Assigned{name}"] = ",".join(free[:amount])
        slot = self._state.add(ad, self._runtime.now(), parent)
        self._resize(parent, takes, -1)
        return slot

    def free(self, slot: Slot) -> None:
        """Take back a slot whose claim is over and whose job is gone."""
        slot.occupant = None
        self._move(slot, Phase.OWNER)
        if slot.parent:
            self._stock_claim_ids(slot, 0)
            del self._state.slots[slot.name]
            self._advertiser.withdraw((MACHINE, slot.name))
            self._resize(slot.parent, carving.resources(slot.fixed), +1)
        else:
            self._review_owner(slot)

    def publish(self, slot: Slot) -> None:
        """Have the collector told of a slot, with as many claim ids as it now offers."""
        contested = slot.occupant is not None and slot.occupant.is_contested
        wanted = claims_on_offer(slot.phase.state, contested=contested, cores=slot.cores)
        if len(slot.claim_ids) != wanted:
            self._stock_claim_ids(slot, wanted)
        self._advertiser.publish((MACHINE, slot.name), slot)
        names = self._config.names("STARTD_SLOT_ATTRS")
        if not slot.parent and (names or self._state.listed_shares):
            self._share(slot, names)

    def check(self) -> None:
        slots = self._state.slots.values()
        offered = {claim_id: slot for slot in slots for claim_id in slot.claim_ids}
        require(offered == self._state.offered, "the claim ids on offer are the slots' own")
        for slot in slots:
            is_free = slot.phase in FREE
            require(is_free == (slot.occupant is None), f"{slot.name} is free if it has no claim")
            if slot.cores is not None:
                parts = [slot, *(each for each in slots if each.parent is slot)]
                for name in carving.resources(slot.fixed):
                    total = sum(part.fixed.integer(name) for part in parts)
                    whole = slot.fixed.integer(f"TotalSlot{name}")
                    require(total == whole, f"the {name} of {slot.name} and its parts add up")

    def _share(self, slot: Slot, names: list[str]) -> None:
        """Show some of a slot's attributes to the others, as Slot1_State and the like."""
        shares = *self._state.listed_shares, *(("Slot", name) for name in names)
        ad, number = slot.ad, slot.fixed.integer("SlotID")
        shown = {f"{prefix}{number}_{name}": ad.get(name, UNDEFINED) for prefix, name in shares}
        if any(self._state.ad.get(name) != value for name, value in shown.items()):
            self._change_machine_ad(shown)
            self._poll.within(0)
            for each in self._state.slots.values():
                self._advertiser.publish((MACHINE, each.name), each)

    def _change_machine_ad(self, changes: Mapping[str, Stored]) -> None:
        self._state.ad.update(changes)
        for slot in self._state.slots.values():
            slot.rendered = None

    def _unassigned(self, parent: Slot, resource: str) -> list[str]:
        """The ids, such as those of GPUs, that no dynamic slot has. An id may stand twice."""
        free = devices.assigned(parent.fixed, resource)
        for slot in self._state.slots.values():
            if slot.parent is parent:
                for taken in devices.assigned(slot.fixed, resource):
                    free.remove(taken)
        return free

    def _resize(self, parent: Slot, amounts: Mapping[str, int], sign: int) -> None:
        """Give a partitionable slot a dynamic one's resources back or, with -1, take them."""
        ad = parent.fixed
        ad["NumDynamicSlots"] = ad.integer("NumDynamicSlots") - sign
        for name, amount in amounts.items():
            ad[name] = ad.integer(name) + sign * amount
            if f"Assigned{name}" in ad:
                devices.offer(ad, name, self._unassigned(parent, name))
        self._change_machine_ad({"TotalSlots": len(self._state.slots)})
        self.publish(parent)

    def _stock_claim_ids(self, slot: Slot, wanted: int) -> None:
        while len(slot.claim_ids) > wanted:
            del self._state.offered[slot.claim_ids.pop()]
        while len(slot.claim_ids) < wanted:
            slot.claim_ids.append(self._runtime.token())
            self._state.offered[slot.claim_ids[-1]] = slot

    def _move(self, slot: Slot, phase: Phase) -> None:
        self._runtime.emit(slot.enter(phase, self._runtime.now()))
        self.publish(slot)

    def _review(self) -> None:
        freed = [self._review_owner(slot) for slot in self._state.slots.values()]
        self._on_poll(any(freed))

    def _review_owner(self, slot: Slot) -> bool:
        """Apply IS_OWNER to a slot with no claim; say whether it left the Owner state."""
        if slot.occupant:
            return False
        reads = Reads()
        phase = Phase.OWNER if is_owner(self._config, slot, reads) else Phase.UNCLAIMED
        phase = self._state.drain_phase or phase
        if reads.volatile:
            self._poll.within(self._config.number("POLLING_INTERVAL"))
        if phase is slot.phase:
            return False
        self._move(slot, phase)
        return phase is Phase.UNCLAIMED
