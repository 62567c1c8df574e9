"""mc_run: runs a shell command as a job, and passes on its output and its exit status."""

import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress

from minicondor.classad import Ad, quote
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus, format_id
from minicondor.protocol.queue import NewCluster, Submit
from minicondor.streams import note, warn
from minicondor.submit import Extras, read_submit_file

from .htcondor_job import find_job
from .options import Command, Flag
from .running_job import removed_on_failure, require_real_jobs
from .submit_warning import warn_if_hopeless

COMMAND = Command(
    "mc_run",
    "[FLAGS] WORDS...",
    "Have your shell run WORDS as a job, in this folder and environment, and wait for it.\n"
    "CONDOR_REQUIREMENTS, CONDOR_ARCH and CONDOR_OPSYS in the environment choose among slots.",
    [
        Flag("u|niverse", "NAME", "the job's universe"),
        Flag("a|ppend", "LINE", "add a line to the submit file, as in -a request_memory=1024"),
    ],
    flags_first=True,
)

_LONGEST_PAUSE = 0.5
_ENDS = (JobStatus.COMPLETED, JobStatus.REMOVED, JobStatus.HELD)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if not options.positionals:
        raise UserError('mc_run needs a command, as in mc_run "hostname". See mc_run -help.')
    require_real_jobs("mc_run", session)
    lines = [f"universe = {options.value('universe') or 'vanilla'}", *options.values("append")]
    with tempfile.TemporaryDirectory(prefix=".condor_run.", dir=session.cwd) as folder:
        with open(os.path.join(folder, "command"), "wb") as script:
            shell = session.environ.get("SHELL") or "/bin/sh"
            script.write(os.fsencode(f"#!{shell}\n{' '.join(options.positionals)}\n"))
            os.fchmod(script.fileno(), 0o700)
        job = _run(os.path.basename(folder), lines, session)
        for name, stream in ("out", sys.stdout), ("err", sys.stderr):
            with suppress(FileNotFoundError), open(os.path.join(folder, name), "rb") as file:
                shutil.copyfileobj(file, stream.buffer)
                stream.flush()
    if job.integer("JobStatus") == JobStatus.REMOVED:
        raise UserError("The job was aborted")
    if job.boolean("ExitBySignal"):
        note(f"Condor job killed by signal {job.integer('ExitSignal')}.")
        return 128 + job.integer("ExitSignal")
    return job.integer("ExitCode")


def _run(folder: str, lines: list[str], session: Session) -> Ad:
    """Submit the script in `folder`, and return the job's ad once it has ended."""
    environ = session.environ
    wishes = [f"({environ['CONDOR_REQUIREMENTS']})"] if environ.get("CONDOR_REQUIREMENTS") else []
    for name in "Arch", "OpSys":
        if value := environ.get(f"CONDOR_{name.upper()}"):
            wishes.append(f"{name} == {quote(value)}")
    text = f"""
        executable = {folder}/command
        output = {folder}/out
        error = {folder}/err
        getenv = true
        requirements = {" && ".join(wishes)}
        queue
    """
    extras = Extras(appended=lines)
    clusters, warnings = read_submit_file(
        text, None, session, lambda: session.call(NewCluster()), extras
    )
    for warning in warnings:
        warn(warning)
    key = clusters[0].number, 0
    with removed_on_failure(key, session):
        for warning in session.call(Submit(clusters)):
            warn(warning)
        warn_if_hopeless(clusters, session)
        pause = 0.005
        while (job := find_job(format_id(key), session)).integer("JobStatus") not in _ENDS:
            time.sleep(pause := min(pause * 1.2, _LONGEST_PAUSE))
        if job.integer("JobStatus") == JobStatus.HELD:
            raise UserError(f"the job was held, so it is removed: {job.string('HoldReason')}")
    return job
