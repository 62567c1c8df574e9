"""minicondor forecast"""

import gc
import json
import os
from argparse import Namespace

from minicondor.capture.folder import find_capture, read_capture
from minicondor.capture.site import CapturedSite
from minicondor.capture.taking import site_now
from minicondor.classad import Expr, ParseError, parse
from minicondor.client.live_session import LiveSession
from minicondor.config.reader import excerpt
from minicondor.errors import UserError
from minicondor.folder import PoolFolder
from minicondor.forecast import question
from minicondor.forecast.outlook import Outlook
from minicondor.forecast.runs import forecast
from minicondor.jobs.codes import job_id
from minicondor.report.section import table_lines

from .progress import progress_bar

_MOST_RUNS = 1000


class _Session(LiveSession):
    """It reads a submit file in another user's name, if one is given."""

    other_user: str | None = None

    @property
    def user(self) -> str:
        return self.other_user or super().user


def main(options: Namespace) -> int:
    gc.disable()  # A capture's ads are many, and none is garbage.
    folder, job = _folder_and_job(options)
    if options.runs is not None and not 1 <= options.runs <= _MOST_RUNS:
        raise UserError(f"--runs must be from 1 to {_MOST_RUNS:,}")
    if options.cores is not None and options.cores < 1:
        raise UserError("--cores must be 1 or more")
    runtime = None if options.runtime is None else _expression(options.runtime)
    session = _Session(os.environ, PoolFolder.find(os.environ, options.dir))
    session.other_user = options.user
    if folder is None:
        site = site_now(session, of_htcondor=options.htcondor)
    else:
        site = CapturedSite(read_capture(find_capture(folder)))
    if options.submit:
        asked = question.in_submit_file(site, options.submit, session)
    else:
        asked = question.named(site, job)
    with progress_bar("forecast", 1) as progress:
        outlook = forecast(
            site, asked, runtime, options.runs, options.seed, options.cores, progress
        )
    print(json.dumps(outlook.data()) if options.json else _text(outlook))
    return 0


def _folder_and_job(options: Namespace) -> tuple[str | None, str | None]:
    folder, job = options.capture, options.job
    if folder and job is None and job_id(folder.rpartition("#")[2]) and not os.path.isdir(folder):
        folder, job = None, folder
    if folder is not None and options.htcondor:
        raise UserError(f"--htcondor asks the pool itself, so leave out {excerpt(folder)}")
    if job is not None and options.submit:
        raise UserError("name a job or give --submit, not both")
    if options.user and not options.submit:
        raise UserError("--user goes with --submit")
    return folder, job


def _expression(text: str) -> Expr:
    try:
        return parse(text)
    except ParseError as error:
        raise UserError(
            f"--runtime {excerpt(text)} is no ClassAd expression ({error}): "
            "give seconds, as in 3600 or 'MaxRuntime / 2'"
        ) from None


def _text(outlook: Outlook) -> str:
    if not outlook.jobs:
        return "No job is idle."
    rows = outlook.rows()
    lines = table_lines(rows)
    if len(rows) <= len(outlook.jobs):
        lines.append(
            f"Of {len(outlook.jobs):,} jobs, each cluster's first and last. --json has all."
        )
    return "\n".join([*lines, "", *outlook.basis()])
