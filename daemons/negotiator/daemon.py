"""When the negotiator runs a cycle.

A RESCHEDULE starts one now, or NEGOTIATOR_CYCLE_DELAY after the last one ended if that is later.
The next periodic one is NEGOTIATOR_INTERVAL after that. However many arrive during a cycle, they
make one more.
"""

from dataclasses import dataclass, field
from functools import cache

from minicondor.classad import Ad
from minicondor.events.records import CycleAbandoned, CycleEnded, RescheduleReceived
from minicondor.protocol.admin import ChangeAccount, QueryAccounts, Reconfig
from minicondor.protocol.ads import NEGOTIATOR_AD
from minicondor.protocol.backdating import BackdateCycle
from minicondor.protocol.message import COLLECTOR, LinkLost
from minicondor.protocol.negotiation import Reschedule
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.moments import Moment
from minicondor.runtime.roster import Role
from minicondor.scheduling.fair_share import Account
from minicondor.scheduling.negotiation import matcher_for
from minicondor.scheduling.policy import negotiator_policy
from minicondor.states import require

from ..advertiser import Advertiser, AdvertiserState, Registration
from ..identity import daemon_ad
from .accountant import Accountant
from .cycle import CyclePhase, Cycles, CycleState

_RETRY = 1.0
_CYCLES_SHOWN = 3


@dataclass(slots=True)
class NegotiatorState:
    ad: Ad
    advertiser: AdvertiserState
    cycle: CycleState
    accounts: dict[str, Account]
    recent: list[dict[str, int]] = field(default_factory=list)
    """The figures of the last few cycles, the latest first."""
    began: Moment = 0.0
    began_before: Moment = 0.0
    ended: Moment = 0.0
    asked: bool = False
    """A RESCHEDULE has come since the last cycle began."""
    cycle_was_asked: bool = False
    """The last cycle to begin was in answer to a RESCHEDULE."""


class Negotiator:
    def __init__(self, runtime: Runtime, role: Role, state: NegotiatorState | None) -> None:
        self._runtime = runtime
        self._config = config = role.config
        accountant = Accountant(runtime, config, state.accounts if state else None)
        self.state = state = state or NegotiatorState(
            daemon_ad(runtime, config, NEGOTIATOR_AD, config.text("FULL_HOSTNAME")),
            AdvertiserState(runtime.token()),
            CycleState(matcher_for(negotiator_policy(config))),
            accountant.accounts,
        )
        self._cycles = Cycles(runtime, config, state.cycle, accountant, self._cycle_ended)
        self._advertiser = Advertiser(
            runtime, config, state.advertiser, "NEGOTIATOR_UPDATE_INTERVAL"
        )
        self._next_cycle = Alarm(runtime, "cycle", self._begin_cycle)
        runtime.serve(
            {
                Reschedule: self._reschedule,
                LinkLost: self._link_lost,
                Reconfig: self._reconfig,
                BackdateCycle: self._backdate,
                QueryAccounts: lambda _: accountant.ads(self.state.cycle.groups),
                ChangeAccount: accountant.change,
            }
        )

    def start(self) -> None:
        self._begin_cycle()

    def check(self) -> None:
        is_between = self.state.cycle.step is CyclePhase.BETWEEN_CYCLES
        require(is_between == (self._next_cycle.due is not None), "a cycle is running or due")
        self._cycles.check()

    def _reschedule(self, _: Reschedule) -> None:
        self.state.asked = True
        if self._next_cycle.due is not None:
            self._runtime.emit(RescheduleReceived(round(self._plan(0), 6)))

    def _reconfig(self, request: Reconfig) -> None:
        self._config.adopt(request.text)
        self._cycles.reconfigure()
        if self._next_cycle.due is not None:
            self._plan(0)

    def _backdate(self, request: BackdateCycle) -> None:
        self.state.began = self.state.ended = request.time
        self.state.asked = request.is_asked
        self._plan(0 if request.is_asked else negotiator_policy(self._config).interval)

    def _link_lost(self, lost: LinkLost) -> None:
        if lost.daemon == COLLECTOR:
            self._advertiser.collector_lost()
        if self._cycles.link_lost(lost.daemon):
            self._runtime.emit(CycleAbandoned(f"cannot reach {lost.daemon}"))
            self._plan(_RETRY)

    def _begin_cycle(self) -> None:
        state = self.state
        state.cycle_was_asked, state.asked = state.asked, False
        state.began_before, state.began = state.began, self._runtime.now()
        self._cycles.begin()

    def _cycle_ended(self, figures: dict[str, int], is_unfinished: bool) -> None:
        state = self.state
        state.ended = self._runtime.now()
        self._runtime.emit(
            CycleEnded(state.cycle_was_asked, figures["Matches"], figures["Rejections"])
        )
        figures.update(
            Time=int(state.began),
            End=int(state.ended),
            Duration=int(state.ended - state.began),
            Period=int(state.began - (state.began_before or state.began)),
        )
        state.recent = [figures, *state.recent][:_CYCLES_SHOWN]
        for age, each in enumerate(state.recent):
            state.ad.update(zip(_attribute_names(tuple(each), age), each.values(), strict=True))
        interval = negotiator_policy(self._config).interval
        if is_unfinished:
            interval = min(interval, state.ended - state.began + _RETRY)
        self._plan(0 if state.asked else interval, has_news=True)

    def _plan(self, interval: float, *, has_news: bool = False) -> float:
        """Set the next cycle for `interval` after the last began, or as soon after as allowed.

        Return the seconds until then. With `has_news`, the ad is sent even if the times stand.
        """
        state, now = self.state, self._runtime.now()
        earliest = negotiator_policy(self._config).earliest_cycle(state.began, state.ended)
        due = max(earliest, state.began + interval, now)
        self._next_cycle.set(due - now)
        times = {"NextNegotiationCycleTime": due, "EarliestNegotiationCycleTime": earliest}
        if has_news or any(state.ad.get(name) != time for name, time in times.items()):
            state.ad.update(times)
            self._advertiser.publish_ad(state.ad)
        if state.advertiser.registration is Registration.NOT_BEGUN:
            self._advertiser.register()
        return due - now


@cache
def _attribute_names(figures: tuple[str, ...], age: int) -> list[str]:
    return [f"LastNegotiationCycle{figure}{age}" for figure in figures]
