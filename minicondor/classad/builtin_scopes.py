"""Built-in functions that take an expression, rather than its value, or that make one."""

from . import tree
from .ad import Ad
from .builtin_regexes import regexp
from .conversions import as_text
from .expr import Expr, parse
from .functions import builtin
from .lexer import ParseError
from .printer import INDENTED
from .run import Evaluation
from .scopes import BUILT_IN, Nested, locate
from .values import ERROR, UNDEFINED, ListValue, Special, Value, bad_arguments, is_true

_STEPS_PER_CHARACTER_PARSED = 10


def _value(argument: Expr, my: Ad, target: Ad, run: Evaluation) -> Value:
    return run.follow(argument, id(argument), my, target)


@builtin("eval", 1, lazy=True)
def _eval(my: Ad, target: Ad, run: Evaluation, argument: Expr) -> Value:
    value = _value(argument, my, target, run)
    if isinstance(value, Special):
        return ERROR
    text = as_text(value, run)
    run.spend(len(text) * _STEPS_PER_CHARACTER_PARSED)
    try:
        expr = parse(text)
    except ParseError:
        return ERROR
    return run.follow(expr, expr, my, target)


@builtin("unparse", 1, lazy=True)
def _unparse(my: Ad, target: Ad, run: Evaluation, argument: Expr) -> Value:
    node = argument.tree
    if not isinstance(node, tree.Attribute | tree.Select):
        return ERROR
    plain = isinstance(node, tree.Attribute) and not node.scope
    stored = my.find(node.name.lower()) if plain else None
    text = "" if stored is None else INDENTED.value(stored)
    run.spend(len(text))
    return text


@builtin("unresolved", 1, 2, lazy=True)
def _unresolved(
    my: Ad, target: Ad, run: Evaluation, argument: Expr, pattern: Expr | None = None
) -> Value:
    if not isinstance(node := argument.tree, tree.Attribute):
        return ERROR
    if node.scope or my.find(node.name.lower()) is None:
        return UNDEFINED
    names = _external_names(node.name.lower(), my, run)
    if pattern is None:
        return ",".join(names)
    text = _value(pattern, my, target, run)
    if not isinstance(text, str) or regexp(run, text, "") is ERROR:
        return ERROR
    return any(regexp(run, text, name, "i") is True for name in names)


def _external_names(start: str, ad: Ad, run: Evaluation) -> list[str]:
    """The names that an attribute leads to and that `ad` cannot supply."""
    external: dict[str, str] = {}
    pending, seen = [start], {start}
    while pending:
        if not isinstance(stored := ad.find(pending.pop()), Expr):
            continue
        run.spend(len(stored.text))
        for scope, name in tree.mentions(stored.tree):
            key = name.lower()
            if scope == "target" or (ad.find(key) is None and key not in BUILT_IN):
                external.setdefault(key, name)
            elif key not in seen:
                seen.add(key)
                pending.append(key)
    return [external[key] for key in sorted(external)]


@builtin("evalInEachContext", 2, lazy=True)
def _in_each_context(my: Ad, target: Ad, run: Evaluation, argument: Expr, contexts: Expr) -> Value:
    ads = _value(contexts, my, target, run)
    if not isinstance(ads, ListValue):
        return bad_arguments(ads)
    # Given the name of an attribute, evaluate that attribute's expression in each context.
    expr: Value | Expr = argument
    if isinstance(node := argument.tree, tree.Attribute):
        stored, _ = locate(node.name.lower(), target if node.scope.lower() == "target" else my)
        expr = argument if stored is None else stored
    results: list[Value] = []
    for ad in run.members(ads):
        if not isinstance(ad, Ad):
            results.append(bad_arguments(ad))
        elif isinstance(expr, Expr):
            results.append(_value(expr, Nested(ad, my, target, sees_target=True), target, run))
        else:
            results.append(expr)
    return ListValue(results)


@builtin("countMatches", 2, lazy=True)
def _count_matches(my: Ad, target: Ad, run: Evaluation, argument: Expr, contexts: Expr) -> Value:
    results = _in_each_context(my, target, run, argument, contexts)
    if isinstance(results, ListValue):
        return sum(map(is_true, run.members(results)))
    return 0 if results is UNDEFINED else ERROR
