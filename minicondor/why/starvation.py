"""A large job behind small ones, which take each part of a partitionable slot as it is freed."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import carving
from minicondor.scheduling.matching import Candidate

from .answer import Finding, Remedy
from .pool_view import PoolView
from .wording import count, listed

_MOST_SLOTS = 50
_MOST_CLUSTERS = 4


def with_starvation(finding: Finding, view: PoolView, job: Ad, divided: Sequence[Ad]) -> Finding:
    """The finding, amended if the job is starved on all of these partitionable slots."""
    if not divided:
        return finding
    parts = defaultdict(list)
    for slot in view.snapshot.slots:
        if carving.is_dynamic(slot):
            parts[carving.parent_name(slot)].append(slot)
    rivals: dict[int, Ad] = {}
    for slot in divided[:_MOST_SLOTS]:
        takers = _takers(view, job, slot, parts[slot.string("Name")])
        if (first := next(takers, None)) is None:
            return finding
        # To count them on every slot would take long, and one slot shows what is going on.
        rivals |= {id(each): each for each in ([first] if rivals else [first, *takers])}
    return _starved(finding, view, job, list(rivals.values()))


def _takers(view: PoolView, job: Ad, slot: Ad, parts: Sequence[Ad]) -> Iterator[Ad]:
    """The idle jobs that could use what one job frees in a slot, if that is too little for ours."""
    most_freed = {
        name: max((part.integer(name) for part in parts), default=0)
        for name in carving.resources(slot)
    }
    freed = Candidate(carving.remainder(slot, {name: -n for name, n in most_freed.items()}))
    if parts and not view.matcher.fit(Candidate(job), freed):
        serial = (rival for rival in view.idle if not is_gang(rival))
        yield from (rival for rival in serial if view.matcher.fit(Candidate(rival), freed))


def _starved(finding: Finding, view: PoolView, job: Ad, rivals: Sequence[Ad]) -> Finding:
    clusters = sorted({id_of(rival)[0] for rival in rivals})
    at_least = "" if view.snapshot.all_rivals else "at least "
    queue = f"{at_least}{count(len(rivals), 'smaller job')} of cluster {listed(map(str, clusters))}"
    remedies = [Remedy("Ask for less, or have whoever runs the pool drain a machine for it.")]
    is_yours = all(rival.string("Owner") == job.string("Owner") for rival in rivals)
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
