"""One call over a simulated connection, from the request to the answer or the break."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from minicondor.protocol.message import Unreachable

if TYPE_CHECKING:
    from .runtime import SimulatedRuntime
    from .world import World


class Call:
    def __init__(
        self,
        world: "World",
        caller: "SimulatedRuntime",
        peer: "SimulatedRuntime",
        request: object,
        carry: Callable[[object], object],
    ) -> None:
        """`carry` gives what the other end gets for a message."""
        self._world = world
        self._carry = carry
        self._task: asyncio.Task[object] | None = None
        self.caller = caller
        self.peer = peer
        self.answer: asyncio.Future[object] = world.loop.create_future()
        world.calls[self] = None
        world.network.stream(caller.name, peer.name, partial(self._arrive, carry(request)))

    def hang_up(self, end: "SimulatedRuntime") -> None:
        """One end has died. What it had sent still arrives first."""
        other = self.peer if end is self.caller else self.caller
        self._world.network.stream(end.name, other.name, self.sever)

    def sever(self) -> None:
        if self._task:
            self._task.cancel()
        if self._close():
            self.answer.set_exception(Unreachable(f"cannot reach {self.peer.name}: it hung up"))

    def _arrive(self, request: object) -> None:
        if self not in self._world.calls or self.peer.stopped:
            return
        answer = self.peer.answer(request)
        if isinstance(answer, asyncio.Task):
            self._task = answer
            answer.add_done_callback(self._task_done)
        else:
            self._reply(answer)

    def _task_done(self, task: asyncio.Task[object]) -> None:
        if not (task.cancelled() or task.exception() or self.peer.stopped):
            self._reply(task.result())

    def _reply(self, answer: object) -> None:
        deliver = partial(self._deliver, self._carry(answer))
        self._world.network.stream(self.peer.name, self.caller.name, deliver)

    def _deliver(self, answer: object) -> None:
        if self._close():
            self.answer.set_result(answer)

    def _close(self) -> bool:
        """Say whether anyone still waits for the answer."""
        self._world.calls.pop(self, None)
        return not self.answer.done()
