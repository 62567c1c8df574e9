"""Drives starters: carries out their instructions, measures their jobs, and passes chirps on."""

from typing import Protocol

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.endings import Exit, Failure
from minicondor.jobs.usage import Usage
from minicondor.protocol.claims import Abandon, Chirped
from minicondor.protocol.inside import GetDelayed, SetDelayed
from minicondor.protocol.message import Refused
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.executor import RankConduct, Work
from minicondor.runtime.interface import Runtime
from minicondor.sandbox.directions import chirped_job

from .starter import (
    RUNNING,
    Defer,
    Finish,
    Instructions,
    Report,
    SaveCheckpoint,
    Signal,
    Spawn,
    Starter,
    StopTransfers,
)

_MOST_DELAYED = 100
"""HTCondor's CHIRP_DELAYED_UPDATE_MAX_ATTRS."""


class StarterListener(Protocol):
    def report(self, claim_id: str, report: Report | Chirped) -> None:
        """Something for the schedd."""

    def job_measured(self, claim_id: str, usage: Usage) -> None: ...


class Starters:
    """Each starter goes by the id of its claim, and is kept until the next one or `forget`."""

    def __init__(
        self, runtime: Runtime, config: Config, state: dict[str, Starter], listener: StarterListener
    ) -> None:
        self._runtime = runtime
        self._config = config
        self._starters = state
        self._listener = listener
        self._executor = runtime.executor(config, self)
        self._measure: Alarms[str] = Alarms(runtime, "measure a job", self._measure_job)
        self._deferred: Alarms[str] = Alarms(runtime, "deferred start", self.start)
        self._chirp: Alarms[str] = Alarms(runtime, "send chirps", self._send_chirps)
        runtime.serve(
            {
                Abandon: self._abandon,
                SetDelayed: self._set_delayed,
                GetDelayed: lambda ask: self._asked(ask.claim_id).chirped,
            }
        )

    def get(self, claim_id: str) -> Starter | None:
        return self._starters.get(claim_id)

    def stage(self, work: Work) -> None:
        self._starters[work.stage.claim_id] = Starter(work)
        self._executor.stage(work)

    def start(self, claim_id: str) -> None:
        if starter := self._starters.get(claim_id):
            self._carry_out(starter, starter.start(self._runtime.now()))

    def vacate(self, claim_id: str, *, keep_output: bool, fast: bool) -> None:
        starter = self._starters[claim_id]
        self._carry_out(starter, starter.vacate(keep_output=keep_output, fast=fast))

    def suspend(self, claim_id: str) -> None:
        self._starters[claim_id].is_suspended = True
        self._executor.suspend(claim_id)

    def resume(self, claim_id: str) -> None:
        self._starters[claim_id].is_suspended = False
        self._executor.resume(claim_id)

    def forget(self, claim_id: str) -> None:
        self._starters.pop(claim_id, None)
        self._executor.forget(claim_id)

    def _abandon(self, message: Abandon) -> None:
        if starter := self._starters.get(message.claim_id):
            self._carry_out(starter, starter.abandon())

    # From the executor

    def staged(self, claim_id: str, scratch: str, bytes_in: int) -> None:
        starter = self._starters[claim_id]
        self._carry_out(starter, starter.staged(scratch, bytes_in, self._runtime.now()))

    def measured(self, claim_id: str, usage: Usage) -> None:
        starter = self._starters[claim_id]
        before = starter.usage
        starter.measured(usage)
        if starter.phase is RUNNING:
            self._measure.set(claim_id, self._config.number("STARTER_UPDATE_INTERVAL"))
            if starter.usage != before:
                self._listener.job_measured(claim_id, starter.usage)

    def saved(self, claim_id: str, bytes_out: int, failure: Failure | None) -> None:
        starter = self._starters[claim_id]
        self._carry_out(starter, starter.saved(bytes_out, failure, self._runtime.now()))

    def exited(self, claim_id: str, exit_: Exit, rank: RankConduct) -> None:
        if starter := self._starters.get(claim_id):
            self._carry_out(starter, starter.exited(exit_, rank))

    def finished(self, claim_id: str, bytes_out: int, failure: Failure | None) -> None:
        starter = self._starters[claim_id]
        self._measure.cancel(claim_id)
        self._deferred.cancel(claim_id)
        if starter.unsent:
            self._send_chirps(claim_id)
        self._carry_out(starter, starter.finished(bytes_out, failure))

    def _carry_out(self, starter: Starter, instructions: Instructions) -> None:
        claim_id = starter.work.stage.claim_id
        for instruction in instructions:
            if isinstance(instruction, Spawn):
                self._carry_out(starter, starter.spawned(self._executor.spawn(starter.work)))
                if starter.phase is RUNNING:
                    first = self._config.number("STARTER_INITIAL_UPDATE_INTERVAL")
                    if self._measure.due(claim_id) is None:  # A checkpoint leaves it set.
                        self._measure.set(claim_id, first)
                    if starter.is_suspended:
                        self._executor.suspend(claim_id)
            elif isinstance(instruction, Finish):
                self._executor.finish(starter.work, instruction.outputs, instruction.exit)
            elif isinstance(instruction, Signal):
                self._executor.signal(claim_id, instruction.number)
            elif isinstance(instruction, Defer):
                self._deferred.set(claim_id, instruction.seconds)
            elif isinstance(instruction, SaveCheckpoint):
                self._executor.save_checkpoint(starter.work)
            elif isinstance(instruction, StopTransfers):
                self._executor.stop_transfers(claim_id)
            else:
                self._listener.report(claim_id, instruction)

    def _measure_job(self, claim_id: str) -> None:
        """It is measured as seldom as HTCondor does it."""
        starter = self._starters[claim_id]
        if starter.phase is RUNNING:
            self._executor.measure(starter.work)

    def _set_delayed(self, request: SetDelayed) -> None:
        starter = self._asked(request.claim_id)
        added = sum(name not in starter.unsent for name in request.changes)
        if len(starter.unsent) + added > _MOST_DELAYED:
            raise Refused(f"at most {_MOST_DELAYED} delayed attributes can wait to be sent")
        starter.chirped.update(request.changes)
        starter.unsent.update(request.changes)
        self._chirp.within(request.claim_id, self._config.number("STARTER_UPDATE_INTERVAL"))

    def _send_chirps(self, claim_id: str) -> None:
        self._chirp.cancel(claim_id)
        if starter := self._starters.get(claim_id):
            starter.unsent = Ad()
            # It holds every value, since only the last report is repeated to a new schedd.
            report = Chirped(chirped_job(starter.work.stage), starter.chirped.copy())
            self._listener.report(claim_id, report)

    def _asked(self, claim_id: str) -> Starter:
        if claim_id not in self._starters:
            raise Refused("the claim is over, or has no job")
        return self._starters[claim_id]
