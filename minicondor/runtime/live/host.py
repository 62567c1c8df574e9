"""The life of one daemon's process, from the fork to the exit."""

import asyncio
import os
import signal
from typing import Any

import uvloop

from minicondor.errors import UserError
from minicondor.folder import PoolFolder

from ..roster import Role
from .family import stop_with_parent
from .runtime import LiveRuntime

READY = "ready"


def tell(report: int, news: str) -> None:
    """Tell whoever started us READY, or why not."""
    with open(report, "wb") as pipe:
        pipe.write(os.fsencode(news))


def hear(report: int) -> str:
    with open(report, "rb") as pipe:
        return os.fsdecode(pipe.read())


def host(role: Role, folder: PoolFolder, report: int | None) -> None:
    """Run a daemon until SIGTERM, which the master's death sends too."""
    stop_with_parent()
    uvloop.run(_live(role, folder, report))


async def _live(role: Role, folder: PoolFolder, report: int | None) -> None:
    runtime = LiveRuntime(role.name, folder)

    def on_error(_: object, context: dict[str, Any]) -> None:
        if "handle" in context or context["message"].startswith("Exception in callback"):
            runtime.crash(context["exception"])
        runtime.log.warning(context["message"], error=repr(context.get("exception")))

    async def run() -> None:
        daemon = role.load()(runtime, role)
        await daemon.start()
        runtime.log.info("ready")
        if report is not None:
            tell(report, READY)
        await asyncio.Event().wait()

    loop = asyncio.get_running_loop()
    living = loop.create_task(run())
    loop.set_exception_handler(on_error)
    loop.add_signal_handler(signal.SIGTERM, living.cancel)
    # Jobs inherit these, and a shell or nohup may have had us ignore them.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    try:
        await living
    except asyncio.CancelledError:
        runtime.log.info("stopping")
    except UserError as error:
        runtime.log.warning("cannot start", reason=str(error))
        if report is not None:
            tell(report, str(error))
    await runtime.stop()
