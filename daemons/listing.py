"""Choosing and trimming ads for the answer to a query."""

from collections.abc import Iterable, Sequence
from itertools import islice

from minicondor.classad import Ad, Expr, evaluate, is_true


def satisfies(ad: Ad, constraint: Expr | None) -> bool:
    return constraint is None or is_true(evaluate(constraint, ad))


def listing(
    ads: Iterable[Ad], attributes: Sequence[str] | None, limit: int | None
) -> tuple[Ad, ...]:
    chosen = islice(ads, None if limit is None else max(limit, 0))
    return tuple(ad.copy() if attributes is None else ad.project(attributes) for ad in chosen)
