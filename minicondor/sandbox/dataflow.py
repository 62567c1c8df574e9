"""`skip_if_dataflow`: whether a job's outputs are newer than all that they are made from."""

import posixpath
from collections.abc import Callable

from minicondor.classad import Ad
from minicondor.jobs.words import file_list


def is_up_to_date(job: Ad, modified: Callable[[str], int | None]) -> bool:
    """`modified` gives the second in which a file last changed, or None if it is not there.

    As in HTCondor, only listed outputs count, without their remaps, and a missing input does not.
    """

    def times(names: list[str]) -> list[int | None]:
        return [modified(posixpath.join(job.string("Iwd"), name)) for name in names]

    stdin = [] if job.string("In") in ("", "/dev/null") else [job.string("In")]
    needed = times([job.string("Cmd"), *stdin])
    inputs = times(file_list(job.string("TransferInput")))
    outputs = times(file_list(job.string("TransferOutput")))
    if not outputs or None in (*needed, *outputs):
        return False
    return min(each or 0 for each in outputs) > max(each or 0 for each in (*needed, *inputs))
