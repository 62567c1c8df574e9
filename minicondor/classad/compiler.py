"""Turns a syntax tree into nested closures.

Matching spends its time here, so each closure deals with the commonest case itself (a literal in
the nearest ad, two integers) and leaves the whole rule to `scopes` and `operators`.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import tree
from .ad import NO_AD, Ad
from .expr import Expr, stored_form
from .functions import compile_call
from .operators import BINARY, COMPARISONS, UNARY
from .run import Evaluation
from .scopes import BUILT_IN, Nested, look_up, outermost, root, select, subscript
from .values import ERROR, INT_MAX, UNDEFINED, ListValue, RelTime, Value, truth

if TYPE_CHECKING:
    from .run import Code

# Python's arithmetic is C's where neither operand is negative and nothing overflows.
_ON_NATURALS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
}


def compile_tree(node: tree.Node) -> Code:  # noqa: C901
    match node:
        case tree.Literal(RelTime(seconds)):
            # In HTCondor relTime("1:30") is the real 90.0, though relTime(90) is a time.
            return lambda my, target, run: seconds
        case tree.Literal(value):
            return lambda my, target, run: value
        case tree.Attribute(name, scope):
            return _attribute(sys.intern(name.lower()), scope.lower())
        case tree.Parens(inner):
            return compile_tree(inner)
        case tree.Chain():
            return _chain(node)
        case tree.Unary(symbol, operand):
            apply, code = UNARY[symbol], compile_tree(operand)
            return lambda my, target, run: apply(code(my, target, run))
        case tree.Conditional():
            return _conditional(*[compile_tree(part) for part in node])
        case tree.Call(name, [_, _, _] as parts) if name.lower() == "ifthenelse":
            return _conditional(*[compile_tree(part) for part in parts])
        case tree.Call():
            return compile_call(node, compile_tree)
        case tree.Elvis(first, fallback):
            return _elvis(compile_tree(first), compile_tree(fallback))
        case tree.Select(base, name):
            of, key = compile_tree(base), name.lower()
            return lambda my, target, run: select(of(my, target, run), key, my, target, run)
        case tree.Subscript(base, index):
            of, at = compile_tree(base), compile_tree(index)
            return lambda my, target, run: subscript(
                of(my, target, run), at(my, target, run), my, target, run
            )
        case tree.ListOf(nodes):
            members = [stored_form(member) for member in nodes]
            return lambda my, target, run: ListValue(members, my, target)
        case tree.Record():
            return _record(node)


def _attribute(key: str, scope: str) -> Code:
    if scope == ".":
        return lambda my, target, run: look_up(key, root(my, target), target, run, scoped=True)
    if scope == "target":
        return _target_attribute(key)
    scoped = scope == "my"
    plain = not scoped and key not in BUILT_IN

    def attribute(my: Ad, target: Ad, run: Evaluation) -> Value:
        value = my.table.get(key)
        if value is None and (my.parent is None or (value := my.parent.find(key)) is None):
            if not plain or type(my) is Nested:
                return look_up(key, my, target, run, scoped)
            if (value := target.find(key)) is None:
                return UNDEFINED
            my, target = target, my
        if type(value) is Expr:
            return run.follow(value, key, my, target)
        return value  # type: ignore[return-value]

    return attribute


def _target_attribute(key: str) -> Code:
    built_in = key in BUILT_IN

    def attribute(my: Ad, target: Ad, run: Evaluation) -> Value:
        value = target.table.get(key)
        if value is None and (target.parent is None or (value := target.parent.find(key)) is None):
            if built_in and target is not NO_AD:
                return look_up(key, target, outermost(my), run, scoped=True)
            return UNDEFINED
        if type(value) is Expr:
            return run.follow(value, key, target, outermost(my) if type(my) is Nested else my)
        return value  # type: ignore[return-value]

    return attribute


def _chain(node: tree.Chain) -> Code:
    symbol = node.operators[0]
    if symbol in ("&&", "||"):
        return _logical([compile_tree(each) for each in node.operands], decisive=symbol == "||")
    first, *rest = [compile_tree(operand) for operand in node.operands]
    if len(rest) == 1:
        return _binary(symbol, first, rest[0], node.operands[1])
    steps = [(BINARY[each], code) for each, code in zip(node.operators, rest, strict=True)]

    def chain(my: Ad, target: Ad, run: Evaluation) -> Value:
        value = first(my, target, run)
        for apply, operand in steps:
            value = apply(value, operand(my, target, run), run)
        return value

    return chain


def _logical(operands: list[Code], decisive: bool) -> Code:
    neutral = not decisive

    def logical(my: Ad, target: Ad, run: Evaluation) -> Value:
        result: Value = neutral
        for operand in operands:
            value = operand(my, target, run)
            if value is neutral:
                continue
            if value is decisive or (value := truth(value)) is decisive or value is ERROR:
                return value
            if value is UNDEFINED:
                result = UNDEFINED
        return result

    return logical


def _binary(symbol: str, left: Code, right: Code, right_node: tree.Node) -> Code:
    apply = BINARY[symbol]
    match symbol, right_node:
        case "==" | "!=", tree.Literal(str(text)) if text.isascii():
            return _equals_text(symbol, left, text)
        case "=?=" | "=!=", tree.Literal(constant) if any(
            constant is each for each in (True, False, UNDEFINED, ERROR)
        ):
            wanted = symbol == "=?="
            return lambda my, target, run: (left(my, target, run) is constant) is wanted
        case _, tree.Literal(int(number)) if type(number) is int and symbol in COMPARISONS:
            return _compare_with_integer(symbol, left, number)
    if symbol in _ON_NATURALS:
        return _arithmetic(symbol, left, right)
    if symbol not in COMPARISONS:
        return lambda my, target, run: apply(left(my, target, run), right(my, target, run), run)
    test = COMPARISONS[symbol]

    def compare(my: Ad, target: Ad, run: Evaluation) -> Value:
        first, second = left(my, target, run), right(my, target, run)
        if type(first) is int and type(second) is int:
            return test(first, second)
        return apply(first, second, run)

    return compare


def _compare_with_integer(symbol: str, left: Code, number: int) -> Code:
    apply, test = BINARY[symbol], COMPARISONS[symbol]

    def compare(my: Ad, target: Ad, run: Evaluation) -> Value:
        value = left(my, target, run)
        return test(value, number) if type(value) is int else apply(value, number, run)

    return compare


def _arithmetic(symbol: str, left: Code, right: Code) -> Code:
    apply, quick = BINARY[symbol], _ON_NATURALS[symbol]

    def arithmetic(my: Ad, target: Ad, run: Evaluation) -> Value:
        first, second = left(my, target, run), right(my, target, run)
        if type(first) is int and type(second) is int and first >= 0 and second > 0:
            result = quick(first, second)
            if result <= INT_MAX:
                return result
        return apply(first, second, run)

    return arithmetic


def _equals_text(symbol: str, left: Code, text: str) -> Code:
    apply, wanted, lower, size = BINARY[symbol], symbol == "==", text.lower(), len(text)

    def equals(my: Ad, target: Ad, run: Evaluation) -> Value:
        value = left(my, target, run)
        if type(value) is not str or size > 1000:
            return apply(value, text, run)
        same = value == text or (len(value) == size and value.lower() == lower and value.isascii())
        return same is wanted

    return equals


def _conditional(condition: Code, then: Code, otherwise: Code) -> Code:
    def conditional(my: Ad, target: Ad, run: Evaluation) -> Value:
        value = condition(my, target, run)
        if type(value) is not bool and type(value := truth(value)) is not bool:
            return value
        return then(my, target, run) if value else otherwise(my, target, run)

    return conditional


def _elvis(first: Code, fallback: Code) -> Code:
    def elvis(my: Ad, target: Ad, run: Evaluation) -> Value:
        value = first(my, target, run)
        return fallback(my, target, run) if value is UNDEFINED else value

    return elvis


def _record(node: tree.Record) -> Code:
    template = Ad.from_tree(node)

    def record(my: Ad, target: Ad, run: Evaluation) -> Value:
        # Circular references are found by an ad's identity, so a run reuses the ad that it made.
        if run.nested is None:
            run.nested = {}
        place = id(my), record
        if place not in run.nested:
            run.nested[place] = Nested(template, my, target)
        return run.nested[place]

    return record
