"""Draining a machine: it starts no job, lets those that run retire, and is then whole again.

A graceful or peaceful `mc_off` is a drain after which the startd exits.
"""

from dataclasses import dataclass, field, replace

from minicondor.classad import Ad, Stored, evaluate, is_true, parse, unparse
from minicondor.config import Config
from minicondor.events.records import DrainBegan, DrainEnded
from minicondor.protocol import draining as messages
from minicondor.protocol.message import Refused
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.runtime.moments import Moment
from minicondor.states import require

from . import drain_costs
from .claim import Claim, Retirement
from .claims import Claims
from .machine import Machine
from .slot import Slot
from .slot_states import Phase


@dataclass(slots=True)
class DrainingState:
    drain: messages.Drain | None = None
    number: int = 0
    """That of the latest drain, which is its DrainingRequestId."""
    last_start: int = 0
    last_stop: int = 0
    polled: list[drain_costs.JobOutlook] = field(default_factory=list)
    """The jobs that ran at `polled_at`. The ads show what draining these would cost."""
    polled_at: Moment = 0.0


class Draining:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        state: DrainingState,
        machine: Machine,
        claims: Claims,
    ) -> None:
        self._runtime = runtime
        self._config = config
        self._state = state
        self._machine = machine
        self._claims = claims
        self._next_look = Alarm(runtime, "drain", self._look)
        self._next_poll = Alarm(runtime, "drain costs", self._poll)
        self._exit = Alarm(runtime, "exit", runtime.switch_off)
        runtime.serve(
            {
                messages.Drain: self._drain,
                messages.CancelDrain: self._cancel,
                messages.DefragOrder: self._obey,
                messages.VacateSlots: self._vacate,
            }
        )

    def claims_changed(self) -> None:
        """Look again, on a machine that has been drained or that the defrag daemon watches."""
        if self._state.number or drain_costs.are_watched(self._config):
            self._next_look.within(0)
            self._next_poll.within(self._config.number("POLLING_INTERVAL"))

    def check(self) -> None:
        is_draining = self._state.drain is not None
        require(is_draining == self._machine.is_draining, "the slots know of the drain")
        for claim in self._claims.all():
            require(is_draining or not claim.retirement, "only a drain retires claims")

    def _drain(self, drain: messages.Drain) -> bool:
        state = self._state
        if state.drain and drain.reason != messages.SHUTTING_DOWN:
            raise Refused("Draining already in progress.")
        self._poll()
        if drain.check:
            costs = drain_costs.expected(state.polled, state.polled_at)
            for slot in self._machine.slots():
                if not is_true(evaluate(drain.check, Ad(costs, slot.ad))):
                    raise Refused(f"Draining check expression is false on {slot.name}.")
        state.drain, state.last_start = drain, int(self._runtime.now())
        state.number += 1
        self._runtime.emit(DrainBegan(drain.speed, drain.reason))
        has_jobs = any(claim.running for claim in self._claims.all())
        for claim in self._claims.all():
            claim.is_backfill = False
            if drain.speed in (messages.QUICK, messages.FAST):
                self._claims.evict(
                    claim, "the machine is draining", fast=drain.speed == messages.FAST
                )
        self._look()
        return has_jobs

    def _cancel(self, request: messages.CancelDrain) -> None:
        state = self._state
        if request.request_id and not (state.drain and request.request_id == str(state.number)):
            raise Refused(f"No matching draining request id {request.request_id}.")
        if state.drain and request.reason in ("", state.drain.reason):
            self._end("it was cancelled")
            self._look()

    def _obey(self, message: messages.DefragOrder) -> None:
        if isinstance(message.order, messages.CancelDrain):
            self._cancel(message.order)
            return
        try:
            self._drain(message.order)
        except Refused:
            self._runtime.tell(message.sender, messages.DrainRefused())

    def _vacate(self, request: messages.VacateSlots) -> None:
        for claim in self._claims.all():
            parent = claim.slot.parent or claim.slot
            if request.slot in ("", claim.slot.name, parent.name):
                self._claims.evict(claim, "it was told to vacate", fast=request.fast)

    def _end(self, reason: str) -> None:
        self._state.drain, self._state.last_stop = None, int(self._runtime.now())
        self._exit.cancel()
        self._runtime.emit(DrainEnded(reason))

    def _look(self) -> None:
        """Bring the claims, and then the slots, into line with the drain or its absence."""
        state = self._state
        if state.drain and state.drain.start and all(c.is_backfill for c in self._claims.all()):
            state.drain = replace(state.drain, start=None)
        ends = (claim.retires_at or 0 for claim in self._claims.all() if not claim.is_backfill)
        last_end = max(ends, default=0)
        for claim in self._claims.all():
            self._claims.retire(claim, self._retirement(claim, last_end))
        is_empty = not self._claims.all()
        if state.drain and is_empty and state.drain.then == messages.RESUME:
            self._end("the machine is empty")
        elif state.drain and is_empty and state.drain.then == messages.EXIT:
            self._exit.after_messages()
        free_phase = Phase.DRAINED if is_empty else Phase.DRAINING
        shared = self._attributes()
        self._machine.show_drain(
            free_phase if state.drain else None,
            {slot: shared | self._own_attributes(slot) for slot in self._machine.slots()},
        )
        if not is_empty or state.polled:
            self._next_look.within(self._config.number("UPDATE_INTERVAL"))

    def _retirement(self, claim: Claim, last_end: float) -> Retirement | None:
        drain = self._state.drain
        if drain is None or (claim.is_backfill and drain.start):
            return None
        if claim.is_backfill:
            return Retirement(0.0, is_cut_short=True)
        return Retirement(last_end, is_peaceful=drain.speed == messages.PEACEFUL)

    def _poll(self) -> None:
        """As in HTCondor, a new job counts only from the next poll, and no ad is sent for that."""
        self._state.polled, self._state.polled_at = self._claims.outlooks(), self._runtime.now()

    def _attributes(self) -> dict[str, Stored]:
        state, now = self._state, self._runtime.now()
        jobs = [job.after(int(now - state.polled_at)) for job in state.polled]
        shown = drain_costs.expected(jobs, now)
        if state.drain:
            shown |= {"Draining": True, "DrainReason": state.drain.reason}
            shown["DrainingRequestId"] = str(state.number)
        if state.last_start:
            shown["LastDrainStartTime"] = state.last_start
        if state.last_stop:
            shown["LastDrainStopTime"] = state.last_stop
        return shown

    def _own_attributes(self, slot: Slot) -> dict[str, Stored]:
        drain, is_divided = self._state.drain, slot.cores is not None
        shown = drain_costs.children(slot, self._machine.slots()) if is_divided else {}
        if drain and drain.start:
            limits = " && WithinResourceLimits" if "WithinResourceLimits" in slot.fixed else ""
            shown["Requirements"] = parse(f"({unparse(drain.start)}){limits}")
        elif drain:
            shown["Requirements"] = False
        return shown
