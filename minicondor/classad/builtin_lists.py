"""Built-in functions that total and search lists."""

from collections.abc import Callable
from functools import partial

from .ad import Ad
from .functions import builtin
from .operators import BINARY, COMPARISONS
from .run import Evaluation
from .values import ERROR, UNDEFINED, ListValue, Value, bad_arguments

_OPERATORS = {**{symbol: symbol for symbol in COMPARISONS}, "is": "=?=", "isnt": "=!="}


def _reduced(
    reduce: Callable[[list[float], Evaluation], Value], run: Evaluation, values: Value
) -> Value:
    if not isinstance(values, ListValue):
        return bad_arguments(values)
    numbers: list[float] = []
    for value in run.members(values):
        if isinstance(value, int | float):
            numbers.append(value)
        elif value is not UNDEFINED:
            return ERROR
    return reduce(numbers, run)


def _sum(numbers: list[float], run: Evaluation) -> Value:
    total: Value = numbers[0] if numbers else 0
    for number in numbers[1:]:
        total = BINARY["+"](total, number, run)
    return total


def _average(numbers: list[float], run: Evaluation) -> Value:
    return BINARY["/"](_sum(numbers, run), float(len(numbers)), run) if numbers else 0


def _extreme(pick: Callable[[list[float]], float], numbers: list[float], run: Evaluation) -> Value:
    if len(numbers) < 2:
        return numbers[0] if numbers else UNDEFINED
    return float(pick(numbers)) if float in map(type, numbers) else int(pick(numbers))


builtin("sum", 1)(partial(_reduced, _sum))
builtin("avg", 1)(partial(_reduced, _average))
builtin("min", 1)(partial(_reduced, partial(_extreme, min)))
builtin("max", 1)(partial(_reduced, partial(_extreme, max)))


@builtin("member", 2)
def _member(run: Evaluation, value: Value, values: Value) -> Value:
    if value is UNDEFINED or value is ERROR:
        return bad_arguments(value, values)
    return _contains("==", run, value, values)


def _contains(symbol: str, run: Evaluation, value: Value, values: Value) -> Value:
    if not isinstance(values, ListValue) or isinstance(value, ListValue | Ad):
        return bad_arguments(values)
    return any(BINARY[symbol](each, value, run) is True for each in run.members(values))


builtin("identicalMember", 2)(partial(_contains, "=?="))


def _compare(run: Evaluation, name: Value, values: Value, value: Value, *, need_all: bool) -> Value:
    if not isinstance(name, str) or name not in _OPERATORS:
        return bad_arguments(name)
    if not isinstance(values, ListValue):
        return bad_arguments(values)
    for each in run.members(values):
        result = BINARY[_OPERATORS[name]](each, value, run)
        # The first undefined comparison ends the search with false, in anyCompare too.
        if result is not need_all:
            return False if result is UNDEFINED else result
    return need_all


builtin("anyCompare", 3)(partial(_compare, need_all=False))
builtin("allCompare", 3)(partial(_compare, need_all=True))
