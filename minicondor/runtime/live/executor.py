"""Runs real jobs: a task for each node, from its scratch folder's making to its removal."""

import asyncio
import os
import posixpath
import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.folder import PoolFolder
from minicondor.jobs.codes import HoldCode
from minicondor.jobs.endings import Exit, Failure
from minicondor.jobs.universes import traits_of
from minicondor.jobs.usage import Usage
from minicondor.jobs.words import join_environment
from minicondor.protocol import inside
from minicondor.protocol.message import Refused
from minicondor.sandbox import failures
from minicondor.sandbox.directions import directions
from minicondor.sandbox.launch import launch_of
from minicondor.sandbox.transfer import Outputs, Transfer

from ..executor import ExecutorListener, RankConduct, Work
from .commands import Commands
from .images import try_image
from .links import Calls
from .pmi import Fences
from .process import LiveProcess, bad_interpreter
from .removal import remove_tree
from .sandbox import LiveSandbox
from .scratch import ScratchFolders
from .tasks import Tasks

if TYPE_CHECKING:
    from .rank import Rank


class _Staged(NamedTuple):
    sandbox: LiveSandbox
    transfer: Transfer
    inputs: Mapping[str, object]
    """The stamps of the top-level files, as they arrived."""

    def changed(self) -> list[str]:
        files = self.sandbox.files()
        return [name for name, stamp in files.items() if self.inputs.get(name) != stamp]


class _Node:
    staged: _Staged
    """Set before the listener is told that it is staged."""

    def __init__(self, work: Work, rank: "Rank | None") -> None:
        self.work = work
        self.scratch = ""
        self.process: LiveProcess | None = None
        self.rank = rank
        self.started = asyncio.Event()
        """Set once the process has begun, or never will."""
        self.transfers_stopped = threading.Event()
        self.finish: asyncio.Future[tuple[Outputs, Exit | None]] = asyncio.Future()
        self.fences = Fences(work.stage.gang.size if work.stage.gang else 1)
        self.commands = Commands(work.stage, self.started)

    def files(self) -> inside.NodeFiles:
        return self.commands.files(self.work.slot.string("Name"), self.scratch)


