"""The life of one daemon's process, from the fork to the exit."""

import asyncio
import os
import signal
from typing import Any

import uvloop

from minicondor.errors import UserError
from minicondor.folder import PoolFolder

from ..roster import Role
from .runtime import LiveRuntime

READY = "ready"


def tell(report: int, news: str) -> None:
    """Tell whoever started us READY, or why not."""
    with open(report, "wb") as pipe:
        pipe.write(os.fsencode(news))


def hear(report: int) -> str:
    with open(report, "rb") as pipe:
        return os.fsdecode(pipe.read())


def host(role: Role, folder: PoolFolder, report: int | None, lifeline: int) -> None:
    """Run a daemon until SIGTERM, or until the pipe `lifeline` shows that the master is gone."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    uvloop.run(_live(role, folder, report, lifeline))


async def _live(role: Role, folder: PoolFolder, report: int | None, lifeline: int) -> None:
    runtime = LiveRuntime(role.name, folder)

    def on_error(_: object, context: dict[str, Any]) -> None:
        if "handle" in context or context["message"].startswith("Exception in callback"):
            runtime.crash(context["exception"])
        runtime.log.warning(context["message"], error=repr(context.get("exception")))

    def stop() -> None:
        loop.remove_reader(lifeline)
        living.cancel()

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
    loop.add_signal_handler(signal.SIGTERM, stop)
    loop.add_reader(lifeline, stop)
    try:
        await living
    except asyncio.CancelledError:
        runtime.log.info("stopping")
    except UserError as error:
        runtime.log.warning("cannot start", reason=str(error))
        if report is not None:
            tell(report, str(error))
    await runtime.stop()
