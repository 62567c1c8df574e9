"""Plays runs side by side, each in a process of its own, whose memory goes when it ends."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, cast

from minicondor.errors import UserError

T = TypeVar("T")

Progress = Callable[[float], None]
Play = Callable[[Progress], T]


def play_in_forks(plays: Sequence[Play[T]], cores: int | None, progress: Progress) -> list[T]:
    cores = cores or len(os.sched_getaffinity(0))
    forks = multiprocessing.get_context("fork")
    unstarted = list(enumerate(plays))
    running: dict[Connection, tuple[int, BaseProcess]] = {}
    fractions = [0.0] * len(plays)
    results: dict[int, T] = {}
    try:
        while unstarted or running:
            while unstarted and len(running) < cores:
                number, play = unstarted.pop(0)
                ours, theirs = forks.Pipe(duplex=False)
                child = forks.Process(target=_serve, args=(play, theirs, [ours, *running]))
                child.start()
                theirs.close()
                running[ours] = number, child
            for pipe in cast(list[Connection], wait(list(running))):
                number, process = running[pipe]
                news = _receive(pipe, process)
                fractions[number] = 1 if isinstance(news, tuple) else news
                if isinstance(news, tuple):
                    (results[number],) = news
                    del running[pipe]
                    pipe.close()
                    process.join()
            progress(sum(fractions))
    finally:
        for _, process in running.values():
            process.kill()
            process.join()
    return [results[number] for number in range(len(plays))]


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
