"""Built-in functions of lists written as one string, such as "a, b, c".

HTCondor wrote them at different times, and they disagree about blanks and about undefined.
"""

import re
from collections.abc import Callable
from functools import partial

from .conversions import as_real
from .functions import builtin
from .run import Evaluation
from .values import ERROR, UNDEFINED, Value, bad_operands, fold, truncate

_BLANKS = " \t\r\n\f\v"
_LEAST_POSITIVE_FLOAT = 2.0**-126


def _fields(text: str, delimiters: str, run: Evaluation) -> list[str]:
    run.spend(len(text) // 4 + len(delimiters))
    return re.split(f"[{re.escape(delimiters)}]", text) if delimiters else [text]


def items(text: str, delimiters: str, run: Evaluation) -> list[str]:
    """The items that are not empty, without the blanks around them."""
    return [item for field in _fields(text, delimiters, run) if (item := field.strip(_BLANKS))]


@builtin("stringListSize", 1, 2)
def _size(run: Evaluation, text: Value, delimiters: Value = ", ") -> Value:
    if not (isinstance(text, str) and isinstance(delimiters, str)):
        return ERROR
    return len(items(text, delimiters, run))


def _reduced(
    reduce: Callable[[list[float]], float],
    empty: Value,
    run: Evaluation,
    text: Value,
    delimiters: Value = ", ",
) -> Value:
    if not (isinstance(text, str) and isinstance(delimiters, str)):
        return ERROR
    if not (words := items(text, delimiters, run)):
        return empty
    run.spend(len(words) * 4)
    numbers = [number for word in words if (number := as_real(word)) is not None]
    if len(numbers) < len(words):
        return ERROR
    result = reduce(numbers)
    all_integers = not "".join(words).strip("+-0123456789")
    return truncate(result) if all_integers else result


builtin("stringListSum", 1, 2)(partial(_reduced, sum, 0.0))
builtin("stringListAvg", 1, 2)(partial(_reduced, lambda each: sum(each) / len(each), 0.0))
builtin("stringListMin", 1, 2)(partial(_reduced, min, UNDEFINED))
# HTCondor starts its search just above zero, so its maximum is never negative.
builtin("stringListMax", 1, 2)(
    partial(_reduced, lambda each: max(_LEAST_POSITIVE_FLOAT, *each), UNDEFINED)
)


def _within(
    run: Evaluation,
    part: Value,
    whole: Value,
    delimiters: Value = UNDEFINED,
    *,
    subset: bool = False,
    ignore_case: bool = False,
) -> Value:
    """Whether an item or, with `subset`, a whole list is in a list.

    An undefined argument counts as empty. If both are undefined, so is the result.
    """
    arguments = part, whole, delimiters
    if not all(isinstance(each, str) or each is UNDEFINED for each in arguments):
        return ERROR
    if part is UNDEFINED and whole is UNDEFINED:
        return UNDEFINED
    left, right = (each if isinstance(each, str) else "" for each in (part, whole))
    between = delimiters if isinstance(delimiters, str) else ", \t\r\n"
    wanted = items(left, between, run) if subset else [left]
    present = items(right, between, run)
    if left and not wanted:
        return False
    key = fold if ignore_case else str
    return set(map(key, wanted)) <= set(map(key, present))


builtin("stringListMember", 2, 3)(_within)
builtin("stringListIMember", 2, 3)(partial(_within, ignore_case=True))
builtin("stringListSubsetMatch", 2, 3)(partial(_within, subset=True))
builtin("stringListISubsetMatch", 2, 3)(partial(_within, subset=True, ignore_case=True))


@builtin("stringListsIntersect", 2, 3)
def _intersect(run: Evaluation, first: Value, second: Value, delimiters: Value = ", ") -> Value:
    if not (isinstance(first, str) and isinstance(second, str) and isinstance(delimiters, str)):
        return bad_operands(first, second, delimiters)
    return any(set(_fields(first, delimiters, run)) & set(_fields(second, delimiters, run)))
