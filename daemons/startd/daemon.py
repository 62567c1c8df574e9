"""Puts a startd's parts together."""

from dataclasses import dataclass, field

from minicondor.protocol.admin import Reconfig
from minicondor.protocol.claims import SlotsAvailable
from minicondor.protocol.message import COLLECTOR, SCHEDD, LinkLost
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role

from ..advertiser import Advertiser, AdvertiserState
from .claims import Claims, ClaimsState
from .machine import Machine, MachineState


@dataclass(slots=True)
class StartdState:
    advertiser: AdvertiserState
    machine: MachineState
    claims: ClaimsState = field(default_factory=ClaimsState)


class Startd:
    def __init__(self, runtime: Runtime, role: Role, state: StartdState | None) -> None:
        self._config = config = role.config
        self.state = state = state or StartdState(
            AdvertiserState(runtime.token()), MachineState.new(runtime, role)
        )
        self._advertiser = Advertiser(
            runtime,
            config,
            state.advertiser,
            "UPDATE_INTERVAL",
            lambda _: self._offer_slots(),
            "STARTD_UPDATE_DELAY",
        )
        self._machine = Machine(runtime, config, state.machine, self._advertiser, self._polled)
        self._claims = Claims(runtime, config, state.claims, self._machine, self._advertiser)
        runtime.serve({Reconfig: self._reconfig, LinkLost: self._link_lost})

    def start(self) -> None:
        self._machine.start()
        self._advertiser.register()

    def check(self) -> None:
        self._machine.check()
        self._claims.check()

    def _reconfig(self, request: Reconfig) -> None:
        self._config.adopt(request.text, check=self._machine.configure)
        self._claims.review_all()
        self._offer_slots()

    def _link_lost(self, lost: LinkLost) -> None:
        if lost.daemon == COLLECTOR:
            self._advertiser.collector_lost()
        else:
            self._claims.schedd_lost(lost.daemon)

    def _polled(self, has_freed_slot: bool) -> None:
        if has_freed_slot:
            self._offer_slots()
        self._claims.review_all()

    def _offer_slots(self) -> None:
        self._advertiser.after_update(SCHEDD, SlotsAvailable(), is_datagram=True)
