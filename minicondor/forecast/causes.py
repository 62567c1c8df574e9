"""What `mc_why` says of each job, asked of the copy before any time has passed in it."""

from collections import defaultdict
from collections.abc import Sequence

from minicondor.capture.copy import SiteCopy
from minicondor.capture.jobs import CapturedJob
from minicondor.classad import Ad
from minicondor.jobs.codes import JobId, id_of
from minicondor.sim.session import SimulatedSession
from minicondor.why.answer import Answer
from minicondor.why.explain import explain_each
from minicondor.why.own_pool import snapshot_of

_MOST_ALIKE = 50
"""Of jobs that are alike, those after so many get the answer for the last."""
_OWN = ("clusterid", "procid", "globaljobid", "qdate", "enteredcurrentstatus", "lastrejmatchtime")


def answers(copy: SiteCopy, jobs: Sequence[CapturedJob]) -> dict[CapturedJob, Answer]:
    found: dict[CapturedJob, Answer] = {}
    for schedd, ads in copy.queued(jobs).items():
        session = SimulatedSession(copy.pool)
        session.schedd = schedd
        with copy.pool.sources():
            found |= {copy.jobs[job]: answer for job, answer in _answers(session, ads).items()}
    return found


def _answers(session: SimulatedSession, ads: Sequence[Ad]) -> dict[JobId, Answer]:
    kinds: defaultdict[object, list[Ad]] = defaultdict(list)
    for ad in ads:
        kinds[tuple(item for item in ad.table.items() if item[0] not in _OWN)].append(ad)
    asked = [ad for alike in kinds.values() for ad in (*alike[:-1][:_MOST_ALIKE], alike[-1])]
    explained = explain_each(snapshot_of(session, asked, timed=False), asked)
    given = dict(zip(map(id_of, asked), explained, strict=True))
    return {
        id_of(ad): given.get(id_of(ad)) or given[id_of(alike[-1])]
        for alike in kinds.values()
        for ad in alike
    }
