"""Words for the tests that fail: what each needs, and the values that it found."""

import re
from collections.abc import Sequence

from minicondor.classad import UNDEFINED, Ad, Expr, evaluate, tree
from minicondor.config.spelling import nearest
from minicondor.scheduling import carving, devices

from .blame import Leaf
from .submit_words import unquoted_text
from .terms import Term, is_mine
from .wording import listed, shown, spread, verb

_NO_SLIP = r"\d|[cg](?=pu)"
"""Names that differ only here are no typo: Slot1_State and Slot2_State, TotalCpus and TotalGPUs."""


def needs(leaf: Leaf) -> str:
    text = shown(leaf.term.expr)
    for _, _, other in leaf.term.comparisons():
        if isinstance(other.node, tree.Chain) and not other.expr.references():
            text += f" (that is, {shown(evaluate(other.expr, Ad()))})"
    return text if leaf.wanted else f"{text} to be false"


def values(leaf: Leaf, job: Ad, slots: Sequence[Ad]) -> str:
    """What the attributes in a leaf hold, as in `KeyboardIdle is 12`."""
    facts = []
    for name, in_slot, anywhere in attributes(leaf, job, slots[0]):
        if not any(name in ad for ad in (slots if in_slot else [job])):
            lacking = "the job has no"
            if in_slot:
                lacking = verb(len(slots), "the slot has no", "the slots have no")
            fact = f"{name} is undefined" if anywhere else f"{lacking} {name}"
            meant = misspelt(name, in_slot, anywhere, job, slots)
            if meant:
                fact += f" (but there is {meant})"
            elif anywhere and _lacks_quotes(name, leaf, job, slots[0]):
                fact += " (a string needs double quotes)"
            facts.append(fact)
        elif in_slot:
            facts.append(f"{name} is {spread(slot.eval(name, job) for slot in slots)}")
        else:
            value = job.eval(name, slots[0])
            is_formula = value is UNDEFINED and job[name] is not UNDEFINED
            formula = f" ({shown(job[name])})" if is_formula else ""
            facts.append(f"the job's {name} is {shown(value)}{formula}")
    return listed(facts, 5) + _slip(leaf, job, slots[0])


def _slip(leaf: Leaf, job: Ad, slot: Ad) -> str:
    """What keeps a comparison from holding although its two sides look right."""
    ads = (slot, job) if leaf.in_slot else (job, slot)
    for attribute, operator, other in leaf.term.comparisons():
        left, right = evaluate(Expr(attribute), *ads), evaluate(other.expr, *ads)
        if isinstance(left, str) and isinstance(right, str):
            if not (left and right) and operator in ("==", "=?=") and not leaf.in_slot:
                return ' (an empty "" is what a $(macro) leaves if nothing sets it)'
            if operator == "=?=" and left != right and left.lower() == right.lower():
                return " (=?= minds the case of letters, and == does not)"
        elif any(
            isinstance(value, str) and _is_unquoted_in_job(opposite, job, slot)
            for value, opposite in ((left, other), (right, Term(attribute)))
        ):
            return " (a string needs double quotes)"
        elif str in (kinds := {type(left), type(right)}) and kinds & {int, float, bool}:
            return " (text in quotes does not compare with a number or a boolean)"
    return ""


def gpus_of(slots: Sequence[Ad]) -> list[Ad]:
    """The ads that describe these slots' GPUs."""
    described = (
        slot.eval(devices.properties_name("GPUs", device))
        for slot in slots
        for device in devices.assigned(slot, "GPUs")
    )
    return [each for each in described if isinstance(each, Ad)]


def gpu_values(wanted: Expr, job: Ad, slots: Sequence[Ad]) -> str:
    """What the slots' GPUs have for the properties that a job's RequireGPUs tests."""
    gpus = gpus_of(slots)
    if not gpus:
        return "no GPU's properties are advertised"
    names = dict.fromkeys(name for _, name in tree.mentions(wanted.tree) if name not in job)
    return listed(f"{name} is {spread(gpu.eval(name) for gpu in gpus)}" for name in names)


def _is_unquoted_in_job(term: Term, job: Ad, slot: Ad) -> bool:
    """Whether this is a job's attribute that was set to bare words, or is such words itself."""
    if isinstance(term.node, tree.Attribute):
        return unquoted_text(job.get(term.node.name), job, slot) is not None
    return unquoted_text(term.expr, job, slot) is not None


def _lacks_quotes(name: str, leaf: Leaf, job: Ad, slot: Ad) -> bool:
    """Whether a name is compared with an attribute that holds a string."""
    ads = (slot, job) if leaf.in_slot else (job, slot)
    return any(
        attribute.name == name
        and isinstance(other.node, tree.Attribute)
        and isinstance(evaluate(other.expr, *ads), str)
        for attribute, _, other in leaf.term.comparisons()
    )


def attributes(leaf: Leaf, job: Ad, slot: Ad) -> list[tuple[str, bool, bool]]:
    """Each name in a leaf, whether it is the slot's, and whether either ad could supply it."""
    my = slot if leaf.in_slot else job
    found = {}
    for scope, name in tree.mentions(leaf.term.node):
        in_slot = is_mine(scope, name, my) == leaf.in_slot
        if name.lower() != "currenttime":
            found[name.lower(), in_slot] = name, in_slot, not scope
    return list(found.values())


def misspelt(name: str, in_slot: bool, anywhere: bool, job: Ad, slots: Sequence[Ad]) -> str | None:
    """The attribute that one which is missing was probably meant to be."""
    spelt: dict[str, Ad] = {}
    searched = [*slots, job] if anywhere else slots if in_slot else [job]
    for ad in searched:
        if ad.parent or not spelt.keys() >= ad.table.keys():
            spelt.update(dict.fromkeys(ad.copy().table, ad))
    key = nearest(name, spelt) if name.lower() not in spelt else None
    if key is None or re.sub(_NO_SLIP, "", key) == re.sub(_NO_SLIP, "", name.lower()):
        return None
    return next(each for each in spelt[key] if each.lower() == key)


def misspelt_resource(name: str, slots: Sequence[Ad]) -> str | None:
    if any(name in slot for slot in slots):
        return None
    return nearest(name, dict.fromkeys(each for slot in slots for each in carving.resources(slot)))


def because(leaves: Sequence[Leaf], job: Ad, slots: Sequence[Ad], subject: str) -> str:
    """As in `KeyboardIdle is 12, and START needs KeyboardIdle > 900`."""
    parts = []
    for leaf in leaves[:4]:
        if isinstance(leaf.term.node, tree.Literal):
            parts.append(f"{subject} is {shown(leaf.term.expr)}")
        elif leaf.term.expr.text.lower() in ("start", "my.start"):
            parts.append(values(leaf, job, slots))
        else:
            held = values(leaf, job, slots)
            parts.append(f"{held}{', and ' if held else ''}{subject} needs {needs(leaf)}")
    more = [f"{len(leaves) - 4} more tests fail"] if len(leaves) > 4 else []
    return "; ".join([*dict.fromkeys(parts), *more])
