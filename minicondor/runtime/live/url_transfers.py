"""Has plugins move the files of a job that are at URLs."""

import errno
import os
import threading
from collections.abc import Sequence
from pathlib import Path

from minicondor.classad import format_long
from minicondor.config import Config
from minicondor.jobs.urls import is_url
from minicondor.sandbox import failures, plugins
from minicondor.sandbox.environment import JOB_AD_FILE, MACHINE_AD_FILE
from minicondor.sandbox.transfer import Copy

from ..executor import Work
from .programs import run_program


async def transfer_urls(
    copies: Sequence[Copy], config: Config, work: Work, scratch: str, stopped: threading.Event
) -> None:
    """Raises FailedError, OSError or UserError, but nothing once `stopped` is set."""
    environment = dict(os.environ)
    for variable, name, ad in (
        ("_CONDOR_JOB_AD", JOB_AD_FILE, work.stage.job),
        ("_CONDOR_MACHINE_AD", MACHINE_AD_FILE, work.slot),
    ):
        path = Path(scratch, name)
        environment[variable] = str(path)
        if not path.exists():
            path.write_bytes(os.fsencode(format_long(ad)))
    asked, answered = Path(scratch, plugins.ASKED_FILE), Path(scratch, plugins.ANSWERED_FILE)
    patience = config.number("MAX_FILE_TRANSFER_PLUGIN_LIFETIME")
    wanted = list(filter(_is_wanted, copies))
    for call in plugins.plan_calls(wanted, config, work.stage.job, scratch):
        if stopped.is_set():
            return
        if os.path.dirname(call.program) == scratch:
            os.chmod(call.program, 0o755)
        try:
            asked.write_bytes(os.fsencode(call.request()))
            ran = await run_program(call.command(scratch), environment, scratch, stopped, patience)
            answers = os.fsdecode(answered.read_bytes()) if answered.is_file() else ""
        finally:
            asked.unlink(missing_ok=True)
            answered.unlink(missing_ok=True)
        problem = call.problem(answers, ran.failure)
        if problem and not stopped.is_set() and not all(copy.optional for copy in call.copies):
            raise failures.failed_plugin(problem, ran.status, uploading=call.uploads)


def _is_wanted(copy: Copy) -> bool:
    """Raises OSError for an output that must be sent, and is no plain file."""
    if is_url(copy.source) or os.path.isfile(copy.source):
        return True
    if copy.optional or (copy.if_present and not os.path.exists(copy.source)):
        return False
    os.stat(copy.source)
    raise OSError(errno.EISDIR, "Only a plain file can be sent to a URL", copy.source)
