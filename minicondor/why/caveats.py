"""Tries a changed job against the pool, and finds what keeps the advice from being sure."""

from collections.abc import Callable, Sequence

from minicondor.classad import Ad, parse
from minicondor.scheduling.gang_pass import gang_of
from minicondor.scheduling.matching import Candidate

from .blame import SlotRefusal, refusals
from .evidence import needs
from .pool_view import PoolView
from .terms import term_of

TryEdit = Callable[[Ad], str | None]
"""For a changed job, the caveat that ends the advice, if any; None if the change is not enough."""

_NO_MATCH = "!(MY.Requirements && TARGET.Requirements)"
MOST_PROCS = 20
"""At most so many of a gang's procs are looked at one by one."""


def try_serial(view: PoolView, job: Ad) -> str | None:
    suited, _, false_matches = view.try_on(Candidate(job), view.emptied)
    if false_matches or not suited:
        return None
    return _caveat(max(_grounds(job, suited), key=lambda each: each.blame.lasting))


def try_gang(view: PoolView, procs: Sequence[Ad], slots: Sequence[Candidate]) -> str | None:
    """Try a changed gang. It needs all its slots, so any match that may lapse is a caveat."""
    if not view.could_place(gang_of(procs), slots):
        return None
    grounds = (
        ground
        for proc in procs[:MOST_PROCS]
        for ground in _grounds(proc, view.try_on(Candidate(proc), slots).suited)
    )
    return next(filter(None, map(_caveat, grounds)), "")


def _grounds(job: Ad, suited: Sequence[Ad]) -> list[SlotRefusal]:
    """The tests by which these slots suit the job. They are those that make "no match" fail."""
    return refusals(term_of(parse(_NO_MATCH)), job, suited, in_slot=True)


def _caveat(ground: SlotRefusal) -> str:
    if ground.blame.lasting:
        return ""
    leaf = ground.blame.leaves[0]
    return f" for now: that needs {needs(leaf._replace(wanted=not leaf.wanted))}, which may change"
