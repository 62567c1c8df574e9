"""The ads that the collector holds, by the daemon that sent them.

Nothing here runs on a timer: the ads of a source that has fallen silent are left out when someone
asks, and come back if it is heard from again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from minicondor.classad import Ad
from minicondor.protocol.ads import MACHINE
from minicondor.protocol.updates import Entry, SlotChanges, Update


@dataclass(slots=True)
class _Source:
    incarnation: str
    sequence: int = 0
    heard: float = 0.0
    total: int = 0
    lost: int = 0
    silent: bool = False
    version: int = 0
    ads: dict[str, dict[str, tuple[int, Entry]]] = field(default_factory=dict)
    """By MyType and Name: the catalogue's version when it came, and the entry."""


class Catalogue:
    def __init__(self, incarnation: str, lifetime: Callable[[], float]) -> None:
        self._incarnation = incarnation
        self._lifetime = lifetime
        self._sources: dict[str, _Source] = {}
        self._version = self._last_removal = 0

    def register(self, everything: Update, now: float) -> None:
        source = _Source(everything.incarnation)
        old = self._sources.get(everything.source)
        if old and old.incarnation == everything.incarnation:
            source.total, source.lost = old.total, old.lost
        self._sources[everything.source] = source
        self._note_removal()
        self.update(everything, now)

    def update(self, update: Update, now: float) -> int:
        """Return how many changes before this one never came."""
        source = self._sources.get(update.source)
        if source is None or source.incarnation != update.incarnation:
            return 0
        source.heard = now
        if source.silent:
            source.silent = False
            for name, named in source.ads.items():
                source.ads[name] = {key: (self._version + 1, old[1]) for key, old in named.items()}
            self._version = source.version = self._version + 1
        if update.sequence <= source.sequence:
            return 0
        lost = max(update.since - source.sequence, 0)
        source.lost += lost
        source.total += 1
        source.sequence = update.sequence
        for my_type, name, entry in update.changes:
            self._version = source.version = self._version + 1
            if entry:
                source.ads.setdefault(my_type, {})[name] = self._version, entry
            elif source.ads.get(my_type, {}).pop(name, None):
                self._note_removal()
        return lost

    def drop(self, name: str) -> bool:
        self._note_removal()
        return self._sources.pop(name, None) is not None

    def ads(self, my_type: str | None, now: float) -> Iterator[Ad]:
        for source in self._heard_from(now, my_type):
            stamps = {
                "LastHeardFrom": int(source.heard),
                "MyCurrentTime": int(now),
                "UpdateSequenceNumber": source.sequence,
                "UpdatesTotal": source.total,
                "UpdatesLost": source.lost,
            }
            for name in source.ads if my_type is None else [my_type]:
                for _, entry in source.ads[name].values():
                    yield Ad(stamps, entry.ad)

    def slot_changes(self, since: tuple[str, int], now: float) -> SlotChanges:
        known = since[1] if since[0] == self._incarnation else -1
        sources = self._heard_from(now, MACHINE)
        changed = tuple(
            entry
            for source in sources
            if source.version > known
            for version, entry in source.ads[MACHINE].values()
            if version > known
        )
        names = None
        if self._last_removal > known:
            names = tuple(name for source in sources for name in source.ads[MACHINE])
        return SlotChanges((self._incarnation, self._version), changed, names)

    def _heard_from(self, now: float, my_type: str | None) -> list[_Source]:
        sources = [
            each for each in self._sources.values() if my_type is None or my_type in each.ads
        ]
        oldest = now - self._lifetime()
        for source in sources:
            if not source.silent and source.heard < oldest:
                source.silent = True
                self._note_removal()
        return [source for source in sources if not source.silent]

    def _note_removal(self) -> None:
        self._last_removal = self._version = self._version + 1
