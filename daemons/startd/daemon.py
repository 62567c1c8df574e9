"""Puts a startd's parts together."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from minicondor.config.schedd_name import schedds
from minicondor.protocol.admin import Reconfig
from minicondor.protocol.claims import SlotsAvailable
from minicondor.protocol.message import COLLECTOR, LinkLost
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.runtime.scripts import Described

from ..advertiser import Advertiser, AdvertiserState
from .claims import Claims, ClaimsState
from .draining import Draining, DrainingState
from .machine import Machine, MachineState
from .reports import Report

if TYPE_CHECKING:
    from .cron import Cron


@dataclass(slots=True)
class StartdState:
    advertiser: AdvertiserState
    machine: MachineState
    claims: ClaimsState = field(default_factory=ClaimsState)
    cron_jobs: set[str] = field(default_factory=set)
    draining: DrainingState = field(default_factory=DrainingState)


class Startd:
    def __init__(self, runtime: Runtime, role: Role, state: StartdState | None) -> None:
        self._runtime = runtime
        self._is_copy = role.listed is not None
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
        self._claims = Claims(
            runtime, config, state.claims, self._machine, self._advertiser, self._claims_changed
        )
        self._draining = Draining(runtime, config, state.draining, self._machine, self._claims)
        self._cron: Cron | None = self._make_cron() if state.cron_jobs else None
        runtime.serve(
            {Reconfig: self._reconfig, LinkLost: self._link_lost, Described: self._described}
        )

    def start(self) -> None:
        self._machine.start()
        self._configure_cron()
        self._claims_changed()
        self._advertiser.register()

    def check(self) -> None:
        self._machine.check()
        self._claims.check()
        self._draining.check()

    def _reconfig(self, request: Reconfig) -> None:
        self._config.adopt(request.text, check=self._machine.configure)
        self._configure_cron()
        self._claims.review_all()
        self._offer_slots()

    def _make_cron(self) -> "Cron":
        from .cron import Cron

        return Cron(self._runtime, self._config, self.state.cron_jobs, self._machine)

    def _configure_cron(self) -> None:
        if not (self._cron or self._is_copy) and self._config.names("STARTD_CRON_JOBLIST"):
            self._cron = self._make_cron()
        if self._cron:
            self._cron.configure()

    def _described(self, message: Described) -> None:
        self._machine.take_report("a scenario", "", Report(message.ad.copy()))

    def _link_lost(self, lost: LinkLost) -> None:
        if lost.daemon == COLLECTOR:
            self._advertiser.collector_lost()
        else:
            self._claims.schedd_lost(lost.daemon)

    def _claims_changed(self) -> None:
        self._draining.claims_changed()

    def _polled(self, may_take_more: bool) -> None:
        if may_take_more:
            self._offer_slots()
        self._claims.review_all()

    def _offer_slots(self) -> None:
        for schedd in schedds(self._config):
            self._advertiser.after_update(schedd, SlotsAvailable(), is_datagram=True)
