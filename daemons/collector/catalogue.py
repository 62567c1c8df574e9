"""The ads that the collector holds, by the daemon that sent them.

Nothing here runs on a timer. Whoever reads calls `expire` first. The ads of a source that has
fallen silent are then left out, and come back if it is heard from again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from minicondor.classad import Ad
from minicondor.protocol.ads import MACHINE, SUBMITTER
from minicondor.protocol.updates import Entry, SlotChanges, Update
from minicondor.runtime.moments import Moment
from minicondor.states import require

OUTSIDER = ""
"""The incarnation of an ad that came from `mc_advertise`, and so has no daemon behind it."""


@dataclass(slots=True)
class _Source:
    incarnation: str
    sequence: int = 0
    heard: Moment = 0.0
    total: int = 0
    lost: int = 0
    silent: bool = False
    version: int = 0
    ads: dict[str, dict[str, Entry]] = field(default_factory=dict)
    """By MyType and Name."""
    slot_versions: dict[str, int] = field(default_factory=dict)
    """The catalogue's version when each slot last changed or went, the latest last."""

    def changed_since(self, version: int) -> list[str]:
        versions = self.slot_versions
        return list(takewhile(lambda name: versions[name] > version, reversed(versions)))[::-1]


LastHeard = Callable[[str], float]
"""For a source's name, when it last showed that it lives, if not by an update."""


class Catalogue:
    _all_heard_since: Moment

    def __init__(self, incarnation: str) -> None:
        self._incarnation = incarnation
        self._sources: dict[str, _Source] = {}
        self._by_type: dict[str, dict[str, _Source]] = {}
        self._by_change: dict[str, _Source] = {}
        """The sources that have slots, in the order of their latest changes."""
        self._jobs: dict[tuple[str, str], tuple[int, int]] = {}
        """By schedd and submitter, the idle and the running jobs of those who have any."""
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
        """Take an update, and return how many changes before it never came."""
        source = self._sources.get(update.source)
        if source is None or source.incarnation != update.incarnation:
            return 0
        source.heard = now
        if source.silent:
            self._revive(update.source)
        if update.sequence <= source.sequence:
            return 0
        lost = max(update.since - source.sequence, 0)
        source.lost += lost
        source.total += 1
        source.sequence = update.sequence
        for my_type, name, entry in update.changes:
            self._put(update.source, my_type, name, entry)
        return lost

    def drop(self, name: str) -> bool:
        """Remove all of a source's ads, and say whether it had any."""
        source = self._sources.pop(name, None)
        if source is None:
            return False
        self._note_removal()
        for index in self._by_change, *self._by_type.values():
            index.pop(name, None)
        for submitter in source.ads.get(SUBMITTER, ()):
            self._jobs.pop((name, submitter), None)
        return True

    def expire(self, now: float, lifetime: float, last_heard: LastHeard) -> None:
        """Mark as silent the daemons not heard from for `lifetime`, and drop such outsiders."""
        oldest = now - lifetime
        if self._all_heard_since >= oldest:
            return
        for name, source in list(self._sources.items()):
            source.heard = max(source.heard, last_heard(name))
            if source.silent and source.heard >= oldest:
                self._revive(name)
            elif source.incarnation == OUTSIDER and source.heard < oldest:
                self.drop(name)
            elif not source.silent and source.heard < oldest:
                source.silent = True
                self._note_removal()
        self._all_heard_since = min((each.heard for each in self._sources.values()), default=now)

    def ads(self, my_type: str | None, now: float, last_heard: LastHeard) -> Iterator[Ad]:
        for name, source in self._heard_from(my_type):
            stamps = {
                "LastHeardFrom": int(max(source.heard, last_heard(name))),
                "MyCurrentTime": int(now),
                "UpdateSequenceNumber": source.sequence,
                "UpdatesTotal": source.total,
                "UpdatesLost": source.lost,
            }
            for kind in source.ads if my_type is None else [my_type]:
                for entry in source.ads[kind].values():
                    yield Ad(stamps, entry.ad)

    def slot_changes(self, since: tuple[str, int]) -> SlotChanges:
        known = since[1] if since[0] == self._incarnation else -1
        latest = reversed(self._by_change.values())
        sources = list(takewhile(lambda source: source.version > known, latest))
        changed, gone = [], []
        for source in reversed(sources):
            for name in () if source.silent else source.changed_since(known):
                if entry := source.ads[MACHINE].get(name):
                    changed.append(entry)
                else:
                    gone.append(name)
        names = None
        if self._last_removal > known or known < 0:
            heard = self._heard_from(MACHINE)
            names = tuple(name for _, source in heard for name in source.ads[MACHINE])
        jobs = [(*key, *n) for key, n in self._jobs.items() if not self._sources[key[0]].silent]
        version = self._incarnation, self._version
        return SlotChanges(version, tuple(changed), tuple(gone), names, tuple(jobs))

    def check(self) -> None:
        for name, source in self._sources.items():
            for my_type in source.ads:
                listed = self._by_type[my_type].get(name) is source
                require(listed, f"{name} is listed under {my_type}")
            require((name in self._by_change) == (MACHINE in source.ads), f"{name} is in order")
        for schedd, submitter in self._jobs:
            require(submitter in self._sources[schedd].ads[SUBMITTER], f"{submitter} has an ad")

    def _put(self, origin: str, my_type: str, name: str, entry: Entry | None) -> None:
        source = self._sources[origin]
        if my_type not in source.ads:
            source.ads[my_type] = {}
            self._by_type.setdefault(my_type, {})[origin] = source
        if my_type == MACHINE:
            self._note_change(origin)
            source.slot_versions.pop(name, None)
            source.slot_versions[name] = self._version
        elif my_type == SUBMITTER and source.incarnation != OUTSIDER:
            self._jobs.pop((origin, name), None)
            ad = entry.ad if entry else Ad()
            if any(jobs := (ad.integer("IdleJobs"), ad.integer("RunningJobs"))):
                self._jobs[origin, name] = jobs
        if entry:
            source.ads[my_type][name] = entry
        else:
            source.ads[my_type].pop(name, None)

    def _revive(self, name: str) -> None:
        source = self._sources[name]
        source.silent = False
        if source.slot_versions:
            self._note_change(name)
            source.slot_versions = dict.fromkeys(source.slot_versions, self._version)

    def _heard_from(self, my_type: str | None) -> list[tuple[str, _Source]]:
        sources = self._sources if my_type is None else self._by_type.get(my_type, {})
        return [(name, source) for name, source in sources.items() if not source.silent]

    def _note_change(self, name: str) -> None:
        self._by_change.pop(name, None)
        source = self._by_change[name] = self._sources[name]
        self._version = source.version = self._version + 1

    def _note_removal(self) -> None:
        """Note that a whole source has gone, or fallen silent."""
        self._last_removal = self._version = self._version + 1
