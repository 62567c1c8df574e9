"""Where expressions get the time and random numbers, so that a simulation can supply both."""

import time
from collections.abc import Callable
from contextvars import ContextVar

Source = Callable[[], float]


def _system_random() -> float:
    import random

    return random.random()


SOURCES: ContextVar[tuple[Source, Source]] = ContextVar(
    "classad_sources", default=(time.time, _system_random)
)


class sources:
    """Within this context, read epoch seconds from `now` and numbers in [0, 1) from `random`."""

    def __init__(self, now: Source, random: Source) -> None:
        self._sources = now, random

    def __enter__(self) -> None:
        self._token = SOURCES.set(self._sources)

    def __exit__(self, *_: object) -> None:
        SOURCES.reset(self._token)
