"""Changes to a job that would let it match. Each is tried before it is suggested."""

from collections.abc import Sequence

from minicondor.classad import Ad, evaluate
from minicondor.config.spelling import nearest
from minicondor.scheduling import carving

from .answer import Remedy
from .caveats import TryEdit
from .clauses import Clause
from .repair import Repair, slot_comparisons
from .terms import Term
from .wording import listed, sentence

_MOST_TRIED = 12
_MOST_SUGGESTED = 3


def advice(job: Ad, clauses: Sequence[Clause], slots: Sequence[Ad], trial: TryEdit) -> list[Remedy]:
    """The least changes that suit the job to one of these slots, and that pass the trial."""
    remedies: dict[str, Remedy] = {}
    mended: list[set[str]] = []
    for slot, failing in _nearest_slots(job, clauses, slots)[:_MOST_TRIED]:
        repair = Repair(job, slot, clauses, failing)
        if not repair.edits or any(repair.touched >= earlier for earlier in mended):
            continue
        if (caveat := trial(Ad(repair.edits, job))) is not None:
            mended.append(repair.touched)
            steps = sentence(f"{listed(repair.steps, 6)}; the job then matches{caveat}")
            remedy = Remedy(steps, repair.edits)
            remedies[remedy.text] = remedy
        if len(remedies) == _MOST_SUGGESTED:
            break
    return list(remedies.values())


def _nearest_slots(
    job: Ad, clauses: Sequence[Clause], slots: Sequence[Ad]
) -> list[tuple[Ad, list[Clause]]]:
    """Slots to aim for, each with the clauses that it fails. Those that fail fewest come first."""
    # A slot's pattern has a "1" for each clause that it passes, and a "0" for each that it fails.
    columns = [f"{clause.passing:0{len(slots)}b}"[::-1] for clause in clauses]
    patterns: dict[tuple[str, ...], list[Ad]] = {}
    for pattern, slot in zip(zip(*columns, strict=True), slots, strict=True):
        patterns.setdefault(pattern, []).append(slot)
    picks: list[tuple[Ad, list[Clause]]] = []
    for pattern in sorted(patterns, key=lambda each: each.count("0"))[:_MOST_TRIED]:
        failing = [clause for clause, bit in zip(clauses, pattern, strict=True) if bit == "0"]
        members = patterns[pattern]
        for clause in reversed(failing):
            members = _by_closeness(clause.term, job, members)
        willing = (slot for slot in members[:200] if slot.boolean("Start", True, job))
        carved = filter(carving.is_dynamic, members)
        tried = next(willing, None), members[0], next(carved, None)
        picks += [(slot, failing) for slot in filter(None, tried)]
    return sorted(picks, key=lambda pick: _trouble(pick[1]))


def _trouble(failing: Sequence[Clause]) -> tuple[int, int]:
    """A clause that the user wrote is easier to change than one that was added."""
    return len(failing), sum(clause.added for clause in failing)


def _by_closeness(term: Term, job: Ad, slots: list[Ad]) -> list[Ad]:
    """The slots, with those first whose value is nearest to the one that the term wants."""
    for name, _, other in slot_comparisons(term, job):
        wanted = evaluate(other.expr, job, slots[0])
        if isinstance(wanted, int | float):
            goal = wanted
            return sorted(slots, key=lambda slot: abs(slot.number(name, float("inf"), job) - goal))
        if isinstance(wanted, str):
            meant = nearest(wanted, {slot.string(name) for slot in slots})
            return sorted(slots, key=lambda slot: slot.string(name) != meant)
    return slots
