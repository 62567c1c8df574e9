"""The states of a node and of a DAG, with HTCondor's numbers."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, IntEnum

from minicondor.jobs.codes import JobId

NOT_SUBMITTED, JOB_REMOVED, JOB_SKIPPED = -1001, -1002, -1004
"""A job's results, other than an exit code or a signal's negative."""
MADE_UP_PROC = 2**31 - 1
"""In the log, the events of a node that has no job have cluster 0, this proc, and a number."""


class NodeState(IntEnum):
    NOT_READY = 0
    READY = 1
    PRE = 2
    QUEUED = 3
    POST = 4
    DONE = 5
    FAILED = 6
    FUTILE = 7


NOT_READY, READY, PRE, QUEUED, POST, DONE, FAILED, FUTILE = NodeState

# A retry goes back to PRE or READY, and a node that a stopping DAG abandons to NOT_READY.
TRANSITIONS = {
    NOT_READY: (PRE, READY, FUTILE),
    PRE: (READY, POST, DONE, FAILED, PRE, NOT_READY),
    READY: (QUEUED, POST, FAILED, NOT_READY),
    QUEUED: (POST, DONE, FAILED, PRE, READY),
    POST: (DONE, FAILED, PRE, READY, NOT_READY),
    DONE: (),
    FAILED: (),
    FUTILE: (),
}


class DagStatus(IntEnum):
    OK = 0
    ERROR = 1
    NODE_FAILED = 2
    ABORT = 3
    RM = 4
    CYCLE = 5
    HALTED = 6


class ProcState(Enum):
    IDLE = "idle"
    RUNNING = "running"
    HELD = "held"
    FACTORY = "factory"
    """It stands for a cluster whose jobs are materialized late, as its proc -1."""


@dataclass(eq=False, slots=True)
class NodeRun:
    """How far a node has come. The fields from `jobs` on are about its latest try."""

    waiting_for: int
    """How many of its parents are not done."""
    state: NodeState = NOT_READY
    retry: int = 0
    not_again: bool = False
    """Its job could not be submitted, so it gets no retry."""
    abandoned_in: NodeState | None = None
    """PRE or POST, if the DAG was stopped while the node waited for that script."""
    after: str = ""
    """The node whose end let this one go: its last parent, or one that made room under a limit."""
    clusters: list[int] = field(default_factory=list)
    """Of all its tries."""
    jobs: dict[JobId, ProcState] = field(default_factory=dict)
    """Those that have not ended. A NOOP node's has cluster 0."""
    last_job: JobId = (-1, -1)
    job_count: int = 0
    exit_codes: Counter[int] = field(default_factory=Counter)
    pre_result: int = 0
    result: int = 0
    """Of the last part that ran. Of several jobs, the first that failed gives it."""
    error: str = ""

    def forget_try(self) -> None:
        self.last_job, self.job_count, self.pre_result, self.result = (-1, -1), 0, 0, 0
        self.exit_codes.clear()
        self.error = ""
