"""Puts a startd's parts together."""

from collections.abc import Callable
from typing import Any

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
        self._advertiser = Advertiser(runtime, role.config.number("UPDATE_INTERVAL"))

    async def start(self) -> None:
        runtime, config = self._runtime, self._role.config
        # The ads need the address, and the handlers need the ads.
        handlers: dict[type, Callable[[Any], object]] = {}
        ad = machine_ad(runtime, self._role, await runtime.serve(handlers))
        registered = False

        def on_available() -> None:
            if registered:
                runtime.spawn(self._tell_schedd())

        machine = Machine(runtime, config, ad, self._advertiser, on_available)
        handlers.update(Claims(runtime, config, machine, self._advertiser).handlers())
        await self._advertiser.start()
        registered = True
        await self._tell_schedd()

    async def _tell_schedd(self) -> None:
        await self._advertiser.confirm()
        self._runtime.send(SlotsAvailable())
