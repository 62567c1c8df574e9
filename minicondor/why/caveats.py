"""Tries a changed job against the pool, and finds what keeps the advice from being sure."""

from collections.abc import Callable, Sequence

from minicondor.classad import Ad, parse
from minicondor.scheduling.gangs import gang_of
from minicondor.scheduling.matching import Candidate

from .blame import Refusal, refusals
from .evidence import needs
from .scene import Scene
from .terms import term_of

Trial = Callable[[Ad], str | None]
"""For a changed job, the caveat that ends the advice, if any; None if the change is not enough."""

_NO_MATCH = "!(MY.Requirements && TARGET.Requirements)"
MOST_PROCS = 20
"""Of a gang, the procs that are looked at one by one."""


def try_serial(scene: Scene, job: Ad) -> str | None:
    if scene.decoys(Candidate(job), scene.emptied):
        return None
    grounds = _grounds(scene, job, scene.emptied)
    if not grounds:
        return None
    return _caveat(max(grounds, key=lambda each: each.blame.lasting))


def try_gang(scene: Scene, procs: Sequence[Ad], slots: Sequence[Candidate]) -> str | None:
    """A gang sits on the slots that it is given, so any one that is fickle can undo it."""
    if not scene.could_seat(gang_of(procs), slots):
        return None
    grounds = (each for proc in procs[:MOST_PROCS] for each in _grounds(scene, proc, slots))
    return next(filter(None, map(_caveat, grounds)), "")


def _grounds(scene: Scene, job: Ad, slots: Sequence[Candidate]) -> list[Refusal]:
    """The tests by which slots suit the job, which are those that keep a mismatch from holding."""
    candidate = Candidate(job)
    suited = [slot.ad for slot in slots if scene.misfit(candidate, slot) is None]
    return refusals(term_of(parse(_NO_MATCH)), job, suited, in_slot=True)


def _caveat(ground: Refusal) -> str:
    if ground.blame.lasting:
        return ""
    leaf = ground.blame.leaves[0]
    return f" for now: that needs {needs(leaf._replace(wanted=not leaf.wanted))}, which may change"
