"""The defrag daemon: drains fragmented machines, so that wide jobs get a chance.

It looks at the partitionable slots every DEFRAG_INTERVAL, and never at the queue.
"""

from dataclasses import dataclass, field

from minicondor.classad import Ad
from minicondor.events.records import DrainOrdered
from minicondor.protocol.admin import Reconfig
from minicondor.protocol.claims import startd_of
from minicondor.protocol.draining import CancelDrain, DefragOrder, Drain, DrainRefused
from minicondor.protocol.message import COLLECTOR, LinkLost
from minicondor.protocol.updates import SlotChanges
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.moments import Moment
from minicondor.runtime.roster import Role
from minicondor.scheduling.carving import is_partitionable
from minicondor.scheduling.defrag import defrag_policy, drain_order, plan_look
from minicondor.states import require

from .advertiser import Advertiser, AdvertiserState
from .identity import daemon_ad
from .slot_mirror import SlotMirror


@dataclass(slots=True)
class DefragState:
    advertiser: AdvertiserState
    mirror: SlotMirror = field(default_factory=SlotMirror)
    slots: dict[str, Ad] = field(default_factory=dict)
    last_look: Moment = 0.0
    reserves: list[Ad] = field(default_factory=list)


class Defrag:
    def __init__(self, runtime: Runtime, role: Role, state: DefragState | None) -> None:
        self._runtime = runtime
        self._config = role.config
        self.state = state or DefragState(AdvertiserState(runtime.token()))
        self._advertiser = Advertiser(
            runtime, role.config, self.state.advertiser, "DEFRAG_UPDATE_INTERVAL"
        )
        self._next_look = Alarm(runtime, "look", self._survey)
        runtime.serve(
            {
                SlotChanges: self._look,
                DrainRefused: self._try_next,
                LinkLost: self._link_lost,
                Reconfig: self._reconfig,
            }
        )

    def start(self) -> None:
        name = self._config.text("FULL_HOSTNAME")
        self._advertiser.publish_ad(daemon_ad(self._runtime, self._config, "Defrag", name))
        self._advertiser.register()
        self._survey()

    def check(self) -> None:
        require(self.state.slots.keys() <= self.state.mirror.names.keys(), "every slot is mirrored")

    def _reconfig(self, request: Reconfig) -> None:
        self._config.adopt(request.text)
        self._next_look.within(defrag_policy(self._config).interval)

    def _link_lost(self, lost: LinkLost) -> None:
        if lost.daemon == COLLECTOR:
            self._advertiser.collector_lost()

    def _survey(self) -> None:
        if interval := defrag_policy(self._config).interval:
            self._next_look.set(interval)
            self._runtime.tell(COLLECTOR, self.state.mirror.survey(self._runtime.name))

    def _look(self, changes: SlotChanges) -> None:
        state, policy, now = self.state, defrag_policy(self._config), self._runtime.now()
        if not policy.interval:  # A reconfig has switched it off since the survey began.
            return
        for name, entry in state.mirror.take(changes):
            if entry and is_partitionable(entry.ad):
                state.slots[name] = entry.ad
            else:
                state.slots.pop(name, None)
        shuffled = sorted(state.slots.values(), key=lambda _: self._runtime.token())
        plan = plan_look(policy, shuffled, state.last_look or now, now)
        state.last_look, state.reserves = now, list(plan.reserves)
        for slot in plan.cancel:
            self._order(slot, CancelDrain(reason=policy.reason))
        for slot in plan.drain:
            self._drain(slot)

    def _try_next(self, _: DrainRefused) -> None:
        if self.state.reserves:
            self._drain(self.state.reserves.pop(0))

    def _drain(self, slot: Ad) -> None:
        self._runtime.emit(DrainOrdered(slot.string("Machine")))
        self._order(slot, drain_order(defrag_policy(self._config), slot))

    def _order(self, slot: Ad, order: Drain | CancelDrain) -> None:
        self._runtime.tell(startd_of(slot), DefragOrder(order, self._runtime.name))
