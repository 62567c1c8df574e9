"""The state machine of a starter: one run of one job, or of one node of a gang, on one slot.

Each public method is an event, and returns the instructions that follow from it. Whatever goes
wrong, and at whichever step, the last instruction is an Ended report, and by then the job's
processes and its scratch folder are gone.
"""

import signal
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import auto
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.jobs.endings import Ending, Exit, Failure
from minicondor.jobs.universes import traits_of
from minicondor.protocol.claims import Ended, Staged, Started
from minicondor.runtime.executor import RankConduct, Work
from minicondor.sandbox.transfer import Outputs
from minicondor.states import State, moved


class StarterPhase(State):
    STAGING = auto()
    STAGED = auto()
    SPAWNING = auto()
    RUNNING = auto()
    FINISHING = auto()
    """Its outputs are being sent back, and its scratch folder removed."""
    GONE = auto()


STAGING, STAGED, SPAWNING, RUNNING, FINISHING, GONE = StarterPhase

_NEXT = {
    STAGING: (STAGED, FINISHING, GONE),
    STAGED: (SPAWNING, FINISHING),
    SPAWNING: (RUNNING, FINISHING),
    RUNNING: (FINISHING,),
    FINISHING: (GONE,),
    GONE: (),
}


class Spawn(NamedTuple):
    """Start the process, and call `spawned`."""


class Signal(NamedTuple):
    number: int


class StopTransfers(NamedTuple):
    """Copy no more of the job's files, in or out."""


class Finish(NamedTuple):
    outputs: Outputs
    exit: Exit | None


Report = Staged | Started | Ended
"""For the schedd."""
Instructions = Sequence[Spawn | Signal | StopTransfers | Finish | Report]


@dataclass(eq=False, slots=True)
class Starter:
    work: Work
    phase: StarterPhase = STAGING
    is_suspended: bool = False
    """A job that is suspended before it is spawned is stopped as soon as it is."""
    vacating: bool = False
    keep_output: bool = False
    bytes_in: int = 0
    exit: Exit | None = None
    failure: Failure | None = None
    broke_gang: str | None = None
    """None, unless an MPI rank has left in a way that the others cannot survive. Then it is a
    note for the user, which is empty if the exit status says it all."""
    peak_kib: int = 0
    chirped: Ad = field(default_factory=Ad)
    """All that the job has set with `mc_chirp set_job_attr_delayed`."""
    unsent: Ad = field(default_factory=Ad)
    """The part of that which the schedd has not been sent."""

    def staged(self, scratch: str, bytes_in: int) -> Instructions:
        self.bytes_in = bytes_in
        if self.vacating:
            return self._finish(Outputs.NOTHING)
        self.phase = moved(_NEXT, self.phase, STAGED)
        return [Staged(self.work.stage.claim_id, scratch)]

    def start(self) -> Instructions:
        if self.phase is not STAGED:
            return []
        self.phase = moved(_NEXT, self.phase, SPAWNING)
        return [Spawn()]

    def spawned(self, failure: Failure | None) -> Instructions:
        if failure:
            self.failure = failure
            return self._finish(Outputs.NOTHING)
        self.phase = moved(_NEXT, self.phase, RUNNING)
        return [Started(self.work.stage.claim_id)]

    def vacate(self, *, keep_output: bool, fast: bool) -> Instructions:
        """Send the soft kill signal or, with `fast`, SIGKILL. The claim decides when time is up."""
        if self.phase in (FINISHING, GONE) or (self.vacating and not fast):
            return []
        if not self.vacating:
            self.vacating, self.keep_output = True, keep_output
        if self.phase is STAGED:
            return self._finish(Outputs.NOTHING)
        if self.phase is RUNNING:
            return [Signal(signal.SIGKILL if fast else _soft_kill_signal(self.work.stage.job))]
        return [StopTransfers()] if self.phase is STAGING else []

    def abandon(self) -> Instructions:
        """The job has been removed, so nobody wants its files."""
        return [] if self.phase is GONE else [StopTransfers()]

    def exited(self, exit_: Exit, rank: RankConduct) -> Instructions:
        if self.phase is not RUNNING:
            return []
        self.exit = exit_
        if self.vacating:
            return self._finish(Outputs.PARTIAL_RESULTS if self.keep_output else Outputs.CHECKPOINT)
        if self.work.stage.gang and traits_of(self.work.stage.job).nodes_are_ranks:
            self.exit, self.broke_gang = _judge_rank(exit_, rank)
        return self._finish(Outputs.RESULTS if self.broke_gang is None else Outputs.PARTIAL_RESULTS)

    def finished(self, bytes_out: int, failure: Failure | None) -> Instructions:
        self.phase = moved(_NEXT, self.phase, GONE)
        ending = Ending(
            exit=self.exit,
            cut_short=self.vacating,
            failure=self.failure or failure,
            breaks_gang=self.broke_gang is not None,
            note=self.broke_gang or "",
            bytes_in=self.bytes_in,
            bytes_out=bytes_out,
        )
        return [Ended(self.work.stage.claim_id, ending)]

    def _finish(self, outputs: Outputs) -> Instructions:
        self.phase = moved(_NEXT, self.phase, FINISHING)
        return [Finish(outputs, self.exit)]


def _judge_rank(exit_: Exit, rank: RankConduct) -> tuple[Exit, str | None]:
    """The exit that counts for an MPI rank that was not told to stop, and `Starter.broke_gang`."""
    trouble = rank.trouble
    if not exit_.code and rank.initialized and not rank.finalized:
        trouble = "it exited without calling MPI_Finalize"
    if rank.abort_code is not None:
        return replace(exit_, code=rank.abort_code, by_signal=False), trouble or ""
    if trouble:
        return replace(exit_, code=1, by_signal=False), trouble
    return exit_, None if rank.finalized or not exit_.code else ""


def _soft_kill_signal(job: Ad) -> int:
    named = signal.Signals.__members__.get(job.string("KillSig").upper())
    number = named or job.integer("KillSig")
    return number if number in signal.valid_signals() else signal.SIGTERM
