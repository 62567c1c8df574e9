"""mc_ssh_to_job: gives a shell in a running job's slot. It needs no sshd."""

import shlex
import sys
from contextlib import ExitStack

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId
from minicondor.protocol.message import Refused

from . import interactive, locate
from .options import DEBUG, Command, Flag
from .running_job import find_node, node_named, removed_on_failure, require_real_jobs
from .slot_command import run_with_pipes, run_with_terminal

COMMAND = Command(
    "mc_ssh_to_job",
    "[FLAGS] CLUSTER[.PROC[.NODE]] [WORDS...]",
    "Run a shell, or WORDS, in a running job's folder and environment. It ends with the job.",
    [
        Flag("a|uto-retry", "", "wait for the job to start"),
        Flag("r|emove-on-interrupt", "", "remove the job if this tool is interrupted"),
        Flag("X", "", "forward X11", ignored=True),
        DEBUG,
        locate.NAME,
        locate.POOL,
    ],
    flags_first=True,
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if not options.positionals:
        raise UserError("mc_ssh_to_job needs a job, such as 12.0. See mc_ssh_to_job -help.")
    named, *words = options.positionals
    job, node = node_named(named)
    require_real_jobs("mc_ssh_to_job", session)
    locate.check_destination(options, session)
    with ExitStack() as stack:
        if "remove-on-interrupt" in options:
            stack.enter_context(removed_on_failure(job, session))
        return log_in(session, job, node, words, wait="auto-retry" in options)


def log_in(session: Session, job: JobId, number: int, words: list[str], *, wait: bool) -> int:
    """Run `words`, or else a shell, in the slot of one of a job's nodes; return the exit status."""
    node = find_node(session, job, number, wait=wait)
    files = node.files
    has_terminal = not words and sys.stdin.isatty()
    script = f"export PATH _CONDOR_JOB_PIDS={files.pid}; "
    if has_terminal:
        script += f"export TERM={shlex.quote(session.environ.get('TERM', 'dumb'))}; "
    # A container may lack the user's shell.
    shell = shlex.quote(session.environ.get("SHELL") or "/bin/sh")
    script += " ".join(words) or f"test -x {shell} && exec {shell}; exec /bin/sh"
    command = shlex.join(["exec", *files.shell, "-c", script])
    with interactive.kept_alive(node, session):
        if not words:
            print(f"Welcome to {files.slot}!")
            print(f"Your condor job is running with pid(s) {files.pid}.", flush=True)
        try:
            if has_terminal:
                return run_with_terminal(session, node.place, files.spool, command)
            return run_with_pipes(
                session, node.place, files.spool, command, files.scratch, feed=True
            )
        except Refused:
            raise UserError("the job has ended, and the session with it") from None
