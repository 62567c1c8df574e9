"""How the endings of a job's nodes make the job's. A vanilla job is a gang of one."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.endings import Ending, Exit
from minicondor.jobs.universes import traits_of


def is_mpi(job: Ad) -> bool:
    return traits_of(job).nodes_are_ranks


def is_abnormal(ending: Ending) -> bool:
    return ending.cut_short or ending.breaks_gang or ending.failure is not None


def ends_job(job: Ad, node: int, ending: Ending) -> bool:
    """Whether the other nodes are stopped when this one ends so."""
    waits = is_mpi(job) or job.string("ParallelShutdownPolicy").upper() == "WAIT_FOR_ALL"
    return is_abnormal(ending) or (node == 0 and not waits)


def verdict(job: Ad, endings: Sequence[Ending], decisive: Ending | None) -> Ending:
    """The ending that stands for the job, given the first for which `ends_job` held."""
    if decisive and decisive.breaks_gang:
        # One rank's death brings others down, and their news may arrive first.
        broken = [ending for ending in endings if ending.breaks_gang]
        return min(broken, key=lambda ending: _exit(ending).at)
    if decisive and decisive.cut_short:
        return next((ending for ending in endings if ending.failure), decisive)
    if decisive:
        return decisive
    if is_mpi(job):
        return next((ending for ending in endings if _exit(ending).code), endings[0])
    return endings[0]


def _exit(ending: Ending) -> Exit:
    assert ending.exit is not None
    return ending.exit
