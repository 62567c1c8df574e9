"""The jobs of a saved listing or of an event log, in place of the queue or the history."""

from collections.abc import Sequence

from minicondor.ad_files import read_listing
from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.daemons.listing import first, selector
from minicondor.jobs.codes import id_of
from minicondor.protocol.queue import Selection


def jobs_in(flag: str, name: str, session: Session) -> list[Ad]:
    """The jobs of the file that this flag names, in the file's order."""
    if flag == "userlog":
        from .logged_jobs import LoggedJobs

        return list(LoggedJobs(name, session).jobs.values())
    return [ad for _, ad in read_listing(name, session.cwd, may_be_empty=True)]


def saved_jobs(
    flag: str, name: str, session: Session, selection: Selection, limit: int | None
) -> Sequence[Ad]:
    """The selected jobs of a file, in order of id."""
    ads = sorted(jobs_in(flag, name, session), key=id_of)
    selects = selector(selection)
    return list(first((ad for ad in ads if selects((id_of(ad), ad))), limit))
