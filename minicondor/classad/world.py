"""Where expressions get the time and random numbers, so that a simulation can supply both."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Source = Callable[[], float]


def _system_random() -> float:
    import random

    return random.random()


SOURCES: ContextVar[tuple[Source, Source]] = ContextVar(
    "classad_sources", default=(time.time, _system_random)
)


@contextmanager
def sources(now: Source, random: Source) -> Iterator[None]:
    """Within this context, read epoch seconds from `now` and numbers in [0, 1) from `random`."""
    token = SOURCES.set((now, random))
    try:
        yield
    finally:
        SOURCES.reset(token)
