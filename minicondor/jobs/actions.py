"""What can be done to a queued job, and what comes of asking for it."""

from enum import Enum

from minicondor.records import on_wire


@on_wire
class Action(Enum):
    HOLD = "hold"
    RELEASE = "release"
    REMOVE = "remove"
    FORCE_REMOVE = "force-remove"
    VACATE = "vacate"
    VACATE_FAST = "vacate-fast"
    SUSPEND = "suspend"
    CONTINUE = "continue"


@on_wire
class Outcome(Enum):
    DONE = "done"
    ALREADY_DONE = "already-done"
    WRONG_STATUS = "wrong-status"
