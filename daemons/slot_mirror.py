"""A local copy of the collector's slot ads, brought up to date by asking for changes only."""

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

    async def refresh(self) -> None:
        """Raises Unreachable."""
        changes = await self._runtime.call(QuerySlotChanges(self._version))
        self._version = changes.version
        for entry in changes.changed:
            self.slots[entry.ad.string("Name")] = KnownSlot(Candidate(entry.ad), entry.claim_ids)
        if changes.names is not None:
            self.slots = {name: self.slots[name] for name in sorted(changes.names, key=_natural)}


def _natural(name: str) -> tuple[int, str]:
    """Ties between slots go to node2 before node10, whichever reached the collector first."""
    return len(name), name
