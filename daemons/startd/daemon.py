"""Puts a startd's parts together."""

from collections.abc import Callable
from typing import Any

from minicondor.protocol.admin import Reconfig
from minicondor.protocol.claims import SlotsAvailable
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role

from ..advertiser import Advertiser
from .claims import Claims
from .machine import Machine
from .slot_ad import machine_ad


class Startd:
    def __init__(self, runtime: Runtime, role: Role) -> None:
        self._runtime = runtime
        self._role = role
        self._advertiser = Advertiser(runtime, role.config, "UPDATE_INTERVAL")

    async def start(self) -> None:
        runtime, config = self._runtime, self._role.config
        # The ads need the address, and the handlers need the ads.
        handlers: dict[type, Callable[[Any], object]] = {}
        ad = machine_ad(runtime, self._role, await runtime.serve(handlers))
        self._machine = Machine(runtime, self._role, ad, self._advertiser)
        self._claims = Claims(runtime, config, self._machine, self._advertiser)
        self._machine.on_change = self._claims.review
        handlers.update({**self._claims.handlers(), Reconfig: self._reconfig})
        await self._advertiser.start()
        self._machine.on_available = self._advertiser.on_mended = lambda: runtime.spawn(
            self._tell_schedd()
        )
        await self._tell_schedd()

    async def _reconfig(self, request: Reconfig) -> None:
        self._role.config.adopt(request.text, check=self._machine.configure)
        self._claims.reconfigure()
        await self._tell_schedd()

    async def _tell_schedd(self) -> None:
        await self._advertiser.confirm()
        self._runtime.send(SlotsAvailable())
