"""A slot's life: every state and activity it can go to from each one it can be in."""

from enum import Enum


class Phase(Enum):
    OWNER = "Owner", "Idle"
    UNCLAIMED = "Unclaimed", "Idle"
    CLAIMED = "Claimed", "Idle"
    BUSY = "Claimed", "Busy"
    VACATING = "Preempting", "Vacating"

    def __init__(self, state: str, activity: str) -> None:
        self.state = state
        self.activity = activity


_NEXT = {
    Phase.OWNER: {Phase.UNCLAIMED},
    Phase.UNCLAIMED: {Phase.OWNER, Phase.CLAIMED},
    Phase.CLAIMED: {Phase.BUSY, Phase.OWNER},
    Phase.BUSY: {Phase.CLAIMED, Phase.VACATING},
    Phase.VACATING: {Phase.OWNER},
}


def check_transition(old: Phase, new: Phase) -> None:
    if new not in _NEXT[old]:
        raise ValueError(f"a slot cannot go from {old.name} to {new.name}")
