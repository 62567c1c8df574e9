"""The pace at which a schedd starts jobs on new claims: JOB_START_COUNT in each JOB_START_DELAY."""

from .policy import ScheddPolicy

_LONGEST_ASKED = 600


def pause_before(policy: ScheddPolicy, started: int, asked: float) -> float:
    """The seconds from the last start to the next, or from now if no start is waiting.

    `started` jobs have gone before it, and the last has `asked` for its `next_job_start_delay`.
    """
    begins_burst = started > 0 and started % policy.starts_in_burst == 0
    return max(policy.burst_delay if begins_burst else 0.0, min(asked, _LONGEST_ASKED))
