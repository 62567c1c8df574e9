"""The operators, on evaluated operands. The lazy ones, `&&`, `||` and `?:`, are in the compiler."""

import math
import operator
from collections.abc import Callable
from typing import Any

from .ad import Ad
from .run import Evaluation
from .values import (
    ERROR,
    INFINITY,
    INT_MAX,
    AbsTime,
    ListValue,
    RelTime,
    Value,
    bad_operands,
    fold,
    truth,
    wrap,
)

Operator = Callable[[Any, Any, Evaluation], Value]
NUMBERS = frozenset({bool, int, float})
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _comparison(test: Callable[[Any, Any], bool]) -> Operator:
    def compare(left: Any, right: Any, run: Evaluation) -> Value:
        kind = type(left)
        if kind is type(right):
            if kind in NUMBERS:
                return test(left, right)
            if kind is str:
                run.spend_on_text(len(left) + len(right))
                return test("", "") if left == right else test(fold(left), fold(right))
            if kind is AbsTime or kind is RelTime:
                return test(left.seconds, right.seconds)
        elif kind in NUMBERS and type(right) in NUMBERS:
            return test(float(left), float(right))
        return bad_operands(left, right)

    return compare


def _identity(wanted: bool) -> Operator:
    def compare(left: Any, right: Any, run: Evaluation) -> Value:
        if type(left) is not type(right):
            return ERROR if isinstance(left, Ad) and isinstance(right, Ad) else not wanted
        if type(left) is str:
            run.spend_on_text(len(left))
        elif isinstance(left, (ListValue, Ad)):
            return ERROR
        return (left == right) is wanted

    return compare


def _arithmetic(
    symbol: str, integers: Callable[[int, int], int], reals: Callable[[float, float], float] | None
) -> Operator:
    def calculate(left: Any, right: Any, run: Evaluation) -> Value:
        if type(left) not in NUMBERS or type(right) not in NUMBERS:
            return _time_arithmetic(symbol, left, right)
        if type(left) is not float and type(right) is not float:
            return ERROR if right == 0 and symbol in "/%" else wrap(integers(left, right))
        # HTCondor takes +INF for an overflow, and lets -INF and NaN through.
        if reals is None or (result := reals(left, right)) == INFINITY:
            return ERROR
        return result

    return calculate


def _time_arithmetic(symbol: str, left: Value, right: Value) -> Value:
    sign = -1 if symbol == "-" else 1
    match left, symbol, right:
        case AbsTime(), "-", AbsTime():
            return duration(left.seconds - right.seconds)
        case AbsTime(), "+" | "-", RelTime():
            return AbsTime(wrap(left.seconds + sign * int(right.seconds)), left.offset)
        case RelTime(), "+", AbsTime():
            return _time_arithmetic(symbol, right, left)
        case RelTime(), "+" | "-", RelTime():
            return duration(left.seconds + sign * right.seconds)
        case (RelTime(seconds), "*", int() | float() as factor) | (
            int() | float() as factor,
            "*",
            RelTime(seconds),
        ):
            return duration(seconds * factor)
        case RelTime(), "/", int() | float():
            return duration(_divide_reals(left.seconds, right))
    return bad_operands(left, right)


def duration(seconds: float) -> Value:
    return RelTime(seconds) if abs(seconds) <= INT_MAX else ERROR


def divide(left: int, right: int) -> int:
    """Integer division towards zero."""
    quotient = abs(left) // abs(right)
    return min(quotient, INT_MAX) if (left < 0) == (right < 0) else -quotient


def _remainder(left: int, right: int) -> int:
    remainder = abs(left) % abs(right)
    return -remainder if left < 0 else remainder


def _divide_reals(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(INFINITY, right)


def _bitwise(function: Callable[[int, int], int]) -> Operator:
    def calculate(left: Any, right: Any, run: Evaluation) -> Value:
        if type(left) is int and type(right) is int:
            return wrap(function(left, right))
        return bad_operands(left, right)

    return calculate


def _shift_right(left: int, count: int) -> int:
    return left >> (count & 63 if left >= 0 else max(count, 0))


def _shift_right_unsigned(left: int, count: int) -> int:
    """`>>>`. HTCondor shifts a negative number by one to clear its sign, then by the rest."""
    return left >> (count & 63) if left >= 0 else (left % 2**64 >> 1) >> ((count - 1) & 63)


BINARY: dict[str, Operator] = {
    **{symbol: _comparison(test) for symbol, test in COMPARISONS.items()},
    "=?=": _identity(wanted=True),
    "=!=": _identity(wanted=False),
    "+": _arithmetic("+", operator.add, operator.add),
    "-": _arithmetic("-", operator.sub, operator.sub),
    "*": _arithmetic("*", operator.mul, operator.mul),
    "/": _arithmetic("/", divide, _divide_reals),
    "%": _arithmetic("%", _remainder, None),
    "&": _bitwise(operator.and_),
    "|": _bitwise(operator.or_),
    "^": _bitwise(operator.xor),
    "<<": _bitwise(lambda left, count: left << (count & 63)),
    ">>": _bitwise(_shift_right),
    ">>>": _bitwise(_shift_right_unsigned),
}


def _not(value: Value) -> Value:
    logical = truth(value)
    return not logical if isinstance(logical, bool) else logical


def _minus(value: Value) -> Value:
    if type(value) is int:
        return wrap(-value)
    if isinstance(value, RelTime):
        return RelTime(-value.seconds)
    return -value if isinstance(value, float) else bad_operands(value)


def _plus(value: Value) -> Value:
    return value if type(value) in (int, float, AbsTime, RelTime) else bad_operands(value)


def _complement(value: Value) -> Value:
    return ~value if type(value) is int else bad_operands(value)


UNARY: dict[str, Callable[[Value], Value]] = {"!": _not, "-": _minus, "+": _plus, "~": _complement}
