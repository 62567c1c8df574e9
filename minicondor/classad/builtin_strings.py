"""Built-in functions that build, cut and compare strings and versions."""

import operator
import re
from collections.abc import Callable
from functools import partial

from .ad import Ad
from .conversions import as_text, concatenate
from .functions import builtin
from .run import Evaluation
from .values import (
    ERROR,
    INFINITY,
    UNDEFINED,
    ListValue,
    Special,
    Value,
    bad_arguments,
    from_bytes,
    narrow,
    to_bytes,
)


@builtin("strcat", 0, INFINITY)
def _strcat(run: Evaluation, *values: Value) -> Value:
    for value in values:
        if isinstance(value, Special):
            return value
    return concatenate([as_text(value, run) for value in values], "", run)


@builtin("join", 0, INFINITY)
def _join(run: Evaluation, separator: Value = "", *values: Value) -> Value:
    if isinstance(separator, ListValue) and not values:
        separator, values = "", (separator,)
    if len(values) == 1 and isinstance(values[0], ListValue):
        values = tuple(run.members(values[0]))
    if separator is ERROR or ERROR in values:
        return ERROR
    parts = [as_text(value, run) for value in values if value is not UNDEFINED]
    if not parts and (values or separator is UNDEFINED):
        return UNDEFINED
    # HTCondor writes no separator until there is some text.
    first = next((index for index, part in enumerate(parts) if part), len(parts))
    return concatenate(
        parts[first:], "" if separator is UNDEFINED else as_text(separator, run), run
    )


@builtin("substr", 2, 3)
def _substr(run: Evaluation, text: Value, offset: Value, length: Value = 2**31 - 1) -> Value:
    if not (isinstance(text, str) and type(offset) is int and type(length) is int):
        return bad_arguments(text, offset, length)
    return from_bytes(to_bytes(text)[narrow(offset) :][: narrow(length)])


def _change_case(change: Callable[[bytes], bytes], run: Evaluation, value: Value) -> Value:
    if isinstance(value, Special):
        return value
    return from_bytes(change(to_bytes(as_text(value, run))))


builtin("toUpper", 1)(partial(_change_case, bytes.upper))
builtin("toLower", 1)(partial(_change_case, bytes.lower))


@builtin("size", 1)
def _size(run: Evaluation, value: Value) -> Value:
    if isinstance(value, str):
        return len(to_bytes(value))
    if not isinstance(value, ListValue | Ad):
        return bad_arguments(value)
    size = len(value)
    run.spend_on_text(size)
    return size


@builtin("split", 1, 2)
def _split(run: Evaluation, text: Value, separators: Value = ", \t") -> Value:
    if not (isinstance(text, str) and isinstance(separators, str)):
        return ERROR
    run.spend(len(text) // 2 + len(separators))
    if not separators:
        return ListValue([text] if text else [])
    parts: list[Value] = []
    last = None
    pieces = re.split(b"([%s]+)" % re.escape(to_bytes(separators)), to_bytes(text))
    for word, gap in zip(pieces[::2], [*pieces[1::2], b""], strict=True):
        if word:
            parts.append(from_bytes(word))
        # HTCondor adds an empty item for a separator that follows no word, if it is not a blank
        # and the last such separator was the same.
        for index, mark in enumerate(gap):
            if mark not in b" \t\r\n\f\v":
                if mark == last and (index or not word):
                    parts.append("")
                last = mark
    return ListValue(parts)


@builtin("splitUserName", 1)
def _split_user_name(run: Evaluation, name: Value) -> Value:
    if not isinstance(name, str):
        return ERROR
    user, _, domain = name.partition("@")
    return ListValue([user, domain])


@builtin("splitSlotName", 1)
def _split_slot_name(run: Evaluation, name: Value) -> Value:
    if not isinstance(name, str):
        return ERROR
    return ListValue(name.split("@", 1) if "@" in name else ["", name])


def _compared(
    order: Callable[[bytes, bytes], Value], run: Evaluation, left: Value, right: Value
) -> Value:
    if isinstance(left, Special) or isinstance(right, Special):
        return bad_arguments(left, right)
    first, second = to_bytes(as_text(left, run)), to_bytes(as_text(right, run))
    run.spend(min(len(first), len(second)) // 4)
    return order(first, second)


def _byte_order(left: bytes, right: bytes) -> int:
    if left == right:
        return 0
    return -1 if left < right else 1


def _version_order(left: bytes, right: bytes) -> int:
    """Byte order, but by value where the first difference is in a number.

    Leading zeros make a number a fraction: 000 < 00 < 01 < 010 < 09 < 0 < 1 < 9 < 10.
    """
    pairs = enumerate(zip(left, right, strict=False))
    at = next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))
    difference = (left[at : at + 1] or b"\0")[0] - (right[at : at + 1] or b"\0")[0]
    start = len(left[:at].rstrip(b"0123456789"))
    first, second = (
        text[start : len(text) - len(text[start:].lstrip(b"0123456789"))] for text in (left, right)
    )
    if not (first and second):
        return difference
    zeros, other_zeros = (len(each) - max(len(each.lstrip(b"0")), 1) for each in (first, second))
    if zeros or other_zeros:
        return other_zeros - zeros or difference
    return len(first) - len(second) or difference


def _version_test(test: Callable[[int, int], bool], left: bytes, right: bytes) -> bool:
    return test(_version_order(left, right), 0)


builtin("strcmp", 2)(partial(_compared, _byte_order))
builtin("stricmp", 2)(partial(_compared, lambda a, b: _byte_order(a.lower(), b.lower())))
builtin("versioncmp", 2)(partial(_compared, _version_order))
for _name in "lt", "le", "eq", "ge", "gt":
    _test = partial(_version_test, getattr(operator, _name))
    builtin(f"version{_name}", 2)(partial(_compared, _test))


@builtin("version_in_range", 3)
def _version_in_range(run: Evaluation, version: Value, least: Value, most: Value) -> Value:
    if isinstance(least, Special) or isinstance(most, Special):
        return bad_arguments(least, most)
    if isinstance(version, Special):
        return ERROR
    in_order = partial(_compared, partial(_version_test, operator.le), run)
    return in_order(least, version) and in_order(version, most)
