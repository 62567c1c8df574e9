"""Evaluates an expression against a pair of ads, and can record what it read of them."""

from typing import Any

from .ad import NO_AD, Ad
from .expr import Expr
from .limits import MAX_STEPS
from .run import Evaluation, start
from .values import Value


def evaluate(expr: Value | Expr, my: Ad | None = None, target: Ad | None = None) -> Value:
    """Evaluate an expression. A name with no scope is looked up in `my`, then in `target`."""
    if not isinstance(expr, Expr):
        return expr
    return start(expr, None, NO_AD if my is None else my, NO_AD if target is None else target)


class Reads:
    """The lower-case names looked up in each ad, whether or not they were there.

    `volatile` says that the result rests on more than those: the time, a random number, or an ad
    as a whole, as in `size(TARGET)`.
    """

    __slots__ = ("my", "target", "volatile", "work")

    def __init__(self) -> None:
        self.my: set[str] = set()
        self.target: set[str] = set()
        self.volatile = False
        self.work = 0
        """The steps that the evaluations really took."""


def trace(expr: Value | Expr, my: Ad | None, target: Ad | None, reads: Reads) -> Value:
    """Evaluate an expression, and add to `reads` the attributes that it looked up."""
    if not isinstance(expr, Expr):
        return expr
    run = Evaluation()
    watched = NO_AD if target is None else _Watched(target, reads.target, reads)
    value = start(expr, None, _Watched(NO_AD if my is None else my, reads.my, reads), watched, run)
    reads.volatile |= run.volatile
    reads.work += max(MAX_STEPS - run.steps - run.skipped, 0)
    return value


class _Recorder(dict[str, Any]):
    """An empty table that notes what it is asked for."""

    __slots__ = ("asked",)
    asked: set[str]

    def get(self, key: str, default: None = None) -> None:  # type: ignore[override]
        self.asked.add(key)


class _Watched(Ad):
    """Records the lookups in an ad. It is an empty child of that ad, so each one passes here."""

    __slots__ = ("_reads",)

    def __init__(self, ad: Ad, asked: set[str], reads: Reads) -> None:
        super().__init__(parent=ad)
        self.table = recorder = _Recorder()
        recorder.asked = asked
        self._reads = reads

    def copy(self) -> Ad:
        self._reads.volatile = True
        return super().copy()
