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
from minicondor.jobs.checkpoints import checkpoints_taken, is_checkpoint
from minicondor.jobs.codes import HoldCode
from minicondor.jobs.deferral import deferral_of
from minicondor.jobs.endings import Ending, Exit, Failure
from minicondor.jobs.universes import traits_of
from minicondor.jobs.usage import Usage
from minicondor.protocol.claims import Checkpointed, Ended, SendingOutput, Staged, Started
from minicondor.runtime.executor import RankConduct, Work
from minicondor.sandbox.transfer import Outputs, sends_output
from minicondor.states import State, moved


class StarterPhase(State):
    STAGING = auto()
    STAGED = auto()
    SPAWNING = auto()
    RUNNING = auto()
    CHECKPOINTING = auto()
    """The job has exited with its `checkpoint_exit_code`, and starts again once that is saved."""
    FINISHING = auto()
    """Its outputs are being sent back, and its scratch folder removed."""
    GONE = auto()


STAGING, STAGED, SPAWNING, RUNNING, CHECKPOINTING, FINISHING, GONE = StarterPhase

_NEXT = {
    STAGING: (STAGED, FINISHING, GONE),
    STAGED: (SPAWNING, FINISHING),
    SPAWNING: (RUNNING, FINISHING),
    RUNNING: (CHECKPOINTING, FINISHING),
    CHECKPOINTING: (SPAWNING, FINISHING),
    FINISHING: (GONE,),
    GONE: (),
}


class Defer(NamedTuple):
    """Call `start` again after so long."""

    seconds: float


class SaveCheckpoint(NamedTuple):
    """Save the job's checkpoint files, and call `saved`."""


class Spawn(NamedTuple):
    """Start the process, and call `spawned`."""


class Signal(NamedTuple):
    number: int


class StopTransfers(NamedTuple):
    """Copy no more of the job's files, in or out."""


class Finish(NamedTuple):
    outputs: Outputs
    exit: Exit | None


Report = Staged | Started | Checkpointed | SendingOutput | Ended
"""For the schedd."""
Instructions = Sequence[Defer | Spawn | Signal | StopTransfers | SaveCheckpoint | Finish | Report]

_UNUSED = Usage()


@dataclass(eq=False, slots=True)
class Starter:
    work: Work
    phase: StarterPhase = STAGING
    is_suspended: bool = False
    """A job that is suspended before it is spawned is stopped as soon as it is."""
    vacating: bool = False
    keep_output: bool = False
    scratch: str = ""
    bytes_in: int = 0
    bytes_out: int = 0
    deferred_until: int = 0
    exit: Exit | None = None
    """That of the last process, with the processor time of all since the run began."""
    failure: Failure | None = None
    broke_gang: str | None = None
    """None, unless an MPI rank has left in a way that the others cannot survive. Then it is a
    note for the user, which is empty if the exit status says it all."""
    usage: Usage = _UNUSED
    """With the most memory and disk that have been seen."""
    chirped: Ad = field(default_factory=Ad)
    """All that the job has set with `mc_chirp set_job_attr_delayed`."""
    unsent: Ad = field(default_factory=Ad)
    """The part of that which the schedd has not been sent."""

    def staged(self, scratch: str, bytes_in: int, now: float) -> Instructions:
        self.scratch, self.bytes_in = scratch, bytes_in
        if deferral := deferral_of(self.work.stage.job):
            self.deferred_until = deferral.start
            if int(now) > deferral.last_start and not self.vacating:
                code = int(HoldCode.MISSED_DEFERRED_EXECUTION_TIME)
                self.failure = Failure(code, 0, "Job missed deferred execution time")
        if self.vacating or self.failure:
            return self._finish(Outputs.NOTHING)
        self.phase = moved(_NEXT, self.phase, STAGED)
        report = Staged(self.work.stage.claim_id, scratch)
        if self.work.stage.needs_start:
            return [report]
        return [report, *self.start(now)] if deferral else self.start(now)

    def start(self, now: float) -> Instructions:
        if self.phase is not STAGED:
            return []
        if now < self.deferred_until:
            return [Defer(max(self.deferred_until - now, 0.001))]
        self.phase = moved(_NEXT, self.phase, SPAWNING)
        return [Spawn()]

    def spawned(self, failure: Failure | None) -> Instructions:
        if failure:
            self.failure = failure
            return self._finish(Outputs.NOTHING)
        self.phase = moved(_NEXT, self.phase, RUNNING)
        return [Started(self.work.stage.claim_id, self.scratch)]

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

    def measured(self, usage: Usage) -> None:
        earlier, peak = self.exit or Exit(0), self.usage
        self.usage = Usage(
            max(usage.resident_kib, peak.resident_kib),
            max(usage.disk_kib, peak.disk_kib),
            usage.user_cpu + earlier.user_cpu,
            usage.system_cpu + earlier.system_cpu,
            usage.cpus,
        )

    def exited(self, exit_: Exit, rank: RankConduct) -> Instructions:
        if self.phase is not RUNNING:
            return []
        self.exit = _following(self.exit, exit_) if self.exit else exit_
        if self.vacating:
            return self._finish(Outputs.PARTIAL_RESULTS if self.keep_output else Outputs.CHECKPOINT)
        if is_checkpoint(self.work.stage.job, exit_):
            self.phase = moved(_NEXT, self.phase, CHECKPOINTING)
            return [SaveCheckpoint()]
        if self.work.stage.gang and traits_of(self.work.stage.job).nodes_are_ranks:
            self.exit, self.broke_gang = _judge_rank(exit_, rank)
        return self._finish(Outputs.RESULTS if self.broke_gang is None else Outputs.PARTIAL_RESULTS)

    def saved(self, bytes_out: int, failure: Failure | None, now: float) -> Instructions:
        self.bytes_out += bytes_out
        if failure:
            self.failure = failure
            return self._finish(Outputs.NOTHING)
        stage = self.work.stage
        number = stage.job["CheckpointNumber"] = checkpoints_taken(stage.job)
        report = Checkpointed(stage.claim_id, number, now)
        if self.vacating:
            return [report, *self._finish(Outputs.NOTHING)]
        self.phase = moved(_NEXT, self.phase, SPAWNING)
        return [report, Spawn()]

    def finished(self, bytes_out: int, failure: Failure | None) -> Instructions:
        self.phase = moved(_NEXT, self.phase, GONE)
        ending = Ending(
            exit=self.exit,
            cut_short=self.vacating,
            failure=self.failure or failure,
            breaks_gang=self.broke_gang is not None,
            note=self.broke_gang or "",
            bytes_in=self.bytes_in,
            bytes_out=self.bytes_out + bytes_out,
            disk_kib=self.usage.disk_kib,
        )
        return [Ended(self.work.stage.claim_id, ending)]

    def _finish(self, outputs: Outputs) -> Instructions:
        self.phase = moved(_NEXT, self.phase, FINISHING)
        stage, slot = self.work
        if sends_output(stage.job, slot, outputs, self.exit):
            return [SendingOutput(stage.claim_id), Finish(outputs, self.exit)]
        return [Finish(outputs, self.exit)]


def _following(earlier: Exit, later: Exit) -> Exit:
    return replace(
        later,
        user_cpu=earlier.user_cpu + later.user_cpu,
        system_cpu=earlier.system_cpu + later.system_cpu,
        resident_kib=max(earlier.resident_kib, later.resident_kib),
    )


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
