"""mc_why -forecast: adds to an answer when the job is expected to start."""

import io
from contextlib import redirect_stderr

from minicondor.capture.folder import About, Capture, read_listings
from minicondor.capture.jobs import schedd_of
from minicondor.capture.site import CapturedSite
from minicondor.capture.taking import site_now
from minicondor.client.session import Session
from minicondor.config.schedd_name import schedds
from minicondor.forecast import question
from minicondor.forecast.outlook import NOT_WAITING
from minicondor.forecast.runs import forecast
from minicondor.jobs.codes import job_id
from minicondor.why.answer import Answer
from minicondor.why.real_commands import RealCommands
from minicondor.why.real_pool import find

from .options import Options


def with_forecast(
    answer: Answer, options: Options, session: Session
) -> tuple[str, dict[str, object]]:
    """The answer as text and as data. A job that does not wait, or waits in vain, gets none."""
    if answer.never or answer.cause in NOT_WAITING:
        return answer.text(), answer.data() | {"forecast": None}
    site = _site(options, session)
    if file := options.value("submit"):
        with redirect_stderr(io.StringIO()):  # The answer has given the file's warnings.
            asked = question.in_submit_file(site, file, session)
    else:
        asked = question.named(site, f"{_schedd(answer, options, session)}#{answer.job}")
    outlook = forecast(site, asked)
    start = outlook.jobs[0]
    text = "\n".join([answer.text(), "", start.sentence(), *outlook.basis()])
    figures = {name: getattr(start, name) for name in ("starts_in", "earliest", "latest")}
    basis = {"runs": outlook.runs, "assumed": outlook.assumed}
    return text, answer.data() | {"forecast": figures | basis}


def _site(options: Options, session: Session) -> CapturedSite:
    paths = {name: path for name in ("slots", "jobs") if (path := options.value(name))}
    if paths:
        return CapturedSite(Capture("the listings", About(), read_listings(paths, session.cwd)))
    return site_now(session, of_htcondor="htcondor" in options)


def _schedd(answer: Answer, options: Options, session: Session) -> str:
    """The one that was asked. Another may have a job with the same id."""
    if "slots" in options:
        return ""
    if "htcondor" not in options:
        return schedds(session.config)[session.schedd]
    commands = RealCommands(session.environ, options.value("name"))
    return "".join(map(schedd_of, find(commands, job_id(answer.job))[:1]))
