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
    suited, has_decoy = _sort(scene, job, scene.emptied)
    if has_decoy or not suited:
        return None
    return _caveat(max(_grounds(job, suited), key=lambda each: each.blame.lasting))


def try_gang(scene: Scene, procs: Sequence[Ad], slots: Sequence[Candidate]) -> str | None:
    """A gang sits on the slots that it is given, so any one that is fickle can undo it."""
    if not scene.could_seat(gang_of(procs), slots):
        return None
    grounds = (
        each for proc in procs[:MOST_PROCS] for each in _grounds(proc, _sort(scene, proc, slots)[0])
    )
    return next(filter(None, map(_caveat, grounds)), "")


def _sort(scene: Scene, job: Ad, slots: Sequence[Candidate]) -> tuple[list[Ad], bool]:
    """The slots that suit the job, and whether any other is one of `Scene.decoys`."""
    candidate = Candidate(job)
    misfits = [(slot.ad, scene.misfit(candidate, slot)) for slot in slots]
    has_decoy = any(misfit is not None and misfit is not slot for slot, misfit in misfits)
    return [slot for slot, misfit in misfits if misfit is None], has_decoy


def _grounds(job: Ad, suited: Sequence[Ad]) -> list[Refusal]:
    """The tests by which slots suit the job, which are those that keep a mismatch from holding."""
    return refusals(term_of(parse(_NO_MATCH)), job, suited, in_slot=True)


def _caveat(ground: Refusal) -> str:
    if ground.blame.lasting:
        return ""
    leaf = ground.blame.leaves[0]
    return f" for now: that needs {needs(leaf._replace(wanted=not leaf.wanted))}, which may change"
