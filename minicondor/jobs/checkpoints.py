"""Jobs that checkpoint themselves: they exit in an agreed way, and are started again at once."""

from minicondor.classad import Ad

from .endings import Exit
from .universes import is_gang


def checkpoints_itself(job: Ad) -> bool:
    return job.boolean("WantFTOnCheckpoint") and not is_gang(job)


def checkpoint_exit(job: Ad) -> Exit:
    """How the job exits when it has written a checkpoint."""
    by_signal = job.boolean("SuccessCheckpointExitBySignal")
    code = job.integer(f"SuccessCheckpointExit{'Signal' if by_signal else 'Code'}")
    return Exit(code, by_signal)


def is_checkpoint(job: Ad, exit_: Exit) -> bool:
    if not checkpoints_itself(job):
        return False
    agreed = checkpoint_exit(job)
    return (exit_.code, exit_.by_signal) == (agreed.code, agreed.by_signal)


def checkpoints_taken(job: Ad) -> int:
    """CheckpointNumber is that of the last one, and counts from 0."""
    return job.integer("CheckpointNumber", -1) + 1
