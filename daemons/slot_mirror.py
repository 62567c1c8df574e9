"""A daemon's own copy of the collector's slots, kept up by asking for the changes only."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from minicondor.protocol.updates import Entry, SlotChanges, Survey


@dataclass(slots=True)
class SlotMirror:
    """It knows which slots there are. Its owner keeps whatever it needs of each."""

    version: tuple[str, int] = ("", 0)
    names: dict[str, None] = field(default_factory=dict)

    def survey(self, asker: str) -> Survey:
        return Survey(asker, self.version)

    def take(self, changes: SlotChanges) -> Iterator[tuple[str, Entry | None]]:
        """Each changed slot's name and its new entry, or None if it is gone."""
        self.version = changes.version
        for name in changes.gone:
            if name in self.names:
                del self.names[name]
                yield name, None
        for entry in changes.changed:
            name = entry.ad.string("Name")
            self.names[name] = None
            yield name, entry
        if changes.names is not None:
            present = set(changes.names)
            for name in [name for name in self.names if name not in present]:
                del self.names[name]
                yield name, None
