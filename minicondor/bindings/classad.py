"""What `import classad` gives under `minicondor run`: how version 1 differs from version 2.

An expression remembers the ad that it came from, has a truth value, and builds larger ones with
Python's operators. `Value.Undefined` is false.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from enum import IntEnum
from typing import Any, TypeVar

from minicondor.classad import ERROR, Ad, is_true, tree
from minicondor.classad import Value as _Result

from . import ads, enums, parsing
from .classad2 import lastError, version
from .errors import (
    ClassAdEnumError,
    ClassAdEvaluationError,
    ClassAdException,
    ClassAdInternalError,
    ClassAdOSError,
    ClassAdParseError,
    ClassAdTypeError,
    ClassAdValueError,
    only_in_version_2,
    would_raise,
)
from .lacking import lacking_names
from .parsing import Input, quote

__all__ = [
    "Attribute",
    "ClassAd",
    "ClassAdEnumError",
    "ClassAdEvaluationError",
    "ClassAdException",
    "ClassAdInternalError",
    "ClassAdOSError",
    "ClassAdParseError",
    "ClassAdTypeError",
    "ClassAdValueError",
    "ExprTree",
    "Function",
    "Literal",
    "Parser",
    "Value",
    "lastError",
    "parse",
    "parseAds",
    "parseNext",
    "parseOld",
    "parseOldAds",
    "parseOne",
    "quote",
    "unquote",
    "version",
]  # fmt: skip

globals().update(
    lacking_names(
        "ClassAdFileIterator ClassAdStringIterator OldClassAdIterator register registerLibrary"
    )
)

N = TypeVar("N")
# HTCondor's has only the first three. Our release 0.1 offered the others.
Parser = enums.version_1("Parser", None, "Auto Old New XML JSON FileAuto", "classad")


class Value(IntEnum):
    """In arithmetic and comparisons it stands for its expression, and not for its number."""

    Error = 1
    Undefined = 2

    def __bool__(self) -> bool:
        return bool(Literal(self))

    def __int__(self) -> int:
        return int(Literal(self))

    def __float__(self) -> float:
        return float(Literal(self))

    def __eq__(self, other: object) -> Any:
        return Literal(self) == other if _is_operand(other) else self is other

    def __ne__(self, other: object) -> Any:
        return Literal(self) != other if _is_operand(other) else self is not other

    __hash__ = int.__hash__

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"classad.classad.Value.{self.name}"


def _is_operand(value: object) -> bool:
    return isinstance(value, int | float | str | ExprTree) and not isinstance(value, Value)


def _operand(value: object) -> tree.Node:
    node = ads.to_node(value)
    loose = isinstance(node, tree.Chain | tree.Conditional | tree.Elvis)
    return tree.Parens(node) if loose else node


def _operator(sign: str, *, reflected: bool = False) -> Callable[..., Any]:
    def build(self: "ExprTree | Value", other: object) -> "ExprTree":
        left, right = (other, self) if reflected else (self, other)
        operands = _operand(left), _operand(right)
        return ExprTree._of(tree.Chain((sign,), operands), getattr(self, "_scope", None))

    return build


class ExprTree(ads.ExprTree):
    def __init__(self, expr: object = None) -> None:
        if not isinstance(expr, str | ExprTree):
            would_raise(TypeError, "an ExprTree is made from a string: for a value, use Literal")
        super().__init__(expr)

    def eval(self, scope: ads.ClassAd | None = None, target: ads.ClassAd | None = None) -> Any:
        if target is not None:
            would_raise(TypeError, "version 1's `eval` takes no target: use `simplify`")
        return super().eval(scope, target)

    def simplify(self, scope: ads.ClassAd | None = None, target: ads.ClassAd | None = None) -> Any:
        return Literal(super().eval(scope, target))

    def _evaluate(self, scope: ads.ClassAd | None, target: ads.ClassAd | None) -> _Result:
        return super()._evaluate(self._scope if scope is None else scope, target)

    def sameAs(self, other: object) -> bool:
        return bool(super().__eq__(other))

    def __bool__(self) -> bool:
        value = self._evaluate(None, None)
        if value is ERROR:
            raise ClassAdEvaluationError(f"{self} evaluates to error")
        return bool(value) if isinstance(value, str) else is_true(value)

    def __int__(self) -> int:
        return self._number(int)

    def __float__(self) -> float:
        return self._number(float)

    def _number(self, kind: Callable[[Any], N]) -> N:
        value = self._evaluate(None, None)
        with suppress(ValueError):
            if isinstance(value, int | float | str):
                return kind(value)
        raise ClassAdValueError(f"{self} does not evaluate to a number")

    and_, or_, is_, isnt_ = map(_operator, ("&&", "||", "=?=", "=!="))
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_operator, "== != < <= > >=".split())  # noqa: SIM905


for _word, _sign in {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "mod": "%",
    "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>",
}.items():  # fmt: skip
    for _class in ExprTree, Value:
        setattr(_class, f"__{_word}__", _operator(_sign))
        setattr(_class, f"__r{_word}__", _operator(_sign, reflected=True))
for _name in "__lt__", "__le__", "__gt__", "__ge__":
    setattr(Value, _name, getattr(ExprTree, _name))


class _NestedAd(dict[str, Any]):
    """An ad within an ad, which version 1 gives as a dict. It also answers as a ClassAd does."""

    def __missing__(self, key: str) -> Any:
        value = ClassAd(dict(self))[key]
        would_raise(KeyError, "version 1 gives an inner ad as a dict, where letter case counts")
        return value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        method = getattr(ClassAd(dict(self)), name)
        would_raise(AttributeError, "version 1 gives an inner ad as a dict: wrap it in ClassAd()")
        return method


class ClassAd(ads.ClassAd):
    _expr_class = ExprTree
    _specials = Value
    _parse_error = ClassAdParseError
    _value_error = ClassAdValueError
    _no_names = ()

    def _moment(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds)

    def _nested(self, ad: Ad) -> Mapping[str, Any]:
        return _NestedAd(self._of(ad))

    def __delitem__(self, key: str) -> None:
        self._ad.pop(key, None)

    pop = only_in_version_2(ads.ClassAd.pop)
    formatOld = only_in_version_2(ads.ClassAd.formatOld)
    formatJson = only_in_version_2(ads.ClassAd.formatJson)

    def flatten(self, expr: object) -> Any:
        return super().flatten(expr if isinstance(expr, ExprTree) else Literal(expr))


ExprTree._ad_class = ClassAd


def Attribute(name: str) -> ExprTree:
    return ExprTree._of(tree.Attribute(name))


def Literal(obj: object) -> ExprTree:
    return ExprTree._of(ads.to_node(obj))


def Function(name: str, *arguments: object) -> ExprTree:
    return ExprTree._of(tree.Call(name, tuple(map(ads.to_node, arguments))))


def parseAds(input: Input, parser: int = Parser.Auto) -> Iterator[ClassAd]:
    return map(ClassAd._of, parsing.read_all(input, parser, ClassAdParseError))


def parseOne(input: Input, parser: int = Parser.Auto) -> ClassAd:
    return ClassAd._of(parsing.read_merged(input, parser, ClassAdParseError))


def parseNext(input: Input, parser: int = Parser.Auto) -> ClassAd:
    ad = parsing.read_next(input, parser, ClassAdParseError)
    if ad is None:
        raise StopIteration("there are no more ads")
    return ClassAd._of(ad)


parse = parseOld = parseOne
parseOldAds = parseAds


def unquote(input: str) -> str:
    return parsing.unquoted(input, ClassAdParseError)
