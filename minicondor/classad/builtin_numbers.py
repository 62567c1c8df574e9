"""Built-in functions that test and convert types, and that compute with numbers."""

import math
from collections.abc import Callable
from functools import partial

from .ad import Ad
from .conversions import as_real, as_text
from .functions import builtin
from .operators import divide
from .run import Evaluation
from .values import (
    ERROR,
    INFINITY,
    UNDEFINED,
    AbsTime,
    ListValue,
    RelTime,
    Special,
    Value,
    bad_arguments,
    fold,
    truncate,
    wrap,
)


def _has_type(kind: type, run: Evaluation, value: Value) -> Value:
    return type(value) is kind


for _name, _kind in {
    "isBoolean": bool,
    "isInteger": int,
    "isReal": float,
    "isString": str,
    "isList": ListValue,
    "isAbsTime": AbsTime,
    "isRelTime": RelTime,
}.items():
    builtin(_name, 1)(partial(_has_type, _kind))

builtin("isClassAd", 1)(lambda run, value: isinstance(value, Ad))
builtin("isUndefined", 1)(lambda run, value: value is UNDEFINED)
builtin("isError", 1)(lambda run, value: value is ERROR)
builtin("debug", 1)(lambda run, value: value)


@builtin("int", 1)
def _int(run: Evaluation, value: Value) -> Value:
    if isinstance(value, int):
        return int(value)
    number = as_real(value)
    return bad_arguments(value) if number is None else truncate(number)


@builtin("real", 1)
def _real(run: Evaluation, value: Value) -> Value:
    number = as_real(value)
    return bad_arguments(value) if number is None else number


@builtin("string", 1)
def _string(run: Evaluation, value: Value) -> Value:
    return value if isinstance(value, Special) else as_text(value, run)


@builtin("bool", 1)
def _bool(run: Evaluation, value: Value) -> Value:
    if isinstance(value, str):
        return fold(value) == "true" if fold(value) in ("true", "false") else UNDEFINED
    if isinstance(value, RelTime):
        return value.seconds != 0
    return value != 0 if isinstance(value, int | float) else bad_arguments(value)


def _rounded(method: Callable[[float], int], run: Evaluation, value: Value) -> Value:
    if type(value) is int:
        return value
    if (number := as_real(value)) is None:
        return ERROR
    return truncate(method(number) if math.isfinite(number) else number)


builtin("floor", 1)(partial(_rounded, math.floor))
builtin("ceiling", 1)(partial(_rounded, math.ceil))
builtin("ceil", 1)(partial(_rounded, math.ceil))
builtin("round", 1)(partial(_rounded, round))


@builtin("pow", 2)
def _pow(run: Evaluation, base: Value, exponent: Value) -> Value:
    x, y = as_real(base), as_real(exponent)
    if x is None or y is None:
        return ERROR
    try:
        power = math.pow(x, y)
    except (OverflowError, ValueError):
        overflowed = x >= 0 or y.is_integer()
        power = math.copysign(INFINITY, x if y % 2 == 1 else 1) if overflowed else math.nan
    if type(base) is int and type(exponent) is int and exponent >= 0:
        # HTCondor rounds by adding a half, so its pow(-2, 3) is -7.
        return truncate(power + 0.5)
    return power


@builtin("quantize", 2)
def _quantize(run: Evaluation, value: Value, step: Value) -> Value:
    if (number := as_real(value)) is None:
        return ERROR
    if isinstance(step, ListValue):
        # The first member that is big enough, or else a multiple of the last.
        candidates, step = run.members(step), 0
        for step in candidates:
            if (size := as_real(step)) is None:
                return ERROR
            if size >= number:
                return step
    size = as_real(step)
    if size is None:
        return ERROR
    if abs(size) < 1e-8:
        return value
    if type(value) is int and type(step) is int:
        return wrap(divide(wrap(value + step - 1), step) * step)
    quotient = number / size
    return size * (
        math.copysign(math.ceil(quotient), quotient) if math.isfinite(quotient) else quotient
    )


@builtin("random", 0, 1)
def _random(run: Evaluation, limit: Value = 1.0) -> Value:
    if isinstance(limit, bool) or not isinstance(limit, int | float) or limit <= 0:
        return ERROR
    number = run.random() * limit
    return min(int(number), limit - 1) if isinstance(limit, int) else number
