"""The startd's half of mc_rsh, mc_ssh_to_job and mc_tail: more commands in a job's slot."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from minicondor.jobs.endings import Exit
from minicondor.protocol.claims import Member, Stage
from minicondor.protocol.inside import (
    HOSTS_VARIABLE,
    AwaitCommand,
    FindHost,
    NodeFiles,
    StartCommand,
    host_name,
)
from minicondor.protocol.message import Refused
from minicondor.sandbox.launch import Launch

from .process import LiveProcess

_OF_A_LOGIN = ("PATH", "LD_LIBRARY_PATH", "TMPDIR", "USER", "LOGNAME")
"""The paths stand for those of a login's profile, and TMPDIR for a machine's own /tmp."""


class Commands:
    def __init__(self, stage: Stage, started: asyncio.Event) -> None:
        """`started` is set once the node has begun, or never will."""
        self._stage = stage
        self._started = started
        self._node: tuple[LiveProcess, Launch] | None = None
        self._running: dict[int, LiveProcess] = {}
        self._count = 0

    def join(self, process: LiveProcess, launch: Launch) -> None:
        self._node = process, launch

    def files(self, slot: str, scratch: str) -> NodeFiles:
        if self._node is None:
            raise Refused("it has not started")
        process, launch = self._node
        places = scratch, self._stage.spool, launch.folder, launch.stdout, launch.stderr
        return NodeFiles(slot, process.pid, *places, tuple(launch.shell))

    def find(self, request: FindHost) -> Member:
        self._check_job(request.spool)
        members = self._stage.gang.members if self._stage.gang else ()
        for node, member in enumerate(members):
            if request.host == host_name(node):
                return member
        raise Refused(f"it is not a node of this job; the file ${HOSTS_VARIABLE} lists those")

    async def start(self, request: StartCommand) -> int:
        self._check_job(request.spool)
        await self._started.wait()
        if self._node is None:
            raise Refused("it has ended")
        process, launch = self._node
        launch = replace(
            launch,
            environment={
                name: value
                for name, value in launch.environment.items()
                if name in _OF_A_LOGIN or not request.as_login
            },
            command=("/bin/sh", "-c", request.command),
            stdin=request.stdin,
            stdout=request.stdout,
            stderr=request.stderr,
            channel_variable=None,
        )
        self._count += 1
        try:
            self._running[self._count] = process.spawn_relative(launch)
        except OSError as error:
            raise Refused(error.strerror or str(error)) from error
        return self._count

    async def wait(self, request: AwaitCommand) -> Exit | None:
        if request.number not in self._running:
            raise Refused("it has ended")
        with suppress(TimeoutError):
            async with asyncio.timeout(request.patience):
                exit_ = await self._running[request.number].wait()
                self._running.pop(request.number, None)
                return exit_
        return None

    def _check_job(self, spool: str) -> None:
        if spool != self._stage.spool:
            raise Refused("its slot runs another job")
