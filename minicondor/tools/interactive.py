"""mc_submit -interactive: a job that only holds a slot, for as long as a shell runs there.

The job reads a named pipe in its scratch folder, and ends when nobody has that open for writing.
"""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from minicondor.classad import Ad
from minicondor.classad.words import join_words
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.words import file_list
from minicondor.protocol.queue import Cluster, QueryQueue, Selection
from minicondor.streams import warn

from .running_job import RunningNode

_SHELL = "/bin/sh"
_PIPE = ".condor_ssh_to_job_1/session"
_PATIENCE = 180
_SCRIPT = (
    f'cd "$_CONDOR_SCRATCH_DIR" && mkdir {os.path.dirname(_PIPE)} && mkfifo {_PIPE} || exit; '
    f"(sleep {_PATIENCE}; : >{_PIPE}) & exec cat {_PIPE}"
)


def only_job(clusters: tuple[Cluster, ...]) -> Cluster:
    """The first job of a submission, with a command that waits in place of its own."""
    first = clusters[0]
    if len(clusters) > 1 or len(first.procs) > 1:
        warn("an interactive job is one job, so only the first is queued")
    ad, program = first.ad.copy(), first.ad.string("Cmd")
    if program != _SHELL and ad.boolean("TransferExecutable", True):
        ad["OrigCmd"] = program
        ad["TransferInput"] = ",".join([*file_list(ad.string("TransferInput")), program])
    ad.pop("Args", None)
    ad.update(Cmd=_SHELL, Arguments=join_words(["-c", _SCRIPT]), TransferExecutable=False)
    ad.update(InteractiveJob=True, TotalSubmitProcs=1)
    ad.setdefault("JobDescription", "interactive job")
    return Cluster(first.number, ad, (Ad(first.procs[0]),))


@contextmanager
def kept_alive(node: RunningNode, session: Session) -> Iterator[None]:
    """Keep an interactive job from ending. Any other job is left alone."""
    ads = session.call(QueryQueue(Selection((node.job,)), ("InteractiveJob", "Arguments"))).jobs
    if not any(ad.boolean("InteractiveJob") and _PIPE in ad.string("Arguments") for ad in ads):
        yield
        return
    while True:
        try:
            pipe = os.open(os.path.join(node.files.scratch, _PIPE), os.O_WRONLY | os.O_NONBLOCK)
            break
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENXIO):
                raise
            if not os.path.exists(f"/proc/{node.files.pid}"):
                raise UserError("the interactive job ended before its shell could start") from None
            time.sleep(0.01)
    try:
        yield
    finally:
        os.close(pipe)
