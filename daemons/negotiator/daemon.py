"""When the negotiator runs a cycle.

A RESCHEDULE starts one now, or NEGOTIATOR_CYCLE_DELAY after the last one ended if that is later.
The next periodic one is NEGOTIATOR_INTERVAL after that. However many arrive during a cycle, they
make one more.
"""

from minicondor.protocol.ads import NEGOTIATOR_AD
from minicondor.protocol.message import Unreachable
from minicondor.protocol.negotiation import Reschedule
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role

from ..advertiser import Advertiser
from ..identity import daemon_ad
from .cycle import Matchmaker, Report

_RETRY = 1.0


class Negotiator:
    def __init__(self, runtime: Runtime, role: Role) -> None:
        self._runtime = runtime
        self._config = config = role.config
        self._interval = config.number("NEGOTIATOR_INTERVAL")
        self._cycle_delay = config.number("NEGOTIATOR_CYCLE_DELAY")
        self._min_interval = config.number("NEGOTIATOR_MIN_INTERVAL")
        self._matchmaker = Matchmaker(runtime, config)
        self._advertiser = Advertiser(runtime, config.number("NEGOTIATOR_UPDATE_INTERVAL"))
        self._next_cycle = Alarm(runtime, lambda: runtime.spawn(self._cycle()))
        self._earliest = 0.0
        self._asked = False

    async def start(self) -> None:
        address = await self._runtime.serve({Reschedule: self._reschedule})
        host = self._config.text("FULL_HOSTNAME")
        self._ad = daemon_ad(self._runtime, self._config, address, NEGOTIATOR_AD, host)
        await self._cycle()
        await self._advertiser.start()

    def _reschedule(self, _: Reschedule) -> None:
        self._asked = True
        if self._next_cycle.due is not None:
            wait = self._earliest - self._runtime.now()
            self._runtime.log.info("got RESCHEDULE", cycle_in=round(max(wait, 0), 6))
            self._next_cycle.set(wait)
            self._advertise()

    async def _cycle(self) -> None:
        cause = "RESCHEDULE" if self._asked else "timer"
        self._asked = False
        began = self._runtime.now()
        wait = self._interval
        try:
            report = await self._matchmaker.cycle()
        except Unreachable as error:
            self._runtime.log.warning("abandoned a cycle", reason=str(error))
            report, wait = Report(), _RETRY
        ended = self._runtime.now()
        self._runtime.log.info(
            "cycle", cause=cause, matches=report.matches, rejections=report.rejections
        )
        self._earliest = max(ended + self._cycle_delay, began + self._min_interval)
        self._next_cycle.set(max(self._earliest, began + (0 if self._asked else wait)) - ended)
        figures = {
            "Time": int(began),
            "End": int(ended),
            "Duration": int(ended - began),
            "Matches": report.matches,
            "Rejections": report.rejections,
            "TotalSlots": report.slots,
            "ActiveSubmitterCount": report.submitters,
        }
        self._ad.update({f"LastNegotiationCycle{name}0": n for name, n in figures.items()})
        self._advertise()

    def _advertise(self) -> None:
        self._ad["NextNegotiationCycleTime"] = self._next_cycle.due or 0.0
        self._advertiser.publish(self._ad)
