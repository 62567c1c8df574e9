"""One run of one job, or of one node of a gang, on one slot.

Whatever goes wrong, and at whichever step, the answer is an Ending, and by then the job's
processes and its scratch folder are gone.
"""

import asyncio
import posixpath
import signal
from collections.abc import Callable, Mapping
from dataclasses import replace

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.jobs.codes import HoldCode
from minicondor.jobs.endings import Ending
from minicondor.jobs.words import job_arguments
from minicondor.protocol.claims import Stage
from minicondor.runtime.interface import Launch, Process, Runtime, Sandbox
from minicondor.scheduling.endings import is_mpi

from . import pmi
from .chirp import DelayedAttributes, chirp_config
from .commands import Commands, host_file
from .environment import (
    CHIRP_CONFIG_FILE,
    JOB_AD_FILE,
    MACHINE_AD_FILE,
    environment,
    host_file_path,
)
from .failures import FailedError, failed_launch, holding
from .meter import Meter
from .transfer import Transfer


class Starter:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        slot: Ad,
        request: Stage,
        on_growth: Callable[[int], None],
        on_gone: Callable[[], None],
    ) -> None:
        self._runtime = runtime
        self._config = config
        self._slot = slot
        self._request = request
        self._job = request.job
        self._rank = request.gang if is_mpi(request.job) else None
        self._on_gone = on_gone
        self._scratch: str | None = None
        self._process: Process | None = None
        self._ending = Ending()
        self._vacating = self._keep_output = False
        self._staged, self._go, self._started = (asyncio.Event() for _ in range(3))
        self.fences = pmi.Fences(request.gang.size if request.gang else 1)
        self.commands = Commands(request, self._started)
        self.delayed = DelayedAttributes(runtime, config, request)
        self.meter = Meter(runtime, config, on_growth)
        self._task = runtime.spawn(self._run())

    async def staged(self) -> str | None:
        await self._staged.wait()
        return self._scratch

    async def start(self) -> bool:
        self._go.set()
        await self._started.wait()
        return self._process is not None

    async def ending(self) -> Ending:
        await asyncio.shield(self._task)
        return self._ending

    def vacate(self, *, keep_output: bool = False, fast: bool = False) -> None:
        """Send the soft kill signal or, with `fast`, SIGKILL. The slot decides when time is up."""
        if self._ending.exit or (self._vacating and not fast):
            return
        if not self._vacating:
            self._vacating, self._keep_output = True, keep_output
        self._go.set()
        self._signal(signal.SIGKILL if fast else self._soft_kill_signal())

    def suspend(self) -> None:
        if self._process:
            self._process.suspend()

    def resume(self) -> None:
        if self._process:
            self._process.resume()

    async def _run(self) -> None:
        try:
            with holding(HoldCode.IWD_ERROR, "Failed to make a scratch directory"):
                sandbox = self._runtime.sandbox()
            try:
                await self._work(sandbox)
            finally:
                self.meter.stop()
                if self._process:
                    self._process.signal(signal.SIGKILL)
                    await self._process.wait()
                await sandbox.remove()
        except FailedError as failed:
            self._ending = replace(self._ending, failure=failed.on(self._slot.string("Name")))
        self._ending = replace(self._ending, cut_short=self._vacating)
        await self.delayed.send()
        self._staged.set()
        self._started.set()
        self._on_gone()

    async def _work(self, sandbox: Sandbox) -> None:
        transfer = Transfer(self._job, self._slot, sandbox.path, self._request.spool)
        with holding(HoldCode.TRANSFER_INPUT_ERROR, "Transfer input files failure"):
            self._ending = Ending(bytes_in=await sandbox.copy(transfer.inputs()))
            if transfer.sends_executable:
                sandbox.make_executable(posixpath.basename(transfer.executable))
            sandbox.write(JOB_AD_FILE, self._job)
            sandbox.write(MACHINE_AD_FILE, self._slot)
            self._write_directions(sandbox)
            sent = sandbox.files() if transfer.active else {}
            await sandbox.copy(transfer.saved())
        self._scratch = sandbox.path
        self._staged.set()
        await self._go.wait()
        if self._vacating:
            return
        self._process = self._spawn(sandbox, transfer)
        self.meter.watch(self._process)
        self._started.set()
        await self._await_exit(self._process)
        if transfer.active:
            await self._send_back(sandbox, transfer, sent)

    def _write_directions(self, sandbox: Sandbox) -> None:
        """What mc_chirp, mc_rsh and mpiexec read."""
        request = self._request
        sandbox.write(CHIRP_CONFIG_FILE, chirp_config(request, self._runtime.name, self._config))
        if request.gang and request.gang.members:
            sandbox.write(host_file_path(request), host_file(request.gang.members))

    def _spawn(self, sandbox: Sandbox, transfer: Transfer) -> Process:
        try:
            command = [transfer.executable, *job_arguments(self._job)]
            variables = environment(
                self._config, self._request, self._slot, sandbox.path, transfer.folder
            )
        except UserError as error:
            raise FailedError(HoldCode.FAILED_TO_CREATE_PROCESS, 0, str(error)) from error
        if self._rank:
            variables.update(pmi.rank_environment(self._rank))
        stdin, stdout, stderr = map(transfer.stream, ("In", "Out", "Err"))
        channel = pmi.CHANNEL_VARIABLE if self._rank else None
        launch = Launch(
            self._job, command, variables, transfer.folder, stdin, stdout, stderr, channel
        )
        try:
            process = sandbox.spawn(launch)
        except OSError as error:
            raise failed_launch(error, launch) from error
        self.commands.join(process, launch)
        return process

    async def _await_exit(self, process: Process) -> None:
        if not self._rank:
            self._ending = replace(self._ending, exit=await process.wait())
            return
        server = pmi.RankServer(self._runtime, process, self._rank)
        serving = self._runtime.spawn(self._serve(server))
        exit_ = await process.wait()
        self._ending = replace(self._ending, exit=exit_)
        serving.cancel()
        await server.leave()
        if not self._vacating:
            self._ending = server.judge(self._ending, exit_)

    async def _serve(self, server: pmi.RankServer) -> None:
        await server.serve()
        if server.abort_code is not None or server.trouble:
            self._signal(signal.SIGKILL)

    async def _send_back(
        self, sandbox: Sandbox, transfer: Transfer, sent: Mapping[str, object]
    ) -> None:
        with holding(HoldCode.TRANSFER_OUTPUT_ERROR, "Transfer output files failure"):
            changed = [name for name, stamp in sandbox.files().items() if sent.get(name) != stamp]
            if not self._vacating or self._keep_output:
                unfinished = self._vacating or self._ending.breaks_gang
                copies = transfer.outputs(changed, self._ending.exit, optional=unfinished)
            else:
                copies = transfer.to_save(changed) if transfer.saves_on_eviction else []
            self._ending = replace(self._ending, bytes_out=await sandbox.copy(copies))

    def _signal(self, number: int) -> None:
        if self._process:
            self._process.signal(number)

    def _soft_kill_signal(self) -> int:
        named = signal.Signals.__members__.get(self._job.string("KillSig").upper())
        number = named or self._job.integer("KillSig")
        return number if number in signal.valid_signals() else signal.SIGTERM
