"""Plays runs side by side, each in a process of its own, whose memory goes when it ends."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from contextlib import closing
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Generic, TypeVar, cast

from minicondor.errors import UserError

T = TypeVar("T")

Progress = Callable[[float], None]
Play = Callable[[Progress], T]


def play_in_forks(plays: Sequence[Play[T]], cores: int | None, progress: Progress) -> list[T]:
    with closing(Forks[T](cores, progress)) as forks:
        for play in plays:
            forks.start(play)
        return forks.results()


class Forks(Generic[T]):
    """Plays that are started one by one. Close it, so that none is left running."""

    def __init__(self, cores: int | None, progress: Progress) -> None:
        """`progress` is told how many plays are done, counting fractions."""
        self._cores = cores or len(os.sched_getaffinity(0))
        self._progress = progress
        self._running: dict[Connection, tuple[int, BaseProcess]] = {}
        self._fractions: list[float] = []
        self._results: dict[int, T] = {}

    def start(self, play: Play[T]) -> None:
        """Wait for a core to be free, and fork."""
        self._wait_until_fewer_than(self._cores)
        forks = multiprocessing.get_context("fork")
        ours, theirs = forks.Pipe(duplex=False)
        child = forks.Process(target=_serve, args=(play, theirs, [ours, *self._running]))
        child.start()
        theirs.close()
        self._running[ours] = len(self._fractions), child
        self._fractions.append(0)

    def results(self) -> list[T]:
        """Wait for all the plays. Their results are in the order of their starts."""
        self._wait_until_fewer_than(1)
        return [self._results[number] for number in sorted(self._results)]

    def close(self) -> None:
        """Kill those that still run."""
        for pipe, (_, process) in self._running.items():
            process.kill()
            process.join()
            pipe.close()

    def _wait_until_fewer_than(self, count: int) -> None:
        while len(self._running) >= count:
            for pipe in cast(list[Connection], wait(list(self._running))):
                number, process = self._running[pipe]
                news = _receive(pipe, process)
                self._fractions[number] = 1 if isinstance(news, tuple) else news
                if isinstance(news, tuple):
                    (self._results[number],) = news
                    del self._running[pipe]
                    pipe.close()
                    process.join()
            self._progress(sum(self._fractions))


def _serve(play: Play[T], pipe: Connection, parents_pipes: Sequence[Connection]) -> None:
    """Send the fraction that is done, and then the result in a tuple. Die if the parent has."""
    for each in parents_pipes:
        each.close()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sent = 0.0

    def progress(fraction: float) -> None:
        nonlocal sent
        if fraction >= sent + 0.001:
            pipe.send(sent := fraction)

    try:
        pipe.send((play(progress),))
    except (UserError, OSError) as error:
        pipe.send(str(error))


def _receive(pipe: Connection, process: BaseProcess) -> float | tuple[Any]:
    try:
        news: float | tuple[Any] | str = pipe.recv()
    except EOFError:
        process.join()
        if process.exitcode == -signal.SIGKILL:
            news = "a run was killed, perhaps for want of memory; play fewer at once with --cores"
        else:
            news = f"a run ended with status {process.exitcode}"
    if isinstance(news, str):
        raise UserError(news)
    return news
