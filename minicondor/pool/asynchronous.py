"""The Pool for asyncio programs: each operation runs in a thread, and leaves their loop free."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from .synchronous import SyncPool

P = ParamSpec("P")
R = TypeVar("R")


def _maker(make: Callable[P, SyncPool], *, in_turn: bool) -> Callable[P, "Pool"]:
    @functools.wraps(make)
    def maker(*args: P.args, **kwargs: P.kwargs) -> "Pool":
        return Pool(make(*args, **kwargs), in_turn=in_turn)

    return maker


def _awaitable(
    method: Callable[Concatenate[SyncPool, P], R],
) -> Callable[Concatenate["Pool", P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def operation(pool: "Pool", /, *args: P.args, **kwargs: P.kwargs) -> R:
        async with pool._turn:
            return await asyncio.to_thread(method, pool.sync, *args, **kwargs)

    return operation


class Pool:
    """SyncPool's operations as coroutines. Use it in `async with`, or call `close`."""

    def __init__(self, sync: SyncPool, *, in_turn: bool) -> None:
        self.sync = sync
        """The same pool, for code that is not async."""
        # A simulated pool has one clock, so it does one thing at a time.
        self._turn: AbstractAsyncContextManager[None] = asyncio.Lock() if in_turn else nullcontext()

    async def __aenter__(self) -> Self:
        await self.time()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    simulated = staticmethod(_maker(SyncPool.simulated, in_turn=True))
    live = staticmethod(_maker(SyncPool.live, in_turn=False))
    htcondor = staticmethod(_maker(SyncPool.htcondor, in_turn=False))

    close = _awaitable(SyncPool.close)
    time = _awaitable(SyncPool.time)
    advance = _awaitable(SyncPool.advance)
    submit = _awaitable(SyncPool.submit)
    submit_dag = _awaitable(SyncPool.submit_dag)
    job = _awaitable(SyncPool.job)
    jobs = _awaitable(SyncPool.jobs)
    slots = _awaitable(SyncPool.slots)
    hold = _awaitable(SyncPool.hold)
    release = _awaitable(SyncPool.release)
    remove = _awaitable(SyncPool.remove)
    evict = _awaitable(SyncPool.evict)
    crash = _awaitable(SyncPool.crash)
    restart = _awaitable(SyncPool.restart)
    partition = _awaitable(SyncPool.partition)
    network = _awaitable(SyncPool.network)
    wait = _awaitable(SyncPool.wait)
    events = _awaitable(SyncPool.events)
    run = _awaitable(SyncPool.run)
    story = _awaitable(SyncPool.story)
