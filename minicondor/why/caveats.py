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
    suited, has_false_match = _sort(view, job, view.emptied)
    if has_false_match or not suited:
        return None
    return _caveat(max(_grounds(job, suited), key=lambda each: each.blame.lasting))


def try_gang(view: PoolView, procs: Sequence[Ad], slots: Sequence[Candidate]) -> str | None:
    """Try a changed gang. It needs all its slots, so any match that may lapse is a caveat."""
    if not view.could_place(gang_of(procs), slots):
        return None
    grounds = (
        each for proc in procs[:MOST_PROCS] for each in _grounds(proc, _sort(view, proc, slots)[0])
    )
    return next(filter(None, map(_caveat, grounds)), "")


def _sort(view: PoolView, job: Ad, slots: Sequence[Candidate]) -> tuple[list[Ad], bool]:
    """The slots that suit the job, and whether any other is one of `PoolView.false_matches`."""
    candidate = Candidate(job)
    misfits = [(slot.ad, view.misfit(candidate, slot)) for slot in slots]
    has_false_match = any(misfit is not None and misfit is not slot for slot, misfit in misfits)
    return [slot for slot, misfit in misfits if misfit is None], has_false_match


def _grounds(job: Ad, suited: Sequence[Ad]) -> list[SlotRefusal]:
    """The tests by which these slots suit the job. They are those that make "no match" fail."""
    return refusals(term_of(parse(_NO_MATCH)), job, suited, in_slot=True)


def _caveat(ground: SlotRefusal) -> str:
    if ground.blame.lasting:
        return ""
    leaf = ground.blame.leaves[0]
    return f" for now: that needs {needs(leaf._replace(wanted=not leaf.wanted))}, which may change"
