"""What a Pool needs from each way of running a pool."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from minicondor.client.session import Session
from minicondor.events.rendering import LogLine

from .records import Completed

if TYPE_CHECKING:
    from minicondor.sim.pool import SimulatedPool

Path = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Description:
    profile: str
    nodes: int | None
    slots: str | None
    config: str
    files: tuple[str, ...]
    cwd: str


class Backend(Protocol):
    @property
    def session(self) -> Session: ...

    @property
    def started(self) -> float:
        """The wall clock's reading at the pool's time 0."""

    @property
    def patience(self) -> float:
        """The default timeout of `wait`, in seconds."""

    def submit(self, text: str, name: str | None) -> list[str]:
        """Queue a submit file's jobs, with an event log for those that name none."""

    def run(self, command: Sequence[str]) -> Completed: ...

    def pass_time(self, seconds: float, done: Callable[[], bool] | None) -> bool:
        """Let `seconds` pass, or return True as soon as `done()`, which may query the pool."""

    def switch(self, name: str, *, on: bool) -> None: ...

    def simulation(self) -> "SimulatedPool":
        """The simulated pool behind this backend. Raises UserError if there is none."""

    def story(self) -> Sequence[LogLine]: ...

    def close(self) -> None: ...
