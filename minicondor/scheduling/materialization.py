"""How many of its jobs a factory may put in the queue now, and which limit says so."""

from enum import Enum
from typing import NamedTuple

from minicondor.classad import Ad

from .policy import ScheddPolicy


class Bound(Enum):
    """Each value is what a user would change."""

    PAUSED = "condor_hold"
    MAX_MATERIALIZE = "max_materialize"
    MAX_IDLE = "max_idle"
    PER_SUBMISSION = "MAX_JOBS_PER_SUBMISSION"
    PER_OWNER = "MAX_JOBS_PER_OWNER"


class Room(NamedTuple):
    bound: Bound
    allowed: int
    in_use: int

    @property
    def jobs(self) -> int:
        return max(self.allowed - self.in_use, 0)


def room(policy: ScheddPolicy, factory: Ad, queued: int) -> Room:
    """The tightest limit. `factory` is as `mc_q -factory` has it, and `queued` counts every job."""
    if factory.integer("JobMaterializePaused"):
        return Room(Bound.PAUSED, 0, 0)
    present = factory.integer("JobsPresent")
    rooms = []
    if (limit := factory.integer("JobMaterializeLimit")) > 0:
        rooms.append(Room(Bound.MAX_MATERIALIZE, limit, present))
    if (limit := factory.integer("JobMaterializeMaxIdle", -1)) >= 0:
        waiting = factory.integer("JobsIdle") + factory.integer("JobsHeld")
        rooms.append(Room(Bound.MAX_IDLE, limit, waiting))
    rooms.append(Room(Bound.PER_SUBMISSION, policy.max_jobs_per_submission, present))
    rooms.append(Room(Bound.PER_OWNER, policy.max_jobs_per_owner, queued))
    return min(rooms, key=lambda each: each.jobs)
