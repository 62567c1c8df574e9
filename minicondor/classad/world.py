"""Where expressions get the time, random numbers and maps, so that a pool can supply its own."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .user_maps import UserMap

Source = Callable[[], float]
FindMap = Callable[[str], "UserMap | None"]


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


MAPS: ContextVar[FindMap] = ContextVar("classad_maps", default=lambda name: None)


class user_maps:
    """Within this context, `userMap()` gets the map of a name from `find`."""

    def __init__(self, find: FindMap) -> None:
        self._find = find

    def __enter__(self) -> None:
        self._token = MAPS.set(self._find)

    def __exit__(self, *_: object) -> None:
        MAPS.reset(self._token)
