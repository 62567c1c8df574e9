"""The table of built-in functions, and how a call is compiled.

The functions themselves are in the `builtin_*` modules, which load when a name is first missed.
An unknown function, or a wrong number of arguments, is `error`.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from . import tree
from .ad import Ad
from .expr import Expr
from .run import Evaluation
from .values import ERROR, Value

if TYPE_CHECKING:
    from .run import Code

F = TypeVar("F", bound=Callable[..., Value])
_MODULES = "numbers", "strings", "lists", "string_lists", "regexes", "scopes", "times", "system"
_STEPS_PER_CALL = 4


class _Function(NamedTuple):
    body: Callable[..., Value]
    least: int
    most: float
    lazy: bool


_FUNCTIONS: dict[str, _Function] = {}


def builtin(name: str, least: int, most: float = 0, *, lazy: bool = False) -> Callable[[F], F]:
    """Register `body(run, *values)` or, if lazy, `body(my, target, run, *expressions)`."""

    def register(body: F) -> F:
        _FUNCTIONS[name.lower()] = _Function(body, least, max(least, most), lazy)
        return body

    return register


def _find(name: str) -> _Function | None:
    for module in _MODULES:
        if name in _FUNCTIONS:
            break
        import_module(f"{__package__}.builtin_{module}")
    return _FUNCTIONS.get(name)


def compile_call(node: tree.Call, compile_tree: Callable[[tree.Node], Code]) -> Code:
    function = _find(node.name.lower())
    if function is None or not function.least <= len(node.arguments) <= function.most:
        return lambda my, target, run: ERROR
    body = function.body
    if function.lazy:
        expressions = [Expr(argument) for argument in node.arguments]
        return lambda my, target, run: body(my, target, run, *expressions)
    arguments = [compile_tree(argument) for argument in node.arguments]

    def call(my: Ad, target: Ad, run: Evaluation) -> Value:
        values = []
        characters = 0
        for argument in arguments:
            values.append(value := argument(my, target, run))
            if type(value) is str:
                characters += len(value)
        run.steps -= _STEPS_PER_CALL
        run.spend_on_text(characters)
        return body(run, *values)

    return call
