"""A local copy of the collector's slot ads, brought up to date by asking for changes only."""

from collections.abc import Iterable
from dataclasses import dataclass

from minicondor.protocol.updates import QuerySlotChanges
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.matching import Candidate


@dataclass(frozen=True, slots=True)
class KnownSlot:
    candidate: Candidate
    claim_ids: tuple[str, ...]


class SlotMirror:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._version = ("", 0)
        self.slots: dict[str, KnownSlot] = {}

    async def refresh(self) -> list[tuple[str, KnownSlot | None, KnownSlot | None]]:
        """Return each change as a name, what was there and what is. Raises Unreachable."""
        changes = await self._runtime.call(QuerySlotChanges(self._version))
        self._version = changes.version
        news: list[tuple[str, KnownSlot | None, KnownSlot | None]] = []
        for entry in changes.changed:
            name, slot = entry.ad.string("Name"), KnownSlot(Candidate(entry.ad), entry.claim_ids)
            news.append((name, self.slots.get(name), slot))
            self.slots[name] = slot
        if changes.names is not None:
            kept = {name: self.slots.pop(name) for name in natural_order(set(changes.names))}
            news += [(name, slot, None) for name, slot in self.slots.items()]
            self.slots = kept
        return news


def natural_order(names: Iterable[str]) -> list[str]:
    """Ties between slots go to node2 before node10, whichever reached the collector first."""
    return sorted(sorted(names), key=len)
