"""One machine's slots: their states, their claim ids and their ads."""

from collections.abc import Callable, Mapping
from itertools import count

from minicondor.classad import Ad, Expr, Reads, is_true, trace
from minicondor.config import Config
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling import carving
from minicondor.scheduling.slot_states import Phase, check_transition

from ..advertiser import Advertiser
from .layout import plan_slots
from .slot_ad import slot_ad, slot_knob


class Slot:
    def __init__(self, ad: Ad, is_owner: Expr | None = None, parent: "Slot | None" = None) -> None:
        self.ad = ad
        self.name = ad.string("Name")
        self.is_owner = is_owner
        self.parent = parent
        self.phase = Phase.UNCLAIMED if parent else Phase.OWNER
        self.claim_ids: list[str] = []
        self.occupant: tuple[str, ...] = ()
        """The attributes that describe the present claim and job."""


class Machine:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        ad: Ad,
        advertiser: Advertiser,
        on_available: Callable[[], None],
    ) -> None:
        self._runtime = runtime
        self._ad = ad
        self._advertiser = advertiser
        self._on_available = on_available
        self._shown = config.names("STARTD_SLOT_ATTRS")
        self._polling_interval = config.number("POLLING_INTERVAL")
        self._poll = Alarm(runtime, self._review_owners)
        self._slots: dict[str, Slot] = {}
        self._offered: dict[str, Slot] = {}
        plans = plan_slots(config)
        ad["TotalSlots"] = len(plans)
        for slot_id, plan in enumerate(plans, 1):
            own = slot_ad(config, ad, slot_id, plan)
            if plan.partitionable:
                own["NumDynamicSlots"] = 0
            slot = Slot(own, slot_knob(config, own, "IS_OWNER"))
            self._slots[slot.name] = slot
            self._enter(slot, Phase.OWNER, {})
        self._review_owners()

    def spend(self, claim_id: str) -> Slot | None:
        """The slot that this id was good for. It is good no more."""
        slot = self._offered.pop(claim_id, None)
        if slot:
            slot.claim_ids.remove(claim_id)
            self._publish(slot)
        return slot

    def move(self, slot: Slot, phase: Phase, occupant: Mapping[str, int | float | str]) -> None:
        check_transition(slot.phase, phase)
        self._enter(slot, phase, occupant)

    def carve(self, parent: Slot, takes: Mapping[str, int]) -> Slot:
        ad = carving.dynamic_slot(Ad(dict(parent.ad.own_items())), takes)
        ad.parent = self._ad
        stem, _, host = parent.name.partition("@")
        number = next(n for n in count(1) if f"{stem}_{n}@{host}" not in self._slots)
        ad.update(Name=f"{stem}_{number}@{host}", DSlotId=number)
        slot = self._slots[ad.string("Name")] = Slot(ad, parent=parent)
        self._resize(parent, takes, -1)
        return slot

    def free(self, slot: Slot) -> None:
        """The slot's claim is over and its job is gone."""
        self.move(slot, Phase.OWNER, {})
        if slot.parent:
            del self._slots[slot.name]
            self._advertiser.withdraw(slot.ad)
            self._resize(slot.parent, carving.resources(slot.ad), +1)
        else:
            self._review_owner(slot)

    def _resize(self, parent: Slot, amounts: Mapping[str, int], sign: int) -> None:
        for name, amount in {**amounts, "NumDynamicSlots": -1}.items():
            parent.ad[name] = parent.ad.integer(name) + sign * amount
        self._ad["TotalSlots"] = len(self._slots)
        self._publish(parent)

    def _enter(self, slot: Slot, phase: Phase, occupant: Mapping[str, int | float | str]) -> None:
        ad, now = slot.ad, int(self._runtime.now())
        if ad.get("State") != phase.state:
            ad.update(State=phase.state, EnteredCurrentState=now)
        ad.update(Activity=phase.activity, EnteredCurrentActivity=now)
        for name in slot.occupant:
            ad.pop(name, None)
        ad["CurrentRank"] = 0.0
        ad.update(occupant)
        slot.phase, slot.occupant = phase, tuple(occupant)
        self._runtime.log.info(
            "slot",
            slot=slot.name,
            state=phase.state,
            activity=phase.activity,
            job=occupant.get("JobId"),
        )
        self._publish(slot)

    def _publish(self, slot: Slot) -> None:
        self._stock_claim_ids(slot)
        changed = [slot]
        if self._shown and not slot.parent:
            prefix = f"Slot{slot.ad.integer('SlotID')}_"
            shown = {prefix + name: slot.ad[name] for name in self._shown if name in slot.ad}
            if any(self._ad.get(name) != value for name, value in shown.items()):
                self._ad.update(shown)
                self._poll.within(0)
                changed = list(self._slots.values())
        for each in changed:
            self._advertiser.publish(each.ad, tuple(each.claim_ids))

    def _stock_claim_ids(self, slot: Slot) -> None:
        """A partitionable slot offers an id for each core, so that one cycle can fill it."""
        wanted = 0
        if slot.phase is Phase.UNCLAIMED:
            wanted = slot.ad.integer("TotalSlotCpus") if carving.is_partitionable(slot.ad) else 1
        while len(slot.claim_ids) > wanted:
            del self._offered[slot.claim_ids.pop()]
        while len(slot.claim_ids) < wanted:
            slot.claim_ids.append(self._runtime.token())
            self._offered[slot.claim_ids[-1]] = slot

    def _review_owners(self) -> None:
        if sum(self._review_owner(slot) for slot in self._slots.values()):
            self._on_available()

    def _review_owner(self, slot: Slot) -> bool:
        """Apply IS_OWNER to a slot with no claim; say whether that made it available."""
        if slot.phase not in (Phase.OWNER, Phase.UNCLAIMED):
            return False
        reads = Reads()
        owned = is_true(trace(slot.is_owner or False, slot.ad, None, reads))
        if reads.volatile:
            self._poll.within(self._polling_interval)
        phase = Phase.OWNER if owned else Phase.UNCLAIMED
        if phase is slot.phase:
            return False
        self.move(slot, phase, {})
        return not owned
