"""A slot's life: its states and activities, and the policy that moves a claimed one among them.

HTCondor's manual draws the same machine. Matched and Backfill are left out.
"""

from collections.abc import Callable
from typing import NamedTuple

from minicondor.states import State


class Phase(State):
    OWNER = "Owner", "Idle"
    UNCLAIMED = "Unclaimed", "Idle"
    CLAIMED = "Claimed", "Idle"
    BUSY = "Claimed", "Busy"
    SUSPENDED = "Claimed", "Suspended"
    RETIRING = "Claimed", "Retiring"
    VACATING = "Preempting", "Vacating"
    KILLING = "Preempting", "Killing"
    DRAINING = "Drained", "Retiring"
    """The slot is free, and others on its machine are not."""
    DRAINED = "Drained", "Idle"

    def __init__(self, state: str, activity: str) -> None:
        self.state = state
        self.activity = activity


OWNER, UNCLAIMED, CLAIMED, BUSY, SUSPENDED, RETIRING, VACATING, KILLING, DRAINING, DRAINED = Phase
FREE = (OWNER, UNCLAIMED, DRAINING, DRAINED)
PREEMPTING = (VACATING, KILLING)

TRANSITIONS = {
    OWNER: {UNCLAIMED, CLAIMED, DRAINING, DRAINED},
    UNCLAIMED: {OWNER, CLAIMED, DRAINING, DRAINED},
    DRAINING: {OWNER, UNCLAIMED, CLAIMED, DRAINED},
    DRAINED: {OWNER, UNCLAIMED},
    CLAIMED: {BUSY, *PREEMPTING},
    BUSY: {CLAIMED, SUSPENDED, RETIRING, *PREEMPTING},
    SUSPENDED: {CLAIMED, BUSY, RETIRING, *PREEMPTING},
    RETIRING: {BUSY, SUSPENDED, *PREEMPTING},
    VACATING: {KILLING, OWNER, CLAIMED},
    KILLING: {OWNER, CLAIMED},
}


class Situation(NamedTuple):
    phase: Phase
    evicted: bool
    """PREEMPT has been true, which cannot be taken back."""
    outranked: bool
    """A better claim waits for the slot, or the machine is draining."""
    retired: bool
    """The job has had the time that MaxJobRetirementTime promises it."""


def decide(now: Situation, holds: Callable[[str], bool]) -> tuple[Phase, bool]:
    """The next phase of a slot that has a job, and whether it is evicted.

    `holds` evaluates a policy knob.
    """
    if now.phase in PREEMPTING:
        return (KILLING if now.phase is KILLING or holds("KILL") else VACATING), now.evicted
    suspended = now.phase is SUSPENDED
    prefers_suspending = not suspended and holds("WANT_SUSPEND")
    evicted = now.evicted or (not prefers_suspending and holds("PREEMPT"))
    leaving = evicted or now.outranked
    if leaving and now.retired:
        return (VACATING if holds("WANT_VACATE") else KILLING), evicted
    if suspended and evicted == now.evicted and not holds("CONTINUE"):
        return SUSPENDED, evicted
    if prefers_suspending and holds("SUSPEND"):
        return SUSPENDED, evicted
    return (RETIRING if leaving else BUSY), evicted
