"""Choosing and trimming ads for the answer to a query."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, takewhile

from minicondor.classad import Ad, Expr, is_true
from minicondor.classad.ad import NO_AD
from minicondor.classad.run import Evaluation, start
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import QueryHistory, Selection

_MOST_EXHAUSTED = 10


def tester(constraint: Expr | None) -> Callable[[Ad], bool]:
    """Whether an ad satisfies one request's constraint. It raises Refused if that is too costly."""
    if constraint is None:
        return lambda _: True
    exhausted = 0

    def satisfies(ad: Ad) -> bool:
        nonlocal exhausted
        run = Evaluation()
        value = start(constraint, None, ad, NO_AD, run)
        exhausted += run.steps < 0
        if exhausted > _MOST_EXHAUSTED:
            raise Refused(
                f"the constraint passes the limits on an evaluation for over {_MOST_EXHAUSTED} "
                "ads; simplify it, or the attributes that it refers to"
            )
        return is_true(value)

    return satisfies


def first(ads: Iterable[Ad], limit: int | None) -> Iterable[Ad]:
    return ads if limit is None else islice(ads, max(limit, 0))


def listing(
    ads: Iterable[Ad], attributes: Sequence[str] | None, limit: int | None
) -> tuple[Ad, ...]:
    chosen = first(ads, limit)
    return tuple(ad.copy() if attributes is None else ad.project(attributes) for ad in chosen)


def scan_history(jobs: Iterable[tuple[JobId, Ad]], query: QueryHistory) -> tuple[Ad, ...]:
    """Answer a query from the jobs that have left the queue. It reads only as many as it must."""
    scanned = jobs if query.scan_limit is None else islice(jobs, max(query.scan_limit, 0))
    if query.stop is not None:
        is_stop = selector(query.stop)
        scanned = takewhile(lambda job: not is_stop(job), scanned)
    selected = (ad for _, ad in filter(selector(query.selection), scanned))
    return listing(selected, query.attributes, query.limit)


def selector(selection: Selection) -> Callable[[tuple[JobId, Ad]], bool]:
    ids, satisfies = set(selection.ids), tester(selection.constraint)

    def selects(job: tuple[JobId, Ad]) -> bool:
        job_id, ad = job
        return (not ids or job_id in ids or (job_id[0], WHOLE_CLUSTER) in ids) and satisfies(ad)

    return selects
