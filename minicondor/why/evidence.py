"""Words for the tests that fail: what each needs, and the values that it found."""

import re
from collections.abc import Sequence

from minicondor.classad import UNDEFINED, Ad, tree
from minicondor.config.spelling import nearest

from .blame import Leaf
from .terms import is_mine
from .wording import listed, shown, spread


def needs(leaf: Leaf) -> str:
    text = shown(leaf.term.expr)
    return text if leaf.wanted else f"({text}) to be false"


def values(leaf: Leaf, job: Ad, slots: Sequence[Ad]) -> str:
    """What the attributes in a leaf hold, as in `KeyboardIdle is 12`."""
    facts = []
    for name, in_slot, anywhere in attributes(leaf, job, slots[0]):
        if (in_slot and not any(name in slot for slot in slots)) or (
            not in_slot and name not in job
        ):
            fact = f"{name} is undefined" if anywhere else f"{_owner(in_slot)} has no {name}"
            meant = misspelt(name, in_slot, anywhere, job, slots)
            facts.append(fact + (f" (but there is {meant})" if meant else ""))
        elif in_slot:
            facts.append(f"{name} is {spread(slot.eval(name, job) for slot in slots)}")
        else:
            value = job.eval(name, slots[0])
            formula = f" ({shown(job[name])})" if value is UNDEFINED is not job[name] else ""
            facts.append(f"the job's {name} is {shown(value)}{formula}")
    return listed(facts, 5)


def _owner(in_slot: bool) -> str:
    return "the slot" if in_slot else "the job"


def attributes(leaf: Leaf, job: Ad, slot: Ad) -> list[tuple[str, bool, bool]]:
    """Each name in a leaf, whether it is the slot's, and whether either ad could supply it."""
    my = slot if leaf.in_slot else job
    return list(
        {
            name.lower(): (name, is_mine(scope, name, my) == leaf.in_slot, not scope)
            for scope, name in tree.mentions(leaf.term.node)
            if name.lower() != "currenttime"
        }.values()
    )


def misspelt(name: str, in_slot: bool, anywhere: bool, job: Ad, slots: Sequence[Ad]) -> str | None:
    """The attribute that one which is missing was probably meant to be."""
    spelt: dict[str, Ad] = {}
    for ad in [
        *(slots if in_slot or anywhere else ()),
        *([job] if anywhere or not in_slot else ()),
    ]:
        if ad.parent or not spelt.keys() >= ad.table.keys():
            spelt.update(dict.fromkeys(ad.copy().table, ad))
    key = nearest(name, spelt) if name.lower() not in spelt else None
    # A name that differs only in a number, as Slot1_State does from Slot2_State, is no slip.
    if key is None or re.sub(r"\d", "", key) == re.sub(r"\d", "", name.lower()):
        return None
    return next(each for each in spelt[key] if each.lower() == key)


def because(leaves: Sequence[Leaf], job: Ad, slots: Sequence[Ad], subject: str) -> str:
    """As in `KeyboardIdle is 12, and START needs KeyboardIdle > 900`."""
    parts = []
    for leaf in leaves[:4]:
        if isinstance(leaf.term.node, tree.Literal):
            parts.append(f"{subject} is {shown(leaf.term.expr)}")
        else:
            held = values(leaf, job, slots)
            parts.append(f"{held}{', and ' if held else ''}{subject} needs {needs(leaf)}")
    more = [f"{len(leaves) - 4} more tests fail"] if len(leaves) > 4 else []
    return "; ".join([*dict.fromkeys(parts), *more])
