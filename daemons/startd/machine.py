"""One machine's slots: their states, their claim ids and their ads."""

from collections.abc import Callable, Mapping
from itertools import count

from minicondor.classad import UNDEFINED, Ad, Reads, Stored, is_true, trace
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.scheduling import carving, devices
from minicondor.scheduling.slot_states import PREEMPTING, Phase, check_transition

from ..advertiser import Advertiser
from .slot_ad import configured_attributes, slot_ads, slot_knob

_UNOCCUPIED: Mapping[str, Stored] = {"CurrentRank": 0.0, "RetirementTimeRemaining": 0}


class Slot:
    def __init__(self, ad: Ad, parent: "Slot | None" = None) -> None:
        self.ad = ad
        self.name = ad.string("Name")
        self.parent = parent
        self.phase = Phase.OWNER
        self.contested = False
        """A better claim waits for it already, so it is not on offer."""
        self.claim_ids: list[str] = []
        self.occupant: tuple[str, ...] = ()
        """The attributes that describe the present claim and job."""
        self.configured: tuple[str, ...] = parent.configured if parent else ()
        """The attributes that come from the config's policy and STARTD_ATTRS."""


class Machine:
    def __init__(self, runtime: Runtime, role: Role, ad: Ad, advertiser: Advertiser) -> None:
        self._runtime = runtime
        self._config = role.config
        self._listed_shares = role.listed.shared if role.listed else ()
        self._ad = ad
        self._advertiser = advertiser
        self._poll = Alarm(runtime, self._review)
        self._slots: dict[str, Slot] = {}
        self._offered: dict[str, Slot] = {}
        self.on_available: Callable[[], object] = lambda: None
        self.on_change: Callable[[], None] = lambda: None
        """Called when what the slots' policy reads may have changed."""
        for slot in map(Slot, slot_ads(role, ad)):
            self._slots[slot.name] = slot
        ad["TotalSlots"] = len(self._slots)
        self.configure()
        for slot in self._slots.values():
            self._enter(slot, Phase.OWNER, {})
        self._review()

    def configure(self) -> None:
        """Take the policy and the attributes from the config. The slots' sizes stay as they are."""
        wanted = {
            slot: configured_attributes(self._config, slot.ad) for slot in self._slots.values()
        }
        for slot, attributes in wanted.items():
            for name in slot.configured:
                slot.ad.pop(name, None)
            slot.ad.update(attributes)
            slot.configured = tuple(attributes)
            self._publish(slot)
        self._poll.within(0)

    def spend(self, claim_id: str) -> Slot | None:
        """The slot that this id was good for. It is good no more."""
        slot = self._offered.pop(claim_id, None)
        if slot:
            slot.claim_ids.remove(claim_id)
            self._publish(slot)
        return slot

    def move(
        self, slot: Slot, phase: Phase, occupant: Mapping[str, Stored], *, contested: bool = False
    ) -> None:
        check_transition(slot.phase, phase)
        slot.contested = contested
        self._enter(slot, phase, occupant)

    def show(self, slot: Slot, occupant: Mapping[str, Stored], *, contested: bool) -> None:
        for name in slot.occupant:
            slot.ad.pop(name, None)
        slot.ad.update({**_UNOCCUPIED, **occupant})
        slot.occupant, slot.contested = tuple(occupant), contested
        self._publish(slot)

    def carve(self, parent: Slot, takes: Mapping[str, int], job: Ad) -> Slot:
        ad = carving.dynamic_slot(Ad(parent.ad.own_dict()), takes)
        ad.parent = parent.ad.parent
        stem, at, host = parent.name.partition("@")
        number = next(n for n in count(1) if f"{stem}_{n}{at}{host}" not in self._slots)
        ad.update(Name=f"{stem}_{number}{at}{host}", DSlotId=number)
        for name, amount in takes.items():
            if ad.pop(f"Assigned{name}", None):
                free = self._unassigned(parent, name)
                free.sort(key=lambda each: not devices.suits(parent.ad, name, each, job))
                devices.offer(ad, name, free[:amount])
                if amount:
                    ad[f"Assigned{name}"] = ",".join(free[:amount])
        slot = self._slots[ad.string("Name")] = Slot(ad, parent)
        self._resize(parent, takes, -1)
        return slot

    def free(self, slot: Slot) -> None:
        """The slot's claim is over and its job is gone."""
        self.move(slot, Phase.OWNER, {})
        if slot.parent:
            self._stock_claim_ids(slot, 0)
            del self._slots[slot.name]
            self._advertiser.withdraw(slot.ad)
            self._resize(slot.parent, carving.resources(slot.ad), +1)
        else:
            self._review_owner(slot)

    def _unassigned(self, parent: Slot, resource: str) -> list[str]:
        """The ids, such as those of GPUs, that no dynamic slot has. An id may stand twice."""
        free = devices.assigned(parent.ad, resource)
        for slot in self._slots.values():
            if slot.parent is parent:
                for taken in devices.assigned(slot.ad, resource):
                    free.remove(taken)
        return free

    def _resize(self, parent: Slot, amounts: Mapping[str, int], sign: int) -> None:
        for name, amount in {**amounts, "NumDynamicSlots": -1}.items():
            parent.ad[name] = parent.ad.integer(name) + sign * amount
            if f"Assigned{name}" in parent.ad:
                devices.offer(parent.ad, name, self._unassigned(parent, name))
        self._ad["TotalSlots"] = len(self._slots)
        self._publish(parent)

    def _enter(self, slot: Slot, phase: Phase, occupant: Mapping[str, Stored]) -> None:
        ad, now = slot.ad, int(self._runtime.now())
        if ad.get("State") != phase.state:
            ad.update(State=phase.state, EnteredCurrentState=now)
        ad.update(Activity=phase.activity, EnteredCurrentActivity=now)
        slot.phase = phase
        self._runtime.log.info(
            "slot",
            slot=slot.name,
            state=phase.state,
            activity=phase.activity,
            job=occupant.get("JobId"),
        )
        self.show(slot, occupant, contested=slot.contested)

    def _publish(self, slot: Slot) -> None:
        # A partitionable slot offers an id for each core, so that one cycle can fill it.
        ids = slot.ad.integer("TotalSlotCpus") if carving.is_partitionable(slot.ad) else 1
        self._stock_claim_ids(slot, 0 if slot.contested or slot.phase in PREEMPTING else ids)
        changed = [slot]
        names = self._config.names("STARTD_SLOT_ATTRS")
        if not slot.parent and (names or self._listed_shares):
            shown = {
                f"{prefix}{slot.ad.integer('SlotID')}_{name}": slot.ad.get(name, UNDEFINED)
                for prefix, name in (*self._listed_shares, *(("Slot", name) for name in names))
            }
            if any(self._ad.get(name) != value for name, value in shown.items()):
                self._ad.update(shown)
                self._poll.within(0)
                changed = list(self._slots.values())
        for each in changed:
            self._advertiser.publish(each.ad, tuple(each.claim_ids))

    def _stock_claim_ids(self, slot: Slot, wanted: int) -> None:
        while len(slot.claim_ids) > wanted:
            del self._offered[slot.claim_ids.pop()]
        while len(slot.claim_ids) < wanted:
            slot.claim_ids.append(self._runtime.token())
            self._offered[slot.claim_ids[-1]] = slot

    def _review(self) -> None:
        if sum(self._review_owner(slot) for slot in self._slots.values()):
            self.on_available()
        self.on_change()

    def _review_owner(self, slot: Slot) -> bool:
        """Apply IS_OWNER to a slot with no claim; say whether it left the Owner state."""
        if slot.phase not in (Phase.OWNER, Phase.UNCLAIMED):
            return False
        reads = Reads()
        is_owner = slot_knob(self._config, slot.ad, "IS_OWNER") or False
        owned = is_true(trace(is_owner, slot.ad, None, reads))
        if reads.volatile:
            self._poll.within(self._config.number("POLLING_INTERVAL"))
        phase = Phase.OWNER if owned else Phase.UNCLAIMED
        if phase is slot.phase:
            return False
        self.move(slot, phase, {})
        return not owned
