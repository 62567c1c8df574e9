"""When the negotiator runs a cycle.

A RESCHEDULE starts one now, or NEGOTIATOR_CYCLE_DELAY after the last one ended if that is later.
The next periodic one is NEGOTIATOR_INTERVAL after that. However many arrive during a cycle, they
make one more.
"""

from collections import deque

from minicondor.errors import UserError
from minicondor.protocol.admin import ChangeAccount, QueryAccounts, Reconfig
from minicondor.protocol.ads import NEGOTIATOR_AD
from minicondor.protocol.negotiation import Reschedule
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role

from ..advertiser import Advertiser
from ..identity import daemon_ad
from .accountant import Accountant
from .cycle import Matchmaker

_RETRY = 1.0
_CYCLES_SHOWN = 3


class Negotiator:
    def __init__(self, runtime: Runtime, role: Role) -> None:
        self._runtime = runtime
        self._config = config = role.config
        self._accountant = Accountant(runtime, config)
        self._matchmaker = Matchmaker(runtime, config, self._accountant)
        self._advertiser = Advertiser(runtime, config, "NEGOTIATOR_UPDATE_INTERVAL")
        self._next_cycle = Alarm(runtime, lambda: runtime.spawn(self._cycle()))
        self._recent: deque[dict[str, int]] = deque(maxlen=_CYCLES_SHOWN)
        self._began = self._ended = 0.0
        self._asked = False

    async def start(self) -> None:
        address = await self._runtime.serve(
            {
                Reschedule: self._reschedule,
                Reconfig: self._reconfig,
                QueryAccounts: self._accountant.query,
                ChangeAccount: self._accountant.change,
            }
        )
        host = self._config.text("FULL_HOSTNAME")
        self._ad = daemon_ad(self._runtime, self._config, address, NEGOTIATOR_AD, host)
        await self._cycle()
        await self._advertiser.start()

    def _reschedule(self, _: Reschedule) -> None:
        self._asked = True
        if self._next_cycle.due is not None:
            wait = self._plan(0)
            self._runtime.log.info("got RESCHEDULE", cycle_in=round(wait, 6))

    def _reconfig(self, request: Reconfig) -> None:
        self._config.adopt(request.text)
        self._matchmaker.configure()
        if self._next_cycle.due is not None:
            self._plan(0)

    async def _cycle(self) -> None:
        cause = "RESCHEDULE" if self._asked else "timer"
        self._asked = False
        last, self._began = self._began, self._runtime.now()
        try:
            figures = await self._matchmaker.cycle()
        except UserError as error:
            self._runtime.log.warning("abandoned a cycle", reason=str(error))
            self._plan(_RETRY)
            return
        self._ended = self._runtime.now()
        self._runtime.log.info(
            "cycle", cause=cause, matches=figures["Matches"], rejections=figures["Rejections"]
        )
        figures.update(
            Time=int(self._began),
            End=int(self._ended),
            Duration=int(self._ended - self._began),
            Period=int(self._began - (last or self._began)),
        )
        self._recent.appendleft(figures)
        for age, each in enumerate(self._recent):
            self._ad.update({f"LastNegotiationCycle{name}{age}": n for name, n in each.items()})
        self._plan(0 if self._asked else self._config.number("NEGOTIATOR_INTERVAL"))

    def _plan(self, interval: float) -> float:
        """Set the next cycle for `interval` after the last began, or as soon after as allowed."""
        earliest = max(
            self._began + self._config.number("NEGOTIATOR_MIN_INTERVAL"),
            self._ended + self._config.number("NEGOTIATOR_CYCLE_DELAY"),
        )
        due = max(earliest, self._began + interval, self._runtime.now())
        wait = due - self._runtime.now()
        self._next_cycle.set(wait)
        self._ad.update(NextNegotiationCycleTime=due, EarliestNegotiationCycleTime=earliest)
        self._advertiser.publish(self._ad)
        return wait
