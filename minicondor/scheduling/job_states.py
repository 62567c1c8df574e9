"""A job's life: every status it can go to from every status it can have."""

from minicondor.jobs.actions import Action, Outcome
from minicondor.jobs.codes import JobStatus

IDLE, RUNNING, REMOVED, COMPLETED, HELD = JobStatus

TRANSITIONS = {
    IDLE: {RUNNING, HELD, REMOVED},
    RUNNING: {IDLE, COMPLETED, HELD, REMOVED},
    HELD: {IDLE, REMOVED},
    COMPLETED: {REMOVED},  # Only one that leave_in_queue has kept.
    REMOVED: set(),
}

_ACTIONS = {
    # The statuses that an action applies to, and those in which it has nothing left to do.
    Action.HOLD: ({IDLE, RUNNING}, {HELD}),
    Action.RELEASE: ({HELD}, set()),
    Action.REMOVE: ({IDLE, RUNNING, HELD, COMPLETED}, {REMOVED}),
    Action.FORCE_REMOVE: ({REMOVED}, set()),
    Action.VACATE: ({RUNNING}, set()),
    Action.VACATE_FAST: ({RUNNING}, set()),
    Action.SUSPEND: ({RUNNING}, set()),
    Action.CONTINUE: ({RUNNING}, set()),
}


def outcome(action: Action, status: JobStatus, *, suspended: bool) -> Outcome:
    """A suspended job's status is RUNNING."""
    if action is (Action.SUSPEND if suspended else Action.CONTINUE):
        return Outcome.WRONG_STATUS
    applies, done = _ACTIONS[action]
    if status in applies:
        return Outcome.DONE
    return Outcome.ALREADY_DONE if status in done else Outcome.WRONG_STATUS
