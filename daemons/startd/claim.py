"""One claim on one slot, from its grant to its end, under the machine's policy.

Policy is looked at when something changes, and every POLLING_INTERVAL only if it reads the clock
or has something to do. A claim whose schedd has gone lasts for the job's lease, so that the job
runs on until a new schedd takes it over or disowns it.
"""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from minicondor.classad import Ad, Reads, Stored, parse
from minicondor.config import Config
from minicondor.jobs.endings import Ending
from minicondor.jobs.usage import note_memory
from minicondor.protocol.claims import IsClaimHeld, Progress, RequestClaim, Stage
from minicondor.protocol.message import Refused, Unreachable
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.slot_states import PREEMPTING, Phase, Situation, decide

from . import occupant
from .machine import Machine, Slot
from .policy import Policy
from .starter import Starter

_FIRST_INQUIRY, _LAST_INQUIRY = 0.5, 5.0


class Claim:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        machine: Machine,
        slot: Slot,
        request: RequestClaim,
        on_over: Callable[["Claim"], None],
    ) -> None:
        self._runtime = runtime
        self._config = config
        self._machine = machine
        self._request = request
        self._on_over = on_over
        self.id = request.claim_id
        self.slot = slot
        self.over = asyncio.Event()
        self.successor: RequestClaim | None = None
        self.starter: Starter | None = None
        self._job = request.job
        self._running = self._evicted = self._paused = False
        self._ran = self._since = 0.0
        self._started = 0
        self._news = asyncio.Event()
        self._policy = Policy(config, slot.ad, self._job)
        self._look = Alarm(runtime, self.review)
        self._kill = Alarm(runtime, self._time_is_up)
        self._lease = Alarm(runtime, lambda: self.end("its lease ran out"))
        # The schedd may die before it learns that it has the claim.
        self._inquiry: asyncio.Task[None] | None = runtime.spawn(self._inquire())
        self._lease.set(config.number("MATCH_TIMEOUT"))
        self._move(Phase.CLAIMED)

    async def watch(self) -> None:
        self._stop_doubting()
        try:
            await self.over.wait()
        except asyncio.CancelledError:
            self._orphaned()
            raise

    def stage(self, request: Stage) -> Starter:
        """Asking again for the same run changes nothing, so a restarted schedd can begin anew."""
        job = request.job
        if self.starter and occupant.run_of(job) == occupant.run_of(self._job):
            return self.starter
        if self.slot.phase is not Phase.CLAIMED:
            raise Refused("the claim is in use")
        if not self.slot.ad.boolean("Requirements", target=job):
            raise Refused(f"{self.slot.name} no longer accepts the job")
        self._job, self._running, self._ran, self._paused = Ad(parent=job), True, 0.0, False
        self._policy = Policy(self._config, self.slot.ad, self._job)
        self._started = int(self._runtime.now())
        self._move(Phase.BUSY)
        self.starter = Starter(
            self._runtime, self._config, self.slot.ad.copy(), request, self._grown, self._gone
        )
        self._plan_look()
        return self.starter

    async def news(self, starter: Starter, known: Progress) -> Ending | Progress:
        while self._running and starter is self.starter:
            progress = Progress(self.slot.phase is Phase.SUSPENDED, starter.meter.peak_kib)
            if progress != known:
                return progress
            await self._news.wait()
        ending = await starter.ending()
        if self._evicted and ending.cut_short and self._policy.hold:
            return replace(ending, failure=self._policy.hold)
        return ending

    def vacate(self, *, keep_output: bool, fast: bool) -> None:
        """Stop the job, and keep the claim."""
        if self._running and self.starter:
            if self.slot.phase is Phase.SUSPENDED:
                self._enter(Phase.BUSY)
            self.starter.vacate(keep_output=keep_output, fast=fast)
            self._kill.within(self._policy.vacate_time())

    def pause(self, paused: bool) -> None:
        self._paused = paused
        able = (Phase.BUSY, Phase.RETIRING) if paused else (Phase.SUSPENDED,)
        if self._running and self.slot.phase in able:
            self._enter(Phase.SUSPENDED if paused else Phase.BUSY)
            self.review()

    def outrank(self, successor: RequestClaim | None) -> None:
        """A better claim waits for the slot or, with None, has stopped waiting."""
        self.successor = successor
        if not self.over.is_set():
            self._show()

    def end(self, reason: str) -> None:
        if self.over.is_set() or self.slot.phase in PREEMPTING:
            return
        self._runtime.log.info("claim ends", slot=self.slot.name, reason=reason)
        self._enter(Phase.VACATING)
        if not self._running:
            self._close()

    def review(self) -> None:
        if self.over.is_set():
            return
        if not self._running:
            if self.successor or self._evicted:
                self.end("a better claim wants the slot" if self.successor else "PREEMPT is true")
            elif self._policy.refuses_job(Reads()):
                self.end("START is false")
        else:
            phase, evicted = self._decide(Reads())
            if evicted and not self._evicted:
                self._evicted = True
                self._policy.note_eviction()
                self._runtime.log.info("evicting", slot=self.slot.name, reason="PREEMPT is true")
            if phase is not self.slot.phase:
                self._enter(phase)
        if not self.over.is_set():
            self._plan_look()

    def reconfigure(self) -> None:
        self._policy.reconfigure()
        self.review()

    def _decide(self, reads: Reads) -> tuple[Phase, bool]:
        retired = self._retirement_left(reads) <= 0
        situation = Situation(self.slot.phase, self._evicted, bool(self.successor), retired)
        overruled = "CONTINUE" if self._paused else None
        return decide(situation, lambda knob: knob != overruled and self._policy.holds(knob, reads))

    def _retirement_left(self, reads: Reads) -> float:
        return self._policy.retirement(reads, less_vacating=True) - self._run_time()

    def _run_time(self) -> float:
        counting = self.slot.phase in (Phase.BUSY, Phase.RETIRING)
        return round(self._ran + (self._runtime.now() - self._since if counting else 0), 3)

    def _plan_look(self) -> None:
        reads = Reads()
        if self._running:
            pending = self._decide(reads) != (self.slot.phase, self._evicted)
        else:
            pending = self._policy.refuses_job(reads)
        if pending or reads.volatile:
            self._look.within(self._config.number("POLLING_INTERVAL"))
        if self.slot.phase is Phase.RETIRING and math.isfinite(
            left := self._retirement_left(reads)
        ):
            self._look.within(max(left, 0.001))

    def _enter(self, phase: Phase) -> None:
        starter = self.starter if self._running else None
        if starter and self.slot.phase is Phase.SUSPENDED:
            starter.resume()
        self._move(phase)
        if starter and phase is Phase.SUSPENDED:
            starter.suspend()
        elif starter and phase in PREEMPTING:
            starter.vacate(fast=phase is Phase.KILLING)
            self._kill.within(self._policy.vacate_time())

    def _move(self, phase: Phase) -> None:
        self._ran, self._since = self._run_time(), self._runtime.now()
        self._machine.move(self.slot, phase, self._occupant(phase), contested=bool(self.successor))
        self._tell_news()

    def _show(self) -> None:
        self._machine.show(
            self.slot, self._occupant(self.slot.phase), contested=bool(self.successor)
        )
        self.review()

    def _tell_news(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    def _occupant(self, phase: Phase) -> dict[str, Stored]:
        shown = occupant.of_claim(self._config, self._request, self.slot.ad, self._job)
        if self.successor:
            shown |= occupant.of_successor(self.successor, self.slot.ad)
        if self._running:
            shown |= occupant.of_job(self._job, self._started)
            shown["TotalJobRunTime"] = self._shown_run_time(phase)
            left = self._policy.retirement(Reads(), less_vacating=False) - self._run_time()
            if left > 0 and phase in (Phase.BUSY, Phase.RETIRING):
                end = int(self._runtime.now() + min(left, 2**31))
                shown["RetirementTimeRemaining"] = parse(f"max({{0, {end} - time()}})")
        return shown

    def _shown_run_time(self, phase: Phase) -> Stored:
        """An expression while it grows, which spares the slot an update every second."""
        if phase not in (Phase.BUSY, Phase.RETIRING):
            return int(self._ran)
        stopped = int(self._runtime.now() - self._started - self._ran)
        return parse(f"time() - JobStart - {stopped}")

    def _time_is_up(self) -> None:
        if self.slot.phase is Phase.VACATING:
            self._enter(Phase.KILLING)
        elif self.starter:
            self.starter.vacate(fast=True)

    def _grown(self, resident_kib: int) -> None:
        note_memory(self._job, resident_kib)
        self._tell_news()
        self._show()

    def _gone(self) -> None:
        """The job's processes and files are gone."""
        self._running = False
        self._kill.cancel()
        self._news.set()
        if self.slot.phase in PREEMPTING:
            self._close()
        elif self.successor or self._evicted:
            self.review()
        else:
            self._move(Phase.CLAIMED)
            self._plan_look()

    def _close(self) -> None:
        if self._inquiry:  # No schedd is watching, so none knows that the slot comes free.
            self._machine.on_available()
        self._stop_doubting()
        self._look.cancel()
        self._kill.cancel()
        self.over.set()
        self._on_over(self)

    def _orphaned(self) -> None:
        if self._runtime.stopped or self.over.is_set():
            return
        self._stop_doubting()
        self._lease.set(self._policy.lease())
        self._inquiry = self._runtime.spawn(self._inquire())
        if self.starter is None:
            self.end("the schedd is gone")

    async def _inquire(self) -> None:
        pause = _FIRST_INQUIRY
        while True:
            await asyncio.sleep(pause)
            pause = min(pause * 2, _LAST_INQUIRY)
            with suppress(Refused, Unreachable):
                if not await self._runtime.call(IsClaimHeld(self.id)):
                    self.end("the schedd has no use for it")
                    return

    def _stop_doubting(self) -> None:
        self._lease.cancel()
        if self._inquiry:
            self._inquiry.cancel()
            self._inquiry = None
