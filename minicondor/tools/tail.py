"""mc_tail: shows the end of a running job's output, which it reads in the job's slot."""

import os
import sys
import time

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.words import file_list
from minicondor.protocol.inside import FindNode
from minicondor.protocol.queue import QueryQueue, Selection

from . import locate
from .options import Command, Flag, Options
from .running_job import RunningNode, find_node, node_named, require_real_jobs

COMMAND = Command(
    "mc_tail",
    "[FLAGS] JOB [FILE...]",
    "Show the end of a running job's standard output, or of files in its transfer_output_files.",
    [
        Flag("m|axbytes", "N", "show at most N bytes of each, and not 1024"),
        Flag("f|ollow", "", "go on showing what is added, until the job stops"),
        Flag("a|uto-retry", "", "wait for the job to start"),
        Flag("no-stdout", "", "leave out standard output"),
        Flag("s|tderr", "", "show standard error too"),
        locate.NAME,
        locate.POOL,
    ],
    version="v|ersion",
)

_PAUSE = 0.2


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if not options.positionals:
        raise UserError("mc_tail needs a job, such as 12.0. See mc_tail -help.")
    most = options.integer("maxbytes")
    if most is not None and most < 1:
        raise UserError(f"-maxbytes must be 1 or more, not {most}")
    job, number = node_named(options.positionals[0])
    require_real_jobs("mc_tail", session)
    locate.check_destination(options, session)
    node = find_node(session, job, number, wait="auto-retry" in options)
    try:
        files = [
            os.open(path, os.O_RDONLY | os.O_NONBLOCK) for path in _paths(node, options, session)
        ]
    except OSError as error:
        name = os.path.basename(error.filename)
        raise UserError(f"cannot read the job's {name}: {error.strerror}") from None
    for file in files:
        os.lseek(file, max(0, os.fstat(file).st_size - (most or 1024)), os.SEEK_SET)
    while True:
        runs_on = "follow" in options and session.call(FindNode(job, number)) == node.place
        for file in files:
            _show_rest(file)
        if not runs_on:
            return 0
        time.sleep(_PAUSE)


def _paths(node: RunningNode, options: Options, session: Session) -> list[str]:
    names = options.positionals[1:]
    if names:
        ads = session.call(QueryQueue(Selection((node.job,)), ("TransferOutput",))).jobs
        listed = [name for ad in ads for name in file_list(ad.string("TransferOutput"))]
        if unlisted := [name for name in names if name not in listed]:
            raise UserError(f"{unlisted[0]} is not in the job's transfer_output_files")
    return [
        *([] if "no-stdout" in options else [node.files.stdout]),
        *([node.files.stderr] if "stderr" in options else []),
        *(os.path.join(node.files.folder, name) for name in names),
    ]


def _show_rest(file: int) -> None:
    end = os.fstat(file).st_size
    while (left := end - os.lseek(file, 0, os.SEEK_CUR)) > 0:
        if not (data := os.read(file, min(left, 2**16))):
            break
        sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
