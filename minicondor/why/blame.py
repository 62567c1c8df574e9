"""Follows a failing expression, through attributes and eval(), down to the tests that fail.

A failure is *lasting* if it rests on nothing that changes by itself, such as the time, a slot's
state or its load. Slots on which the same tests come out the same way are blamed together.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from minicondor.classad import (
    Ad,
    Expr,
    ParseError,
    Reads,
    Value,
    evaluate,
    is_true,
    parse,
    trace,
    tree,
)

from .clock import clock_stopped_at
from .terms import Term, is_mine, rewritten, term_of

_CHANGING = (
    r"(slot|vm)\d+_.*|state|activity|entered.*|.*loadavg|keyboardidle|consoleidle|clock(min|day)"
    r"|cpu(is)?busy.*|(remote|preempting|child|recent|last|totaltime|totaljob|totalclaim).*"
    r"|currentrank|numdynamicslots|totalslots|jobid|jobstart|retirementtimeremaining|draining"
    r"|offline|mycurrenttime|servertime|accountinggroup|clientmachine|concurrencylimits"
    r"|globaljobid|jobuniverse|imagesize|executablesize|niceuser|submitter.*"
)
_CHANGING_IN_JOB = r"submitt[eo]r.*|servertime"
_MOST_GROUPS = 50
_MOST_STEPS = 2000
_DEEPEST = 60
_END_OF_TIME = 2.0**40


class Leaf(NamedTuple):
    term: Term
    wanted: bool
    in_slot: bool
    """Whether the slot is MY here."""
    via: tuple[str, ...]
    """The attributes that led to it."""


class Blame(NamedTuple):
    leaves: tuple[Leaf, ...]
    """The tests that fail. Of an `||`, only those of the side that is easiest to satisfy."""
    others: tuple[Leaf, ...]
    """Those that fail on its other sides."""
    lasting: bool
    """Whether it will go on failing until somebody changes the job or the pool."""


class SlotRefusal(NamedTuple):
    blame: Blame
    slots: Sequence[Ad]


def refusals(term: Term, job: Ad, slots: Sequence[Ad], *, in_slot: bool) -> list[SlotRefusal]:
    """Why a term is not true with each of these slots, the commonest reason first."""
    found: list[SlotRefusal] = []
    while slots:
        walk = _Walk(job, slots[0])
        blame = walk.blame(Leaf(term, True, in_slot, ()))
        if len(found) == _MOST_GROUPS:
            found.append(SlotRefusal(blame._replace(lasting=False), slots))
            break
        same = {id(slots[0]), *map(id, walk.alike(slots[1:]))}
        found.append(SlotRefusal(blame, [slot for slot in slots if id(slot) in same]))
        slots = [slot for slot in slots if id(slot) not in same]
    return sorted(found, key=lambda refusal: -len(refusal.slots))


def _truth(value: Value) -> bool | None:
    return is_true(value) if isinstance(value, int | float) else None


class _Walk:
    def __init__(self, job: Ad, slot: Ad) -> None:
        self._job, self._slot = job, slot
        self._tests: list[tuple[Expr, bool, bool | None]] = []
        self._read: set[str] = set()
        self._steps = 0

    def alike(self, slots: Sequence[Ad]) -> Iterator[Ad]:
        """The slots with which this walk would have gone the same way."""
        job, names = self._job, tuple(self._read)

        def formulas(values: tuple[object, ...]) -> list[object]:
            return [value if type(value) is Expr else None for value in values]

        mine = formulas(self._slot.signature(names))
        known: dict[tuple[object, ...], bool] = {}
        for slot in slots:
            values = slot.signature(names)
            if values not in known:
                known[values] = formulas(values) == mine and all(
                    _truth(evaluate(expr, slot, job) if in_slot else evaluate(expr, job, slot))
                    is truth
                    for expr, in_slot, truth in self._tests
                )
            if known[values]:
                yield slot

    def _ads(self, in_slot: bool) -> tuple[Ad, Ad]:
        return (self._slot, self._job) if in_slot else (self._job, self._slot)

    def _test(self, term: Term, in_slot: bool) -> tuple[bool | None, bool]:
        """Whether the term is true (None if it is undefined), and whether that lasts."""
        reads = Reads()
        truth = _truth(trace(term.expr, *self._ads(in_slot), reads))
        of_slot, of_job = (reads.my, reads.target) if in_slot else (reads.target, reads.my)
        self._read |= of_slot
        self._tests.append((term.expr, in_slot, truth))
        changing = any(re.fullmatch(_CHANGING, name) for name in of_slot)
        changing |= any(re.fullmatch(_CHANGING_IN_JOB, name) for name in of_job)
        if reads.volatile and not changing:
            return truth, self._is_settled(term, in_slot, truth)
        return truth, not changing

    def _is_settled(self, term: Term, in_slot: bool, truth: bool | None) -> bool:
        """Whether a test of the clock has come out for good, as a deadline that is past has."""
        ads = self._ads(in_slot)

        def is_steady(part: Term) -> bool:
            if part.operator in ("+", "-"):
                return all(map(is_steady, part.parts))
            trace(part.expr, *ads, reads := Reads())
            return not reads.volatile or part.expr.text.lower() in ("time()", "currenttime")

        if term.operator not in ("<", "<=", ">", ">=") or len(term.parts) > 2:
            return False
        with clock_stopped_at(_END_OF_TIME):
            return all(map(is_steady, term.parts)) and _truth(evaluate(term.expr, *ads)) is truth

    def blame(self, at: Leaf) -> Blame:
        self._steps += 1
        if self._steps < _MOST_STEPS and len(at.via) < _DEEPEST:
            if at.term.operator in ("&&", "||") and (blame := self._logic(at)):
                return blame
            if blame := self._branch(at):
                return blame
            if inner := self._inner(at):
                return self.blame(inner)
        lasting = self._test(at.term, at.in_slot)[1]
        return Blame((at._replace(term=self._without_eval(at)),), (), lasting)

    def _logic(self, at: Leaf) -> Blame | None:
        failed = []
        for part in at.term.parts:
            if _truth(evaluate(part.expr, *self._ads(at.in_slot))) is at.wanted:
                self._test(part, at.in_slot)
            else:
                failed.append(self.blame(at._replace(term=part)))
        if not failed:
            return None
        others = tuple(leaf for blame in failed for leaf in blame.others)
        if (at.term.operator == "&&") == at.wanted:
            leaves = tuple(leaf for blame in failed for leaf in blame.leaves)
            return Blame(leaves, others, any(blame.lasting for blame in failed))
        best, *rest = sorted(failed, key=self._remoteness)
        others += tuple(leaf for blame in rest for leaf in blame.leaves)
        return Blame(best.leaves, others, all(blame.lasting for blame in failed))

    def _remoteness(self, blame: Blame) -> tuple[bool, int, bool]:
        """Sorts the sides of an `||`: waiting is easiest, and then a change to the job."""
        of_job = any(
            is_mine(scope, name, self._ads(leaf.in_slot)[0]) != leaf.in_slot
            for leaf in blame.leaves
            for scope, name in tree.mentions(leaf.term.node)
        )
        return blame.lasting, len(blame.leaves), not of_job

    def _branch(self, at: Leaf) -> Blame | None:
        node = at.term.node
        is_call = isinstance(node, tree.Call) and node.name.lower() == "ifthenelse"
        if not ((is_call or isinstance(node, tree.Conditional)) and len(at.term.parts) == 3):
            return None
        condition, then, otherwise = at.term.parts
        truth, lasting = self._test(condition, at.in_slot)
        taken = then if truth else otherwise
        if truth is None or isinstance(taken.node, tree.Literal):
            blame = self.blame(at._replace(term=condition, wanted=not truth))
            return blame._replace(lasting=lasting)
        blame = self.blame(at._replace(term=taken))
        return blame._replace(lasting=blame.lasting and lasting)

    def _inner(self, at: Leaf) -> Leaf | None:
        """What a negation, a reference, or a comparison with true or false stands for."""
        match at.term.node:
            case tree.Unary("!", _):
                return at._replace(term=at.term.parts[0], wanted=not at.wanted)
            case tree.Attribute() as attribute:
                return self._follow(at, attribute)
            case tree.Call(name, _) if name.lower() == "eval":
                term = self._without_eval(at)
                if term.expr != at.term.expr and self._test(at.term.parts[0], at.in_slot)[1]:
                    return at._replace(term=term, via=(*at.via, "eval()"))
        for attribute, operator, other in at.term.comparisons():
            value = other.node.value if isinstance(other.node, tree.Literal) else None
            held = evaluate(Expr(attribute), *self._ads(at.in_slot))
            if type(value) is bool and type(held) is bool and operator in ("==", "=?="):
                return self._follow(at._replace(wanted=at.wanted == value), attribute)
        return None

    def _follow(self, at: Leaf, attribute: tree.Attribute) -> Leaf | None:
        mine = is_mine(attribute.scope, attribute.name, self._ads(at.in_slot)[0])
        in_slot = at.in_slot == mine
        stored = self._ads(in_slot)[0].get(attribute.name)
        if not isinstance(stored, Expr) or attribute.name in at.via:
            return None
        if in_slot:
            self._read.add(attribute.name.lower())
            if re.fullmatch(_CHANGING, attribute.name.lower()):
                return None
        return Leaf(term_of(stored), at.wanted, in_slot, (*at.via, attribute.name))

    def _without_eval(self, at: Leaf) -> Term:
        def expand(node: tree.Node) -> tree.Node:
            if isinstance(node, tree.Call) and node.name.lower() == "eval" and node.arguments:
                text = evaluate(Expr(node.arguments[0]), *self._ads(at.in_slot))
                with suppress(ParseError):
                    inner = parse(text).tree if isinstance(text, str) else node
                    return tree.Parens(inner) if isinstance(inner, tree.Chain) else inner
            return node

        return Term(rewritten(at.term.node, expand))
