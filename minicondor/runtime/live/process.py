"""A job's real process, in a process group of its own."""

import asyncio
import errno
import os
import re
import resource
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from functools import cache

from minicondor.jobs.endings import Exit
from minicondor.jobs.usage import Usage
from minicondor.sandbox.launch import Launch

from .family import cpu_seconds, mark_variable, resident_kib
from .reaper import ProcessFamily, Reaper

_OUTPUT = os.O_WRONLY | os.O_CREAT | os.O_APPEND
_MAX_LINE = 2**16

_the_reaper = cache(Reaper)


def bad_interpreter(program: str) -> str | None:
    """What a script's `#!` line names, if that cannot be run. Linux blames the script itself."""
    if not os.path.isfile(program):
        return None
    with suppress(OSError, ValueError), open(program, "rb") as file:
        named = re.match(rb"#![ \t]*([^ \t\n]+)", file.readline(_MAX_LINE))
        if named and not (os.path.isfile(named[1]) and os.access(named[1], os.X_OK)):
            return os.fsdecode(named[1]).replace("\r", "\\r")
    return None


class LiveProcess:
    def __init__(self, launch: Launch, joining: ProcessFamily | None = None) -> None:
        self._reaper = _the_reaper()
        self._family = joining or self._reaper.new_family()
        self._is_head = joining is None
        self._suspended = False
        self._loop = asyncio.get_running_loop()
        self._exit: asyncio.Future[Exit] = self._loop.create_future()
        self._channel: socket.socket | None = None
        self._unread = b""
        self._began = time.monotonic()
        with ExitStack() as inherited:
            self._start(launch, inherited)
        self.pid = self._child.pid
        self._reaper.add(self._child.pid, self._family, self._died)

    def _start(self, launch: Launch, inherited: ExitStack) -> None:
        def stream(path: str, flags: int) -> int:
            if path == os.devnull:
                return subprocess.DEVNULL
            descriptor = os.open(path, flags | os.O_NONBLOCK, 0o666)
            inherited.callback(os.close, descriptor)
            os.set_blocking(descriptor, True)
            return descriptor

        environment = {**launch.environment, mark_variable(os.getpid()): self._family.mark}
        output = _OUTPUT if launch.appends else _OUTPUT | os.O_TRUNC
        extra = []
        if launch.channel_variable:
            self._channel, theirs = socket.socketpair()
            self._channel.setblocking(False)
            extra.append(inherited.enter_context(theirs).fileno())
            environment[launch.channel_variable] = str(theirs.fileno())
        try:
            self._child = subprocess.Popen(
                launch.command,
                env=environment,
                cwd=launch.folder,
                stdin=stream(launch.stdin, os.O_RDONLY),
                stdout=stream(launch.stdout, output),
                stderr=stream(launch.stderr, output),
                pass_fds=extra,
                process_group=0,
            )
        except ValueError as error:  # Such as a NUL in an argument.
            raise OSError(errno.EINVAL, str(error), launch.command[0]) from error

    def _died(self, status: int, usage: resource.struct_rusage) -> None:
        if self._is_head:
            self._family.ending = True
            # A group's number is not used again while the group has members.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
        code = self._child.returncode = os.waitstatus_to_exitcode(status)
        # Linux starts a child's peak at its parent's, so a smaller job's own peak is unknown.
        floor = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        resident = usage.ru_maxrss if usage.ru_maxrss > floor else 0
        self._exit.set_result(
            Exit(abs(code), code < 0, time.time(), usage.ru_utime, usage.ru_stime, resident)
        )

    @property
    def has_ended(self) -> bool:
        return self._exit.done()

    def signal(self, number: int) -> None:
        """Signal the process alone, if it still runs."""
        if not self._exit.done():
            with suppress(PermissionError):
                os.kill(self._child.pid, number)

    def suspend(self) -> None:
        self._suspended = True
        self._reaper.signal(self._family, signal.SIGSTOP)

    def resume(self) -> None:
        if self._suspended:
            self._suspended = False
            self._reaper.signal(self._family, signal.SIGCONT)

    def usage(self) -> Usage:
        """That of the process and all that it has started, without the disk."""
        members = self._reaper.members(self._family)
        times = list(map(cpu_seconds, members))
        user, system = sum(each[0] for each in times), sum(each[1] for each in times)
        cpus = (user + system) / max(time.monotonic() - self._began, 1)
        return Usage(sum(map(resident_kib, members)), 0, user, system, cpus)

    def spawn_relative(self, launch: Launch) -> "LiveProcess":
        """Start a process that is stopped and killed with this one. Raises OSError."""
        if self._family.ending:
            raise OSError(errno.ESRCH, "it has ended")
        relative = LiveProcess(launch, self._family)
        if self._suspended:
            self.suspend()
        return relative

    async def wait(self) -> Exit:
        """Wait for the process to end. If it is a job's first, all the others are gone too."""
        if self._is_head:
            await asyncio.shield(self._family.gone)
        return await asyncio.shield(self._exit)

    async def read_line(self) -> str:
        """A line from the process's channel, or "" when it is closed."""
        while self._channel and b"\n" not in self._unread:
            data = b""
            try:
                with suppress(OSError):
                    data = await self._loop.sock_recv(self._channel, _MAX_LINE)
            finally:
                self._unread += data
                if not data or len(self._unread) > 2 * _MAX_LINE:
                    self._channel.close()
                    self._channel = None
        line, end, self._unread = self._unread.partition(b"\n")
        return os.fsdecode(line + end) if end else ""

    def write_line(self, line: str) -> None:
        if self._channel:
            with suppress(OSError):
                self._channel.sendall(os.fsencode(line + "\n"))
