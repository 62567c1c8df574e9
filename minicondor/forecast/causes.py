"""What `mc_why` says of each job, asked of the copy before any time has passed in it."""

from collections import defaultdict
from collections.abc import Sequence

from minicondor.capture.copy import SiteCopy
from minicondor.capture.jobs import CapturedJob
from minicondor.classad import Ad
from minicondor.jobs.codes import id_of
from minicondor.protocol.queue import QueryQueue, Selection
from minicondor.sim.session import SimulatedSession
from minicondor.why.answer import Answer
from minicondor.why.explain import explain_each
from minicondor.why.own_pool import snapshot_of

_MOST_ALIKE = 50
"""Of jobs that are alike, those after so many get the answer for the last."""
_OWN = ("clusterid", "procid", "globaljobid", "qdate", "enteredcurrentstatus", "lastrejmatchtime")


def answers(copy: SiteCopy, jobs: Sequence[CapturedJob]) -> dict[CapturedJob, Answer]:
    if not jobs:
        return {}
    chosen = Selection(tuple(copy.ids[job] for job in jobs))
    kinds: defaultdict[object, list[Ad]] = defaultdict(list)
    for ad in copy.pool.call(QueryQueue(chosen), copy=False).jobs:
        kinds[tuple(item for item in ad.table.items() if item[0] not in _OWN)].append(ad)
    asked = [ad for ads in kinds.values() for ad in (*ads[:-1][:_MOST_ALIKE], ads[-1])]
    with copy.pool.sources():
        snapshot = snapshot_of(SimulatedSession(copy.pool), asked, timed=False)
        given = dict(zip(map(id_of, asked), explain_each(snapshot, asked), strict=True))
    return {
        copy.jobs[id_of(ad)]: given.get(id_of(ad)) or given[id_of(ads[-1])]
        for ads in kinds.values()
        for ad in ads
    }
