"""Calls a function in forks of this process, so that each call starts from the same pool."""

import multiprocessing
import os
from collections.abc import Callable
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import TypeVar

from minicondor.errors import UserError

T = TypeVar("T")


def in_forks(work: Callable[[int], T], times: int) -> list[T]:
    """The results of `work(0)`, `work(1)` and so on, with a fork for each core at a time."""
    cores, results = len(os.sched_getaffinity(0)), []
    for first in range(0, times, cores):
        with ExitStack() as stack:
            numbers = range(first, min(first + cores, times))
            for pipe in [_start(work, number, stack) for number in numbers]:
                try:
                    results.append(pipe.recv())
                except EOFError:
                    raise UserError(
                        "a run of the forecast died, perhaps for lack of memory"
                    ) from None
    return results


def _start(work: Callable[[int], T], number: int, stack: ExitStack) -> Connection:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    with theirs:
        process = context.Process(target=lambda: theirs.send(work(number)))
        process.start()
    stack.enter_context(ours)
    stack.callback(process.join)
    stack.callback(process.kill)
    return ours
