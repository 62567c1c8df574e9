"""How a process, and the run of one node of a job, ended."""

from minicondor.records import message


@message
class Exit:
    """How a process ended: `code` is the signal's number if `by_signal`."""

    code: int
    by_signal: bool = False
    at: float = 0.0
    user_cpu: float = 0.0
    system_cpu: float = 0.0
    resident_kib: int = 0


@message
class Failure:
    """A reason to hold the job."""

    code: int
    subcode: int
    reason: str


@message
class Ending:
    """How one node's run ended."""

    exit: Exit | None = None
    cut_short: bool = False
    """It was vacated or its claim was lost, so its exit says nothing about the job."""
    failure: Failure | None = None
    breaks_gang: bool = False
    """An MPI rank left in a way that the others cannot survive."""
    note: str = ""
    """Why we ended a rank, or why its exit counts as a failure."""
    bytes_in: int = 0
    bytes_out: int = 0
    disk_kib: int = 0
    """The most that its scratch folder was seen to hold, if it ran in that."""
