"""The life of a daemon's process, from the fork to the exit. Several startds may share one."""

import asyncio
import os
import signal
from collections.abc import Sequence
from typing import Any

import uvloop

from minicondor.config.user_maps import maps_of
from minicondor.errors import UserError
from minicondor.events.records import CannotStart, LoopError, Ready, Stopping
from minicondor.folder import MASTER, PoolFolder
from minicondor.protocol.state import QueryState

from ..roster import Role
from ..state import MakeDaemon, export
from .family import stop_with_parent
from .runtime import LiveRuntime

READY = "ready"
NOTICE = signal.SIGUSR1
"""From the master: some of this process's daemons are to stop, and the pool's folder says which."""


def report_start(report: int, news: str) -> None:
    """Send READY to whoever started us, or else why we cannot start."""
    with open(report, "wb") as pipe:
        pipe.write(os.fsencode(news))


def await_start(report: int) -> str:
    with open(report, "rb") as pipe:
        return os.fsdecode(pipe.read())


def host(roles: Sequence[Role], make: MakeDaemon, folder: PoolFolder, report: int | None) -> None:
    """Run daemons until SIGTERM, which the master's death sends too."""
    stop_with_parent()
    # A master that died since the fork has sent no signal.
    if os.getppid() == folder.locate(MASTER)[0]:
        with maps_of(lambda: roles[0].config):
            uvloop.run(_live(roles, make, folder, report))


async def _live(
    roles: Sequence[Role], make: MakeDaemon, folder: PoolFolder, report: int | None
) -> None:
    runtimes = {role.name: LiveRuntime(role.name, folder) for role in roles}
    # The loop's errors do not say whose they are.
    first = runtimes[roles[0].name]
    master, notice = os.getppid(), asyncio.Event()

    def on_error(_: object, context: dict[str, Any]) -> None:
        if "handle" in context or context["message"].startswith("Exception in callback"):
            first.crash(context["exception"])
        first.emit(LoopError(context["message"], repr(context.get("exception"))))

    async def run() -> None:
        for role in roles:
            await _start(role, make, runtimes[role.name])
        if report is not None:
            report_start(report, READY)
        while await notice.wait():
            notice.clear()
            leaving = [name for name in folder.under_notice() if name in runtimes]
            await asyncio.gather(*(_stop(runtimes[name]) for name in leaving))
            for name in leaving:
                del runtimes[name]
                folder.lift_notice(name)
            os.kill(master, signal.SIGCHLD)

    loop = asyncio.get_running_loop()
    living = loop.create_task(run())
    loop.set_exception_handler(on_error)
    loop.add_signal_handler(signal.SIGTERM, living.cancel)
    loop.add_signal_handler(NOTICE, notice.set)
    # Jobs inherit these, and a shell or nohup may have had us ignore them.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    try:
        await living
    except asyncio.CancelledError:
        pass
    except UserError as error:
        if report is not None:
            report_start(report, str(error))
    await asyncio.gather(*map(_stop, runtimes.values()))


async def _start(role: Role, make: MakeDaemon, runtime: LiveRuntime) -> None:
    try:
        await runtime.listen()
        daemon = make(runtime, role, None)
        runtime.state = daemon.state
        runtime.serve(
            {QueryState: lambda _: export(daemon, runtime, role.config, runtime.links.traffic())}
        )
        daemon.start()
        runtime.publish()
    except (UserError, OSError) as error:
        runtime.emit(CannotStart(str(error)))
        raise UserError(f"{role.name} cannot start: {error}") from None
    await runtime.ready.wait()
    runtime.emit(Ready())


async def _stop(runtime: LiveRuntime) -> None:
    runtime.emit(Stopping())
    await runtime.stop()