class LiveExecutor:
    def __init__(
        self,
        name: str,
        folder: PoolFolder,
        config: Config,
        tasks: Tasks,
        calls: Calls,
        listener: ExecutorListener,
    ) -> None:
        self._name = name
        self._folder = folder
        self._config = config
        self._tasks = tasks
        self._scratch = ScratchFolders(os.path.join(folder.execute, name), tasks)
        self._calls = calls
        self._listener = listener
        self._nodes: dict[str, _Node] = {}

    def handlers(self) -> dict[type, Callable[[Any], object]]:
        """For what only real processes ask. An answer may be a coroutine."""
        node = self._node
        return {
            inside.Fence: lambda ask: node(ask.claim_id).fences.enter(ask.values),
            inside.LeaveFences: lambda ask: node(ask.claim_id).fences.leave(ask.rank),
            inside.RankSucceeded: self._rank_succeeded,
            inside.FindHost: lambda ask: node(ask.claim_id).commands.find(ask),
            inside.ShowFiles: lambda ask: node(ask.claim_id).files(),
            inside.StartCommand: lambda ask: node(ask.claim_id).commands.start(ask),
            inside.AwaitCommand: lambda ask: node(ask.claim_id).commands.wait(ask),
        }

    def stage(self, work: Work) -> None:
        stage, rank = work.stage, None
        if stage.gang and traits_of(stage.job).nodes_are_ranks:
            from .rank import Rank  # Only a pool that runs MPI jobs pays for it.

            rank = Rank(self._tasks, self._calls, stage, stage.gang)
        node = self._nodes[stage.claim_id] = _Node(work, rank)
        self._tasks.spawn(self._run(node))

    def spawn(self, work: Work) -> Failure | None:
        node = self._nodes[work.stage.claim_id]
        try:
            launch = launch_of(self._config, work.stage, work.slot, node.scratch)
        except UserError as error:
            return failures.unreadable_launch(error).on(work.slot)
        try:
            process = node.process = LiveProcess(node.rank.equip(launch) if node.rank else launch)
        except OSError as error:
            interpreter = bad_interpreter(launch.command[0])
            return failures.failed_launch(error, launch, interpreter).on(work.slot)
        if manifest := node.staged.transfer.manifest:
            node.staged.sandbox.record(
                manifest, "environment", join_environment(launch.environment)
            )
        node.commands.join(process, launch)
        node.started.set()
        self._tasks.spawn(self._await_exit(node, process))
        return None

    def signal(self, claim_id: str, number: int) -> None:
        node = self._nodes[claim_id]
        if node.process:
            node.process.signal(number)
        if node.rank:
            node.rank.told_to_stop.set()

    def suspend(self, claim_id: str) -> None:
        if process := self._nodes[claim_id].process:
            process.suspend()

    def resume(self, claim_id: str) -> None:
        if process := self._nodes[claim_id].process:
            process.resume()

    def measure(self, work: Work) -> None:
        node = self._nodes[work.stage.claim_id]
        if node.process:
            self._tasks.spawn(self._measure(node, node.process.usage()))

    def save_checkpoint(self, work: Work) -> None:
        self._tasks.spawn(self._save_checkpoint(self._nodes[work.stage.claim_id]))

    def finish(self, work: Work, outputs: Outputs, exit_: Exit | None) -> None:
        self._nodes[work.stage.claim_id].finish.set_result((outputs, exit_))

    def stop_transfers(self, claim_id: str) -> None:
        self._nodes[claim_id].transfers_stopped.set()

    def forget(self, claim_id: str) -> None:
        self._nodes.pop(claim_id, None)

    def _node(self, claim_id: str) -> _Node:
        if claim_id not in self._nodes:
            raise Refused("the claim is over, or has no job")
        return self._nodes[claim_id]

    def _rank_succeeded(self, request: inside.RankSucceeded) -> None:
        if head := self._node(request.claim_id).rank:
            head.release(request.rank)

    async def _run(self, node: _Node) -> None:
        bytes_out, failure = 0, None
        try:
            with failures.holding(HoldCode.IWD_ERROR, "Failed to make a scratch directory"):
                sandbox = LiveSandbox(
                    self._folder, self._scratch, self._config, node.work, node.transfers_stopped
                )
            try:
                bytes_out = await self._work_in(sandbox, node)
            finally:
                if node.process:
                    node.process.signal(signal.SIGKILL)
                    await node.process.wait()
                if node.rank:
                    await node.rank.clean_up()
                await sandbox.remove()
        except failures.FailedError as failed:
            failure = failed.on(node.work.slot)
        node.started.set()
        self._listener.finished(node.work.stage.claim_id, bytes_out, failure)

    async def _work_in(self, sandbox: LiveSandbox, node: _Node) -> int:
        """Fetch the inputs, wait for the job to be over, and return the bytes sent back."""
        stage, slot = node.work
        transfer = Transfer(stage.job, slot, sandbox.path, stage.spool)
        with failures.transferring_input():
            bytes_in = await sandbox.copy(transfer.inputs())
            if transfer.sends_executable and not node.transfers_stopped.is_set():
                sandbox.make_executable(posixpath.basename(transfer.executable))
            for name, content in directions(stage, slot, self._name, self._config).items():
                sandbox.write(name, content)
            node.staged = _Staged(sandbox, transfer, sandbox.files() if transfer.active else {})
            await sandbox.copy(transfer.saved())
        await try_image(self._config, node.work, transfer, sandbox.path, node.transfers_stopped)
        sandbox.record(transfer.manifest, "in")
        node.scratch = sandbox.path
        if stage.gang and stage.gang.node == 0:
            await self._prepare_gang(node)
        self._listener.staged(stage.claim_id, sandbox.path, bytes_in)
        outputs, exit_ = await node.finish
        if node.rank:
            await node.rank.leave()
        if outputs is Outputs.NOTHING or not transfer.active:
            return 0
        self._listener.measured(stage.claim_id, Usage(disk_kib=await sandbox.size_kib()))
        sandbox.record(transfer.manifest, "out")
        with failures.transferring_output():
            return await sandbox.copy(transfer.outputs(outputs, node.staged.changed(), exit_))

    async def _measure(self, node: _Node, usage: Usage) -> None:
        if node.staged.transfer.active:
            usage = replace(usage, disk_kib=await node.staged.sandbox.size_kib())
        if not node.finish.done():
            self._listener.measured(node.work.stage.claim_id, usage)

    async def _save_checkpoint(self, node: _Node) -> None:
        (sandbox, transfer, _), size, failure = node.staged, 0, None
        try:
            with failures.holding(HoldCode.FAILED_TO_CHECKPOINT, "Failed to save the checkpoint"):
                if transfer.active:
                    copies = partial(transfer.checkpoint, node.staged.changed())
                    size = await sandbox.replace(transfer.checkpoint_folder, copies)
        except failures.FailedError as failed:
            failure = failed.on(node.work.slot)
        self._listener.saved(node.work.stage.claim_id, size, failure)

    async def _prepare_gang(self, head: _Node) -> None:
        """Make what all the nodes share. None of them starts before node 0 has staged."""
        stage, slot = head.work
        folder = inside.run_folder(stage.spool)
        remove_tree(folder)
        with failures.transferring_input():
            os.mkdir(folder)
        if head.rank:
            with suppress(UserError):  # It is reported when the node is spawned.
                launch = launch_of(self._config, stage, slot, head.scratch)
                await head.rank.prepare_gang(launch, self._config.text("OPENMPI_INSTALL_PATH"))

    async def _await_exit(self, node: _Node, process: LiveProcess) -> None:
        if node.rank:
            exit_, conduct = await node.rank.attend(process)
        else:
            exit_, conduct = await process.wait(), RankConduct()
        self._listener.exited(node.work.stage.claim_id, exit_, conduct)
