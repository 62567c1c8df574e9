"""The ads that the collector holds, by the daemon that sent them.

Nothing here runs on a timer: the ads of a source that has fallen silent are left out when someone
asks, and come back if it is heard from again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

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
        self._by_type: defaultdict[str, dict[str, _Source]] = defaultdict(dict)
        self._by_change: dict[str, _Source] = {}
        """The sources again, in the order of their latest changes."""
        self._version = self._last_removal = 0
        self._all_heard_since = 0.0

    def register(self, everything: Update, now: float) -> None:
        source = _Source(everything.incarnation)
        old = self._sources.get(everything.source)
        if old and old.incarnation == everything.incarnation:
            source.total, source.lost = old.total, old.lost
        self.drop(everything.source)
        self._sources[everything.source] = source
        self.update(everything, now)

    def update(self, update: Update, now: float) -> int:
        """Return how many changes before this one never came."""
        source = self._sources.get(update.source)
        if source is None or source.incarnation != update.incarnation:
            return 0
        source.heard = now
        if source.silent:
            source.silent = False
            self._note_change(update.source)
            for name, named in source.ads.items():
                source.ads[name] = {key: (self._version, old[1]) for key, old in named.items()}
        if update.sequence <= source.sequence:
            return 0
        lost = max(update.since - source.sequence, 0)
        source.lost += lost
        source.total += 1
        source.sequence = update.sequence
        for my_type, name, entry in update.changes:
            self._note_change(update.source)
            if entry:
                self._by_type[my_type][update.source] = source
                source.ads.setdefault(my_type, {})[name] = self._version, entry
            elif source.ads.get(my_type, {}).pop(name, None):
                self._note_removal()
        return lost

    def drop(self, name: str) -> bool:
        self._note_removal()
        for index in self._by_change, *self._by_type.values():
            index.pop(name, None)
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
        self._expire(now)
        latest = reversed(self._by_change.values())
        sources = [*takewhile(lambda source: source.version > known, latest)][::-1]
        changed = tuple(
            entry
            for source in sources
            if not source.silent
            for version, entry in source.ads.get(MACHINE, {}).values()
            if version > known
        )
        names = None
        if self._last_removal > known:
            sources = self._heard_from(now, MACHINE)
            names = tuple(name for source in sources for name in source.ads[MACHINE])
        return SlotChanges((self._incarnation, self._version), changed, names)

    def _heard_from(self, now: float, my_type: str | None) -> list[_Source]:
        self._expire(now)
        sources = self._sources if my_type is None else self._by_type.get(my_type, {})
        return [source for source in sources.values() if not source.silent]

    def _expire(self, now: float) -> None:
        oldest = now - self._lifetime()
        if self._all_heard_since >= oldest:
            return
        self._all_heard_since = now
        for source in self._sources.values():
            if source.heard >= oldest:
                self._all_heard_since = min(self._all_heard_since, source.heard)
            elif not source.silent:
                source.silent = True
                self._note_removal()

    def _note_change(self, name: str) -> None:
        self._by_change.pop(name, None)
        source = self._by_change[name] = self._sources[name]
        self._version = source.version = self._version + 1

    def _note_removal(self) -> None:
        self._last_removal = self._version = self._version + 1
