"""One evaluation: the attributes it is inside, and the work it has left.

Compiled code is called as `code(my, target, run)`. Following a reference into the target swaps
the first two.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from .expr import Expr
from .lexer import ParseError
from .limits import (
    CHARACTERS_PER_STEP,
    MAX_REFERENCE_DEPTH,
    MAX_STEPS,
    STEPS_PER_REDOING,
    Exhausted,
    raise_recursion_limit,
)
from .values import ERROR, UNDEFINED, ListValue, Value
from .world import SOURCES

if TYPE_CHECKING:
    from .ad import Ad

    Code: TypeAlias = Callable[[Ad, Ad, "Evaluation"], Value]

_CACHE_BELOW_STEPS = MAX_STEPS - 1000
"""With fewer steps left than this, an evaluation caches the attributes that it evaluates."""


class Evaluation:
    __slots__ = ("inside", "known", "nested", "repeatable", "skipped", "steps", "volatile")

    def __init__(self) -> None:
        self.inside: set[tuple[int, Hashable]] = set()
        self.nested: dict[tuple[int, Hashable], Ad] | None = None
        self.known: dict[Hashable, tuple[Value, int, object]] | None = None
        self.repeatable = True
        self.steps = MAX_STEPS
        self.skipped = 0
        """The steps that were charged, and took no work."""
        self.volatile = False

    def follow(self, expr: Expr, key: Hashable, my: Ad, target: Ad) -> Value:
        """Evaluate what `my` holds under `key`. A circular reference is undefined."""
        inside = self.inside
        mark = id(my), key
        if mark in inside:
            self.repeatable = False
            return UNDEFINED
        code = expr.code or expr.compile()
        self.steps -= expr.steps
        if self.steps < 0 or len(inside) > MAX_REFERENCE_DEPTH:
            raise Exhausted
        inside.add(mark)
        value = (
            self._run_or_reuse(code, my, target)
            if self.steps < _CACHE_BELOW_STEPS
            else code(my, target, self)
        )
        inside.remove(mark)
        return value

    def _run_or_reuse(self, code: Code, my: Ad, target: Ad) -> Value:
        """Run compiled code, or reuse its earlier result and charge the same steps again.

        So an expression that doubles at each level reaches the limit at once. After a random number
        or a circular reference no result can be reused, and running it again costs extra steps.
        """
        if self.known is None:
            self.known = {}
        key = code, id(my), id(target)
        if known := self.known.get(key):
            if self.repeatable:
                self.skipped += known[1]
                self.spend(known[1])
                return known[0]
            self.skipped += STEPS_PER_REDOING
            self.spend(STEPS_PER_REDOING)
        before = self.steps
        value = code(my, target, self)
        # The ads are kept so that no others can take their ids.
        self.known[key] = value, before - self.steps, (my, target)
        return value

    def member(self, of: ListValue, index: int) -> Value:
        member = of.members[index]
        if not isinstance(member, Expr):
            return member
        assert of.my is not None and of.target is not None
        return self.follow(member, id(member), of.my, of.target)

    def members(self, of: ListValue) -> Iterator[Value]:
        for index in range(len(of)):
            self.spend(1)
            yield self.member(of, index)

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Exhausted

    def spend_on_text(self, characters: int) -> None:
        self.steps -= characters // CHARACTERS_PER_STEP
        if self.steps < 0:
            raise Exhausted

    def now(self) -> int:
        self.volatile = True
        return int(SOURCES.get()[0]())

    def random(self) -> float:
        self.volatile, self.repeatable = True, False
        return SOURCES.get()[1]()


def start(expr: Expr, key: str | None, my: Ad, target: Ad, run: Evaluation | None = None) -> Value:
    """Begin an evaluation. One that passes a limit gives `error`, with `run.steps` negative."""
    run = run or Evaluation()
    try:
        return run.follow(expr, key, my, target)
    except RecursionError:
        if raise_recursion_limit():
            run.inside.clear()
            run.steps = MAX_STEPS
            return start(expr, key, my, target, run)
    except ParseError:
        return ERROR
    except Exhausted:
        pass
    run.steps = -1
    return ERROR
