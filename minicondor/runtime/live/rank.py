"""A node of an MPI job. It is offered both PMI-1 and PMIx, since a script may start either kind."""

import asyncio
import os
import signal
from contextlib import suppress
from dataclasses import replace

from minicondor.jobs.codes import HoldCode
from minicondor.jobs.endings import Exit
from minicondor.protocol.claims import Membership, Stage
from minicondor.protocol.inside import RankSucceeded, run_folder
from minicondor.protocol.message import Refused, Unreachable
from minicondor.sandbox.failures import holding
from minicondor.sandbox.launch import Launch

from ..executor import RankConduct
from . import pmix
from .links import Calls
from .pmi import RankServer
from .process import LiveProcess
from .tasks import Tasks, first_to_end

_RAN_ALONE = "it never joined the other ranks; if it called MPI_Init, its MPI does not speak PMI-1"


class Rank:
    def __init__(self, tasks: Tasks, calls: Calls, stage: Stage, gang: Membership) -> None:
        self._tasks = tasks
        self._calls = calls
        self._stage = stage
        self._gang = gang
        self._folder = run_folder(stage.spool)
        self._pmi: RankServer | None = None
        self._has_placeholder = False
        self._stderr = os.devnull
        self.told_to_stop = asyncio.Event()
        # Only node 0 sets these.
        self._mpirun: pmix.Mpirun | None = None
        self._needs_pmi = False

    async def prepare_gang(self, launch: Launch, install_path: str) -> None:
        """At node 0, start the gang's mpirun if it may need one. Raises FailedError."""
        libraries = await pmix.mpi_libraries(launch, self._folder)
        self._needs_pmi = bool(libraries) and pmix.OPEN_MPI_LIBRARY not in libraries
        if not self._needs_pmi and (program := pmix.choose_mpirun(libraries, launch, install_path)):
            self._mpirun = pmix.Mpirun(program, self._folder)
            with holding(HoldCode.FAILED_TO_CREATE_PROCESS, f"Failed to start {program}"):
                await self._mpirun.start(launch, self._gang.size)

    def equip(self, launch: Launch) -> Launch:
        """Add Open MPI's variables to the rank's launch."""
        self._stderr = launch.stderr
        launch, self._has_placeholder = pmix.as_rank(launch, self._folder, self._gang.node)
        return launch

    def release(self, rank: int) -> None:
        if self._mpirun:
            self._mpirun.release(rank)

    async def attend(self, process: LiveProcess) -> tuple[Exit, RankConduct]:
        """Serve the rank's process, and return when it is known how the rank has ended."""
        pmi = self._pmi = RankServer(self._calls, process, self._gang, self._stage.job)
        serving = self._tasks.spawn(_serve(pmi, process))
        if self._mpirun:
            await first_to_end(process.wait(), self._mpirun.wait())
            process.signal(signal.SIGKILL)
        exit_ = await process.wait()
        serving.cancel()
        conduct = pmi.conduct
        if not exit_.code and self._needs_pmi and not conduct.initialized and self._gang.size > 1:
            return exit_, conduct._replace(trouble=_RAN_ALONE)
        # A rank that has used PMI-1 has been judged, but its placeholder must end all the same.
        if self._has_placeholder and (conduct.finalized or not (exit_.code or conduct.initialized)):
            await self._report_success(pmi)
            if self._mpirun:
                await first_to_end(self._mpirun.wait(), self.told_to_stop.wait())
        return self._with_mpiruns_verdict(exit_, conduct)

    async def leave(self) -> None:
        if self._pmi:
            await self._pmi.leave()

    async def clean_up(self) -> None:
        if self._pmi:
            self._pmi.remove_shared_memory()
        if self._mpirun:
            await self._mpirun.stop()

    async def _report_success(self, pmi: RankServer) -> None:
        await pmi.leave()
        with suppress(Refused, Unreachable):
            succeeded = RankSucceeded(self._gang.head_claim_id, self._gang.node)
            await self._calls.call(succeeded, self._gang.head_startd)

    def _with_mpiruns_verdict(self, exit_: Exit, conduct: RankConduct) -> tuple[Exit, RankConduct]:
        """If mpirun has ended the job, that stands for the end of rank 0."""
        if self._mpirun is None:
            return exit_, conduct
        self._mpirun.copy_words(self._stderr)
        ended = self._mpirun.exit
        if ended is None or not (ended.code or (exit_.code and not conduct.finalized)):
            return exit_, conduct
        verdict = RankConduct(
            abort_code=128 + ended.code if ended.by_signal else ended.code,
            trouble="Open MPI's mpirun ended the job; rank 0's error file has what it said",
        )
        return replace(exit_, at=ended.at), verdict


async def _serve(pmi: RankServer, process: LiveProcess) -> None:
    await pmi.serve()
    if pmi.abort_code is not None or pmi.trouble:
        process.signal(signal.SIGKILL)
