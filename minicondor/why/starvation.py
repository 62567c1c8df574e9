"""A large job behind small ones, which take each part of a partitionable slot as it is freed."""

import shlex
from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import id_of
from minicondor.plurals import count
from minicondor.scheduling.matching import Candidate

from .answer import Finding, Remedy
from .pool_view import PoolView
from .wording import listed

_MOST_SLOTS = 16
"""So many slots stand for the rest."""
_MOST_CLUSTERS = 4


def with_starvation(finding: Finding, view: PoolView, job: Ad, divided: Sequence[Ad]) -> Finding:
    """The finding, amended if the job is starved on all of these partitionable slots."""
    candidate = Candidate(job)
    rivals: dict[int, Ad] = {}
    for slot in divided[:_MOST_SLOTS]:
        if slot.string("Name") not in view.parts:
            return finding
        freed, takers = view.after_one_job(slot)
        if not takers or view.matcher.fit(candidate, freed):
            return finding
        rivals.update(zip(map(id, takers), takers, strict=True))
    return _starved(finding, view, job, list(rivals.values())) if rivals else finding


def _starved(finding: Finding, view: PoolView, job: Ad, rivals: Sequence[Ad]) -> Finding:
    elsewhere = {id(other) for _, other in view.idle_elsewhere}
    here = [rival for rival in rivals if id(rival) not in elsewhere]
    clusters = sorted({id_of(rival)[0] for rival in here})
    sources = [f"cluster {listed(map(str, clusters))}"] if here else []
    if len(here) < len(rivals):
        sources.append("other schedds")
    at_least = "" if view.snapshot.all_rivals else "at least "
    queue = f"{at_least}{count(len(rivals), 'smaller job')} of {' and of '.join(sources)}"
    remedies = [Remedy("Ask for less, or have whoever runs the pool drain a machine for it.")]
    is_yours = sum(rival.string("Owner") == job.string("Owner") for rival in here) == len(rivals)
    if is_yours and id_of(job)[0] not in clusters and len(clusters) <= _MOST_CLUSTERS:
        chosen = " || ".join(f"ClusterId == {cluster}" for cluster in clusters)
        constraint = shlex.quote(f"JobStatus == 1 && ({chosen})")
        hold = f"Hold your smaller jobs until it has started: condor_hold -constraint {constraint}"
        remedies.insert(0, Remedy(hold))
    return finding._replace(
        summary=f"{finding.summary}, and it is being starved: it needs several jobs to end, and "
        "smaller idle jobs take what each one frees",
        details=[
            f"Whatever its priority, nothing is kept free for it. It waits behind {queue}, and "
            "behind any that are submitted later.",
            *finding.details,
        ],
        remedies=remedies,
    )
