"""Ruling out most slots for a job without matching it against each.

A job's Requirements are mostly comparisons joined by `&&`, each between an attribute of the slot
and something that the job fixes. Such a comparison is evaluated once for each distinct value among
the slots or, for an ordering of numbers, by bisection. Sets of slots are bits of an integer. The
index only ever lets too many through, so what passes is still matched in full.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import or_
from typing import NamedTuple, TypeGuard

from minicondor.classad import Ad, Expr, Reads, Stored, evaluate, is_true, parse, trace
from minicondor.classad.tree import Attribute, Chain, Node, Parens

_ORDERINGS = ("<", "<=", ">", ">=")
_COMPARISONS = ("==", "!=", "=?=", "=!=", *_ORDERINGS)
_MAX_CLAUSES = 100
_NO_SLOT = Ad()


class _Comparison(NamedTuple):
    attribute: Attribute
    test: Expr
    """In terms of `Value`, the attribute's, and `Bound`."""
    is_ordering: bool
    bound: Expr


class _Column:
    """One attribute, across the slots."""

    def __init__(self, slots: Sequence[Ad], name: str) -> None:
        self._unknown = 0
        by_value: dict[tuple[type, Stored], int] = {}
        for index, slot in enumerate(slots):
            value = slot.find(name)
            if value is None or isinstance(value, Expr) or value != value:
                self._unknown |= 1 << index
            else:
                by_value[type(value), value] = by_value.get((type(value), value), 0) | 1 << index
        self._values = [(value, mask) for (_, value), mask in by_value.items()]
        self._others = [each for each in self._values if type(each[0]) not in (int, float)]
        numbers = sorted((v, mask) for v, mask in self._values if _is_number(v))
        self._numbers = [value for value, _ in numbers]
        self._below = [0, *accumulate((mask for _, mask in numbers), or_)]
        self._answers: dict[tuple[Expr, type, Stored], int] = {}

    def passing(self, comparison: _Comparison, bound: Stored) -> int:
        key = comparison.test, type(bound), bound
        if key not in self._answers:
            self._answers[key] = self._unknown | self._work_out(comparison, bound)
        return self._answers[key]

    def _work_out(self, comparison: _Comparison, bound: Stored) -> int:
        def holds(value: Stored) -> bool:
            return is_true(evaluate(comparison.test, Ad({"Value": value, "Bound": bound})))

        if not (comparison.is_ordering and _is_number(bound) and self._numbers):
            return sum(mask for value, mask in self._values if holds(value))
        lowest = holds(self._numbers[0])
        like_lowest = self._below[
            bisect_left(self._numbers, True, key=lambda n: holds(n) != lowest)
        ]
        numbers = like_lowest if lowest else self._below[-1] ^ like_lowest
        return numbers | sum(mask for value, mask in self._others if holds(value))


class SlotIndex:
    def __init__(self, slots: Sequence[Ad]) -> None:
        self._slots = slots
        self._columns: dict[str, _Column] = {}
        self.job_attributes: set[str] = set()
        """The lower-case names that have been read in jobs."""

    def passing(self, job: Ad) -> Iterator[int]:
        """The places of the slots that may satisfy the job."""
        mask = (1 << len(self._slots)) - 1
        for comparison in self._comparisons(job):
            name, reads = comparison.attribute.name.lower(), Reads()
            bound = trace(comparison.bound, job, _NO_SLOT, reads)
            self.job_attributes |= reads.my
            if not (reads.target or reads.volatile) and isinstance(bound, int | float | str):
                if name not in self._columns:
                    self._columns[name] = _Column(self._slots, name)
                mask &= self._columns[name].passing(comparison, bound)
        bits = f"{mask:b}"[::-1]
        index = bits.find("1")
        while index >= 0:
            yield index
            index = bits.find("1", index + 1)

    def _comparisons(self, job: Ad) -> Iterator[_Comparison]:
        """Those in Requirements, and in the job's attributes that are clauses of it."""
        names = ["requirements"]
        for name in names:
            self.job_attributes.add(name)
            expr = job.find(name)
            for clause in _clauses(expr) if isinstance(expr, Expr) else ():
                if isinstance(clause, str):
                    if clause not in names and len(names) < _MAX_CLAUSES:
                        names.append(clause)
                elif clause.attribute.scope:
                    yield clause
                else:
                    self.job_attributes.add(clause.attribute.name.lower())
                    if clause.attribute.name not in job:
                        yield clause


@lru_cache(maxsize=4096)
def _clauses(expr: Expr) -> list[_Comparison | str]:
    """The comparisons that must hold, and the names of the job's own attributes that must."""
    found: list[_Comparison | str] = []
    pending: list[Node] = [expr.tree]
    while pending and len(found) < _MAX_CLAUSES:
        match pending.pop():
            case Parens(inner):
                pending.append(inner)
            case Chain(operators, operands) if operators[0] == "&&":
                pending += operands
            case Attribute(name, scope) if scope.lower() in ("", "my"):
                found.append(name.lower())
            case Chain((operator,), (left, right)) if operator in _COMPARISONS:
                for side, other, test in (
                    (left, right, "Value {} Bound"),
                    (right, left, "Bound {} Value"),
                ):
                    if isinstance(side, Attribute) and side.scope.lower() in ("", "target"):
                        ordering = operator in _ORDERINGS
                        found.append(
                            _Comparison(side, parse(test.format(operator)), ordering, Expr(other))
                        )
    return found


def _is_number(value: object) -> TypeGuard[float]:
    return type(value) is int or type(value) is float
