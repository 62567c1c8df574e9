"""mc_q -jobads: the jobs of a saved listing, or of a job's own ad, in place of the queue."""

from collections.abc import Sequence

from minicondor.ad_files import read_listing
from minicondor.classad import Ad
from minicondor.daemons.listing import first, selector
from minicondor.jobs.codes import id_of
from minicondor.protocol.queue import Selection


def saved_jobs(name: str, cwd: str, selection: Selection, limit: int | None) -> Sequence[Ad]:
    """The selected jobs of a file, in order of id."""
    ads = sorted((ad for _, ad in read_listing(name, cwd, may_be_empty=True)), key=id_of)
    selects = selector(selection)
    return list(first((ad for ad in ads if selects((id_of(ad), ad))), limit))
