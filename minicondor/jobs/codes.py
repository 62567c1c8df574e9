"""HTCondor's numbers for jobs, as they appear in ads and event logs."""

from enum import IntEnum
from typing import TYPE_CHECKING

from minicondor.errors import UserError

if TYPE_CHECKING:
    from minicondor.classad import Ad

JobId = tuple[int, int]
"""A cluster and a proc."""

WHOLE_CLUSTER = -1
"""In place of a proc: every proc of the cluster."""


def format_id(job: JobId) -> str:
    return f"{job[0]}.{job[1]}"


def constraint_for(job: JobId) -> str:
    """The expression that selects this job, or this whole cluster."""
    cluster, proc = job
    return f"ClusterId == {cluster}" + ("" if proc == WHOLE_CLUSTER else f" && ProcId == {proc}")


def job_id(word: str) -> JobId | None:
    """Parse `CLUSTER` or `CLUSTER.PROC`. None for any other word, which tools take as an owner."""
    cluster, _, proc = word.partition(".")
    if not all(part.isascii() and part.isdigit() for part in (cluster, proc or "0")):
        return None
    if max(len(cluster), len(proc)) > 18:
        raise UserError(f"{word[:60]} is too large to be a job id")
    return int(cluster), int(proc) if proc else WHOLE_CLUSTER


def job_numbers(word: str) -> tuple[int, ...] | None:
    """Parse CLUSTER, CLUSTER.PROC or CLUSTER.PROC.NODE. None for any other word."""
    parts = word.split(".")
    if len(parts) > 3 or not all(part.isdecimal() and len(part) <= 18 for part in parts):
        return None
    return tuple(map(int, parts))


def id_of(job: "Ad") -> JobId:
    return job.integer("ClusterId"), job.integer("ProcId")


class JobStatus(IntEnum):
    IDLE = 1
    RUNNING = 2
    REMOVED = 3
    COMPLETED = 4
    HELD = 5


TRANSFERRING_OUTPUT = 6
"""A JobStatus that only a real pool gives."""
SUSPENDED = 7
"""The JobStatus in the ad of a running job that its slot has stopped for a while."""
IN_A_RUN = (JobStatus.RUNNING, TRANSFERRING_OUTPUT, SUSPENDED)
"""The statuses in the ad of a job whose run has begun and not ended."""


class HoldCode(IntEnum):
    USER_REQUEST = 1
    JOB_POLICY = 3
    FAILED_TO_CREATE_PROCESS = 6
    UNABLE_TO_OPEN_OUTPUT = 7
    UNABLE_TO_OPEN_INPUT = 8
    TRANSFER_OUTPUT_ERROR = 12
    TRANSFER_INPUT_ERROR = 13
    IWD_ERROR = 14
    SUBMITTED_ON_HOLD = 15
    SPOOLING_INPUT = 16
    MISSED_DEFERRED_EXECUTION_TIME = 20
    STARTD_HELD_JOB = 21
    UNABLE_TO_WRITE_LOG = 22
    INVALID_CRON_SETTINGS = 25
    SYSTEM_POLICY = 26
    FAILED_TO_CHECKPOINT = 36
    SINGULARITY_TEST_FAILED = 45
    JOB_DURATION_EXCEEDED = 46
    EXECUTE_DURATION_EXCEEDED = 47


class EventCode(IntEnum):
    SUBMIT = 0
    EXECUTE = 1
    EVICTED = 4
    TERMINATED = 5
    IMAGE_SIZE = 6
    GENERIC = 8
    ABORTED = 9
    SUSPENDED = 10
    UNSUSPENDED = 11
    HELD = 12
    RELEASED = 13
    NODE_EXECUTE = 14
    NODE_TERMINATED = 15
    POST_SCRIPT_TERMINATED = 16
    REMOTE_ERROR = 21
    DISCONNECTED = 22
    RECONNECTED = 23
    AD_INFORMATION = 28
    PRE_SKIP = 34
    CLUSTER_SUBMIT = 35
    CLUSTER_REMOVE = 36
    FACTORY_PAUSED = 37
    FACTORY_RESUMED = 38
    FILE_TRANSFER = 40
    DATAFLOW_JOB_SKIPPED = 46
