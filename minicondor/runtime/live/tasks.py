"""The asyncio tasks that work for one daemon."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

R = TypeVar("R")


async def first_to_end(*work: Coroutine[Any, Any, object], timeout: float | None = None) -> None:
    """Wait for one of these to end, or for the time to pass, and cancel the rest."""
    tasks = list(map(asyncio.create_task, work))
    try:
        await asyncio.wait(tasks, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


class Tasks:
    def __init__(self, crash: Callable[[BaseException], None]) -> None:
        """`crash` is called if a task meets a bug, after which the daemon cannot be trusted."""
        self._crash = crash
        self._running: dict[asyncio.Task[Any], None] = {}
        self.stopped = False
        """Once this is true, nothing may call the daemon."""

    def spawn(self, work: Coroutine[Any, Any, R]) -> asyncio.Task[R]:
        """Start a task that lives no longer than the daemon."""
        task = asyncio.get_running_loop().create_task(work)
        self._running[task] = None
        task.add_done_callback(self._reap)
        return task

    async def stop(self) -> None:
        self.stopped = True
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)
            await asyncio.sleep(0)

    def _reap(self, task: asyncio.Task[Any]) -> None:
        del self._running[task]
        if not task.cancelled() and (error := task.exception()):
            self._crash(error)
